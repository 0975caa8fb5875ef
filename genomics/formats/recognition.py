"""Telling from a file's first lines which lab's format it has, or that it only lists markers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from statistics import multimode

from core.tables.numbers import is_missing
from core.text import fold
from genomics.formats import agriseq, dart, hapmap, illumina, kasp
from genomics.formats.alphabet import matrix_call
from genomics.formats.layout import is_descriptive_heading
from genomics.formats.maps import ROLES, UNITS, implied_header
from genomics.formats.sections import split_line

_START_OF_LINE, _COLUMNS_COMPARED = 4000, 100
_FLAPJACK_FILE = re.compile(r"\W*#\s*fjFile\s*=\s*(\w+)", re.IGNORECASE)
_DOSAGE = re.compile(r"-1|[01]([.,][0-9]+)?|2([.,]0+)?")
_ALLELE_HEADING = re.compile(r"(ref|alt|allele|major|minor|.*seq).*|a[12]")
_MAP_HEADINGS = {heading for usual in ROLES.values() for heading in usual}
_FEWEST_COLUMNS_OF_CALLS, _MOST_OTHER_COLUMNS = 4, 3


def recognise(lines: Sequence[str]) -> str | None:
    """The format. A dosage table has no sure sign, and gives None."""
    rows, starred = _rows(lines), False
    for cells in rows:
        folded = [fold(cell) for cell in cells]
        if format := _format_of_header(folded, starred):
            return format
        starred |= cells[:2] == ["*", "*"] and any(folded)
    corners = {fold(cells[0]) for cells in rows}
    if _flapjack_kind(lines) == "GENOTYPE" or corners & {"accessionmarker", "linemarker"}:
        return None if rows and _holds_dosages(rows[-1][1:]) else "flapjack"
    if not _is_matrix_of_letters(rows):
        return None
    return "kasp" if any(cell.lower() == "uncallable" for cells in rows for cell in cells) else "matrix"


def is_manifest(lines: Sequence[str]) -> bool:
    """Whether they are those of a map, a chip's manifest or a SNP info table, and hold no calls."""
    if recognise(lines):
        return False
    rows = _rows(lines)
    for number, cells in enumerate(rows):
        folded = [fold(cell) for cell in cells]
        if "ilmnstrand" in folded or "interteksnpid" in folded:
            return True
        roles = {role for role, usual in ROLES.items() if not set(usual).isdisjoint(folded)}
        if {"marker", "chromosome"} <= roles and roles & {"position", *UNITS}:
            others = [place for place, heading in enumerate(folded) if not _describes_markers(heading)]
            columns = ([row[place] for row in rows[number + 1 :] if place < len(row)] for place in others)
            return not any(_holds_dosages(column) or _letters_of(column) for column in columns)
    header = implied_header(rows)
    return _flapjack_kind(lines) == "MAP" or bool(header and not _holds_dosages([cells[-1] for cells in rows[1:]]))


@lru_cache(maxsize=1024)
def letters_in(cell: str) -> str | None:
    """The cell in capitals if it is a call in letters, nothing if it is a missing call, and else None."""
    try:
        return cell.upper() if matrix_call(cell.upper()).alleles else ""
    except ValueError:
        return None


def _describes_markers(heading: str) -> bool:
    return heading in _MAP_HEADINGS or is_descriptive_heading(heading) or bool(_ALLELE_HEADING.fullmatch(heading))


def _holds_dosages(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if not is_missing(cell)]
    return bool(given) and all(map(_DOSAGE.fullmatch, given))


def _rows(lines: Sequence[str]) -> list[list[str]]:
    """Of a very long line, only the first cells."""
    split = ((split_line(line[:_START_OF_LINE])[1], len(line) > _START_OF_LINE) for line in lines)
    return [cells[:-1] if is_cut and len(cells) > 1 else cells for cells, is_cut in split if any(cells)]


def _format_of_header(folded: list[str], below_stars: bool) -> str | None:
    if dart.is_grid_header(folded):
        return "dartag"
    if dart.is_header(folded) or (below_stars and folded[0] in dart.NAME_HEADINGS):
        return "dartag" if "markerid" in folded else "dartseq"
    if kasp.is_header(folded) or folded[0].startswith("kbiosciences"):
        return "kasp"
    if illumina.is_header(folded) or folded[0] in ("gsgtversion", "bsgtversion"):
        return "illumina"
    return "hapmap" if hapmap.is_header(folded) else "agriseq" if agriseq.is_header(folded) else None


def _flapjack_kind(lines: Sequence[str]) -> str | None:
    return next((found[1].upper() for line in lines[:3] if (found := _FLAPJACK_FILE.match(line))), None)


def _letters_of(column: Sequence[str]) -> list[str] | None:
    """The calls in a column that has little else."""
    read = [letters_in(cell) for cell in column]
    return None if read.count(None) > len(read) // 4 else [letters for letters in read if letters]


def _is_matrix_of_letters(rows: list[list[str]]) -> bool:
    """Scores such as R and S, or grades from A to C, are not enough, nor are a few columns of a pedigree."""
    rows = [cells[:_COLUMNS_COMPARED] for cells in rows]
    width = max(multimode(map(len, rows)), default=0)
    body = [cells[1:] for cells in rows if len(cells) == width][1:]
    columns = [_letters_of(column) for column in zip(*body, strict=True)]
    lettered = [column for column in columns if column]
    if len(lettered) < _FEWEST_COLUMNS_OF_CALLS or columns.count(None) > min(_MOST_OTHER_COLUMNS, len(lettered) // 2):
        return False
    calls = [call for column in lettered for call in column]
    plain = [call for call in calls if set(call).isdisjoint("RYSWKMID+")]
    return 2 * len(plain) > len(calls) and any("G" in call or "T" in call or "B" in call[1:] for call in plain)
