"""The usual headings of breeders' files, folded to letters and digits, the likeliest first."""

LINE_RIVALS = (
    *("germplasm", "germplasmname", "geno", "genotype", "genotypename", "line", "linename", "gen"),
    *("accession", "accessionname", "variety", "cultivar", "hybrid", "taxa", "clone"),
)
"""A file with two of these must say which names the line: beside `line`, `gen` may be the generation."""
LINE = (*LINE_RIVALS, "name", "entryname", "seedname", "designation", "entry", "pedigree")

_PROGENY = ("progeny", "progenyname", "offspring", "individual", "id")
PEDIGREE_RIVALS = (*LINE_RIVALS, *_PROGENY, "name")
PEDIGREE_ROLES = {
    "germplasm": (*PEDIGREE_RIVALS, "entryname", "seedname", "designation", "entry"),
    "female": ("female", "femaleparent", "femaleparentaccession", "mother", "dam", "parent1", "p1"),
    "male": ("male", "maleparent", "maleparentaccession", "maleparentaccessions", "father", "sire", "parent2", "p2"),
}

PLOT_ROLES = {
    "trial": ("trial", "trialname", "study", "studyname", "experiment", "expt", "env", "environment"),
    "location": ("location", "locationname", "fieldlocation", "site", "loc", "env", "environment"),
    "year": ("year", "studyyear", "harvestyear", "yr"),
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
    # These two make a long table, with a row for each value.
    "trait": ("trait", "traitname", "variable", "observationvariablename"),
    "value": ("value",),
}

_NEVER_TRAITS = {
    *(name for names in PLOT_ROLES.values() for name in names),
    *("id", "recid", "gid", "entryno", "entrynumber", "no", "number", "index", "unnamed0", "date", "season"),
    *("sample", "plant", "plantnumber", "trayrow", "latitude", "longitude"),
    *("plotwidth", "plotlength", "fieldsize", "numseedperplot", "weightgramseedperplot"),
}


def is_bookkeeping(folded: str) -> bool:
    """Whether a column's numbers describe the design or the record, and so are no measurements."""
    return folded in _NEVER_TRAITS or folded.endswith("dbid")
