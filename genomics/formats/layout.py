"""Which columns of a table of calls hold what, and which way round it is."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from core.tables.reader import Table
from core.text import fold, some
from genomics.formats.batch import Hints

LINES_IN_ROWS, MARKERS_IN_ROWS = LAYOUTS = ("lines-in-rows", "markers-in-rows")

_ROWS_SAMPLED = 20
_LINE_HEADING = re.compile(
    r"(germplasm|line|sample|taxa|taxon|genotype|geno|gen|gid|accession|variety|cultivar|entry|hybrid|clone|"
    r"individual|ind|iid|subject|dna)s?(name|id|code|marker|assay)?(labid)?"
)
_MARKER_HEADING = re.compile(r"(marker|snp|rs|locus|loci|variant|probeset|hotspot|assay)s?(name|id)?")
_MARKER_NAME = re.compile(r"(snp|marker|mrk|locus|rs|ax-)[\W_]?\d.*|m\d+|(s|chr)\w{1,3}[_:]\d+|\w+:\d+(:.*)?", re.I)
_INDEX_HEADINGS = {"", "x", "unnamed0", "index", "no"}
_MARKER_FACTS = {
    **dict.fromkeys(("chr", "chrom", "chromosome"), "chromosome"),
    **dict.fromkeys(("pos", "position", "bp", "posbp", "positionbp", "chrompos"), "position"),
    **dict.fromkeys(("cm", "poscm", "positioncm"), "centimorgans"),
    **dict.fromkeys(("ref", "refallele"), "ref"),
    **dict.fromkeys(("alt", "altallele"), "alt"),
}
# Neither a line nor a marker, though the values may well be 0, 1 or 2.
_OTHER_HEADING = re.compile(
    r"alleles|lg|strand|maf|callrate|family|population|pop|group|sex|rep|year|(master)?(plate|well)(id|name)?|"
    r"notes?|comments?|remarks|assembly|center|\w+lsid|panel|qccode"
)


@dataclass(frozen=True)
class Columns:
    name: int
    facts: dict[str, int]
    """The columns that give a marker's chromosome, position, centimorgans, ref or alt."""
    ignored: list[int]
    calls: list[int]


def is_place_heading(text: str) -> bool:
    return _MARKER_FACTS.get(fold(text)) in ("chromosome", "position", "centimorgans")


def is_descriptive_heading(text: str) -> bool:
    return bool(_OTHER_HEADING.fullmatch(fold(text))) or is_place_heading(text)


def is_name_heading(text: str) -> bool:
    folded = fold(text)
    return folded in ("id", "name") or bool(_LINE_HEADING.fullmatch(folded) or _MARKER_HEADING.fullmatch(folded))


def with_corner(table: Table) -> Table:
    """R's write.table puts no heading above the row names, which leaves the header one cell short."""
    widened = replace(table, header=["", *table.header])
    overlong = [row.fault and not row.short for row in islice(table, _ROWS_SAMPLED)]
    fits = any(overlong) and not any(row.fault or row.short for row in islice(widened, _ROWS_SAMPLED))
    return widened if fits and table.header[0] else table


def find_columns(table: Table) -> Columns:
    """The names stand under a heading such as `line` or `marker`, or else first. Row numbers are passed over."""
    folded = [fold(heading) for heading in table.header]
    facts = {_MARKER_FACTS[heading]: place for place, heading in enumerate(folded) if heading in _MARKER_FACTS}
    if ("ref" in facts) != ("alt" in facts):  # alone, either is more likely the name of a line
        facts.pop("ref" if "ref" in facts else "alt")
    if "lg" in folded and "centimorgans" in facts and "position" not in facts:
        facts.setdefault("chromosome", folded.index("lg"))
    others = (place for place, text in enumerate(folded) if is_descriptive_heading(text))
    described = {*facts.values(), *others}
    name, *calls = [place for place in range(len(folded)) if place not in described] or [0]
    if calls and folded[name] in _INDEX_HEADINGS and is_name_heading(table.header[calls[0]]):
        name = calls.pop(0)
    elif folded[name] and not is_name_heading(table.header[name]):
        places = [name, *calls]
        name = next((place for place in calls if is_name_heading(table.header[place])), name)
        calls = [place for place in places if place != name]
    if not calls:
        raise table.source.refuse("this is neither a VCF nor a table of calls", table.header_row)
    refuse_blank_headings(table, calls)
    return Columns(name, facts, sorted(described - set(facts.values())), calls)


def names_then_calls(table: Table) -> Columns:
    """For a format that has no other columns, so that no heading can be mistaken for one."""
    calls = list(range(1, len(table.header)))
    if not calls:
        raise table.source.refuse("the header has only one column, so there are no calls", table.header_row)
    refuse_blank_headings(table, calls)
    return Columns(0, {}, [], calls)


def refuse_blank_headings(table: Table, calls: Sequence[int]) -> None:
    for place in calls:
        if not table.header[place]:
            raise table.source.refuse(f"column {place + 1} has no heading", table.header_row)


def refuse_unnamed(table: Table, columns: Columns, names: Sequence[str], is_call: Callable[[str], bool]) -> None:
    """Without its header or its names, a table would take a row or a column of calls for them."""
    if columns.name == 0 and is_name_heading(table.header[0]):
        return
    if all(is_call(table.header[place]) for place in columns.calls):
        raise table.source.refuse("this row holds calls, but the first row must name the columns", table.header_row)
    if names and all(map(is_call, names)):
        cause = "this column holds calls, not names; a column of names, or its heading, is missing"
        raise table.source.refuse(cause, table.header_row, table.header[columns.name])


def choose_layout(table: Table, columns: Columns, names: Sequence[str], hints: Hints, usual: str | None = None) -> str:
    """Which way round the table is, given the names of its rows. A format may have a `usual` way."""
    if columns.facts and hints.layout == LINES_IN_ROWS:
        heading = table.header[min(columns.facts.values())]
        raise table.source.refuse("this describes a marker, so the rows cannot be lines", table.header_row, heading)
    corner, headings = table.header[columns.name], [table.header[place] for place in columns.calls]
    layout = MARKERS_IN_ROWS if columns.facts else hints.layout
    if layout := layout or _detect_layout(corner, names, headings, hints.known_lines, hints.known_alleles) or usual:
        return layout
    raise table.source.refuse(
        f"its rows ({some(names, 3)}) could be lines or markers; say which with --layout {LINES_IN_ROWS} "
        f"or --layout {MARKERS_IN_ROWS}"
    )


def _detect_layout(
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
    return sum(name in known for name in names) / max(len(names), 1)
