"""The usual headings of breeders' files, folded to letters and digits, the likeliest first."""

LINE_RIVALS = (
    *("germplasm", "germplasmname", "geno", "genotype", "genotypename", "line", "linename", "gen"),
    *("accession", "accessionname", "variety", "cultivar", "hybrid", "taxa", "clone"),
)
"""A file with two of these must say which names the line: beside `line`, `gen` may be the generation."""
LINE = (*LINE_RIVALS, "name", "entryname", "seedname", "designation", "entry", "pedigree")

TRIAL_DETAILS = {
    "trial_kind": ("trialkind",),
    "trial_status": ("trialstatus",),
    "design": ("design", "designtype", "studydesign"),
    "planted_on": ("plantedon", "plantingdate", "dateplanted", "dateplotplanted", "sowingdate", "datesown"),
    "harvested_on": ("harvestedon", "harvestdate", "dateharvested", "dateplotharvested"),
    "trial_latitude": ("triallatitude",),
    "trial_longitude": ("triallongitude",),
    "trial_notes": ("trialnotes", "trialdescription", "studydescription"),
}

PLOT_ROLES = {
    "trial": ("trial", "trialname", "study", "studyname", "experiment", "expt", "env", "environment"),
    "location": ("location", "locationname", "fieldlocation", "site", "loc", "env", "environment"),
    "year": ("year", "studyyear", "harvestyear", "yr"),
    "germplasm": LINE,
    "synonyms": ("germplasmsynonyms",),
    "rep": ("rep", "replicate", "replication", "repnumber", "repno"),
    "block": ("block", "blocknumber", "blockno", "iblock", "blk"),
    # A range is whichever direction the file's other position column is not.
    "row": ("row", "rownumber", "rowno", "range", "rangenumber"),
    "column": ("column", "col", "colnumber", "columnnumber", "colno", "range", "rangenumber", "pass"),
    "plot": ("plot", "plotnumber", "plotno", "pot", "potnumber", "potno"),
    "plot_id": ("plotid", "plotname", "observationunitname", "observationunit"),
    "plot_copy": ("plotcopy",),
    "entry_type": ("entrytype", "ischeck", "isacontrol", "check", "localcheck", "localcheckyesnoblank"),
    "filler": ("filler", "fillerenterfillerorblank"),
    "treatment": ("treatment", "trt"),
    "subsample": ("subsample",),
    "date": ("observedon", "observationdate", "dateobserved", "timestamp", "observationtimestamp", "date"),
    "discard": ("discard", "discarded", "plotdiscarded", "plotdiscardedenteryesorblank"),
    # These two make a long table, with a row for each value.
    "trait": ("trait", "traitname", "variable", "observationvariablename"),
    "value": ("value",),
    "excluded_because": ("excludedbecause",),
    **TRIAL_DETAILS,
}

_NEVER_TRAITS = {
    *(name for names in PLOT_ROLES.values() for name in names),
    *("id", "recid", "gid", "entryno", "entrynumber", "no", "number", "index", "unnamed0", "date", "season"),
    *("sample", "plant", "plantnumber", "trayrow", "trayid", "seedid", "latitude", "longitude"),
    *("plotwidth", "plotlength", "fieldsize", "numseedperplot", "weightgramseedperplot"),
    *("person", "devicename", "attachedphoto", "attachedvideo", "attachedaudio"),
}


def is_bookkeeping(folded: str) -> bool:
    """Whether a column describes the design or the record, and so holds no measurements."""
    return folded in _NEVER_TRAITS or folded.endswith("dbid")
