"""Which columns of a dosage table hold what, and which way round it is."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from core.tables.reader import Table
from core.text import fold

LINES_IN_ROWS, MARKERS_IN_ROWS = LAYOUTS = ("lines-in-rows", "markers-in-rows")

_LINE_HEADING = re.compile(
    r"(germplasm|line|sample|taxa|taxon|genotype|geno|gen|gid|accession|variety|cultivar|entry|hybrid|clone|"
    r"individual|ind|iid)s?(name|id|code|marker)?"
)
_MARKER_HEADING = re.compile(r"(marker|snp|rs|locus|loci|variant|probeset)s?(name|id)?")
_MARKER_NAME = re.compile(r"(snp|marker|mrk|locus|rs|ax-)[\W_]?\d.*|m\d+|(s|chr)\w{1,3}[_:]\d+|\w+:\d+(:.*)?", re.I)
_INDEX_HEADINGS = {"", "x", "unnamed0", "index", "no"}
_MARKER_FACTS = {
    **dict.fromkeys(("chr", "chrom", "chromosome"), "chromosome"),
    **dict.fromkeys(("pos", "position", "bp", "posbp", "positionbp", "chrompos"), "position"),
    **dict.fromkeys(("ref", "refallele"), "ref"),
    **dict.fromkeys(("alt", "altallele"), "alt"),
}
# Neither a line nor a marker, though the values may well be 0, 1 or 2.
_OTHER_FACTS = {"alleles", "cm", "poscm", "positioncm", "lg", "strand", "maf", "callrate", "family", "population"}
_OTHER_FACTS |= {
    "pop",
    "group",
    "sex",
    "rep",
    "year",
    "plate",
    "well",
    "note",
    "notes",
    "comment",
    "comments",
    "remarks",
}


@dataclass(frozen=True)
class Columns:
    name: int
    facts: dict[str, int]
    """The columns that give a marker's chromosome, position, ref or alt."""
    ignored: list[int]
    calls: list[int]


def is_place_heading(text: str) -> bool:
    return _MARKER_FACTS.get(fold(text)) in ("chromosome", "position")


def is_name_heading(text: str) -> bool:
    folded = fold(text)
    return folded in ("id", "name") or bool(_LINE_HEADING.fullmatch(folded) or _MARKER_HEADING.fullmatch(folded))


def find_columns(table: Table) -> Columns:
    """The names stand under a heading such as `line` or `marker`, or else first. Row numbers are passed over."""
    folded = [fold(heading) for heading in table.header]
    facts = {_MARKER_FACTS[heading]: place for place, heading in enumerate(folded) if heading in _MARKER_FACTS}
    if ("ref" in facts) != ("alt" in facts):  # alone, either is more likely the name of a line
        facts.pop("ref" if "ref" in facts else "alt")
    others = (place for place, heading in enumerate(folded) if heading in _OTHER_FACTS or is_place_heading(heading))
    described = {*facts.values(), *others}
    name, *calls = [place for place in range(len(folded)) if place not in described] or [0]
    if calls and folded[name] in _INDEX_HEADINGS and is_name_heading(table.header[calls[0]]):
        name = calls.pop(0)
    elif folded[name] and not is_name_heading(table.header[name]):
        places = [name, *calls]
        name = next((place for place in calls if is_name_heading(table.header[place])), name)
        calls = [place for place in places if place != name]
    if not calls:
        raise table.source.refuse("this is neither a VCF nor a table of dosages", table.header_row)
    for place in calls:
        if not table.header[place]:
            raise table.source.refuse(f"column {place + 1} has no heading", table.header_row)
    return Columns(name, facts, sorted(described - set(facts.values())), calls)


def detect_layout(
    corner: str, names: Sequence[str], headings: Sequence[str], lines: Container[str], markers: Container[str]
) -> str | None:
    """From names that Winnow knows, the heading above the names, or the look of marker names. None if all fail."""
    known = max(_share(names, lines), _share(headings, markers)) - max(_share(headings, lines), _share(names, markers))
    if abs(known) >= 0.5:
        return LINES_IN_ROWS if known > 0 else MARKERS_IN_ROWS
    # TASSEL writes <Marker> above the names of the lines.
    if corner.startswith("<") or _LINE_HEADING.fullmatch(fold(corner)):
        return LINES_IN_ROWS
    if _MARKER_HEADING.fullmatch(fold(corner)):
        return MARKERS_IN_ROWS
    in_header, in_rows = (all(map(_MARKER_NAME.fullmatch, side)) for side in (headings, names))
    if in_header != in_rows:
        return LINES_IN_ROWS if in_header else MARKERS_IN_ROWS
    return None


def _share(names: Sequence[str], known: Container[str]) -> float:
    return sum(name in known for name in names) / len(names)
