"""The usual headings of breeders' files, folded to letters and digits, the likeliest first."""

LINE = (
    *("germplasm", "germplasmname", "gen", "geno", "genotype", "genotypename", "line", "linename"),
    *("accession", "accessionname", "variety", "cultivar", "hybrid", "name", "entryname", "taxa", "clone"),
    *("entry", "pedigree"),
)

PEDIGREE_ROLES = {
    "germplasm": (*LINE[:-1], "progeny", "progenyname", "offspring", "individual", "id"),
    "female": ("female", "femaleparent", "femaleparentaccession", "mother", "dam", "parent1", "p1"),
    "male": ("male", "maleparent", "maleparentaccession", "father", "sire", "parent2", "p2"),
}

PLOT_ROLES = {
    "trial": ("trial", "trialname", "study", "studyname", "experiment", "expt", "env", "environment"),
    "location": ("location", "locationname", "fieldlocation", "site", "loc"),
    "year": ("year", "studyyear"),
    "germplasm": LINE,
    "rep": ("rep", "replicate", "replication", "repnumber", "repno"),
    "block": ("block", "blocknumber", "blockno", "iblock", "blk"),
    # A range is whichever direction the file's other position column is not.
    "row": ("row", "rownumber", "rowno", "range", "rangenumber"),
    "column": ("column", "col", "colnumber", "columnnumber", "colno", "range", "rangenumber", "pass"),
    "plot": ("plot", "plotnumber", "plotno", "plotid", "plotname"),
    "entry_type": ("entrytype", "ischeck", "isacontrol", "check", "localcheck", "localcheckyesnoblank"),
    "treatment": ("treatment", "trt"),
    "subsample": ("subsample",),
    "discard": ("discard", "discarded", "plotdiscarded", "plotdiscardedenteryesorblank"),
}

NEVER_TRAITS = frozenset(name for names in PLOT_ROLES.values() for name in names) | {"id", "recid", "entryno"}
"""Numeric columns that are part of the design, even where another column took their role."""
