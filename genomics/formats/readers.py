"""Every format of calls in a text table, and how to tell which a file has."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import multimode

from core.tables.numbers import is_missing, looks_numeric
from core.tables.reader import ROWS_SEARCHED, read_table
from core.tables.source import Source
from core.text import fold
from genomics.formats import agriseq, dart, hapmap, illumina, kasp
from genomics.formats.alphabet import Alphabet, matrix_call
from genomics.formats.batch import Batch, Hints
from genomics.formats.coding import CODINGS
from genomics.formats.dosage import read_dosages
from genomics.formats.flapjack import read_flapjack
from genomics.formats.foreign import refuse_foreign
from genomics.formats.grid import BAD
from genomics.formats.layout import find_columns, with_corner
from genomics.formats.manifest import CHIP_CODINGS
from genomics.formats.maps import ROLES, UNITS, implied_header
from genomics.formats.matrix import read_matrix
from genomics.formats.sections import split_line

_READERS: dict[str, Callable[[Source, Hints], Batch]] = {
    "dosage": read_dosages,
    "matrix": read_matrix,
    "hapmap": hapmap.read_hapmap,
    "dartseq": dart.read_dartseq,
    "dartag": dart.read_dartag,
    "kasp": kasp.read_kasp,
    "illumina": illumina.read_illumina,
    "agriseq": agriseq.read_agriseq,
    "flapjack": read_flapjack,
}
FORMATS = tuple(_READERS)
ALL_CODINGS = (*CODINGS, *CHIP_CODINGS)
"""The choices for `Hints.coding`."""

_START_OF_LINE = 4000
_FLAPJACK_FILE = re.compile(r"\W*#\s*fjFile\s*=\s*(\w+)", re.IGNORECASE)
_FEWEST_COLUMNS_OF_CALLS = 4
_MOST_OTHER_COLUMNS = 3


def read_table_of_calls(source: Source, hints: Hints, format: str | None = None) -> Batch:
    """Read a file in the named format, or else in the one that it shows, or else as a dosage table."""
    refuse_foreign(source)
    if not format:
        starts = [(part, list(islice(part.lines(), ROWS_SEARCHED))) for part in source.parts()]
        found = [(part, own) for part, lines in starts if (own := recognise(lines))]
        if len(found) == 1:
            source, format = found[0]
        elif all(is_manifest(lines) for _, lines in starts):
            raise source.refuse("this lists markers and has no calls; it can be a manifest, or be loaded as a map")
    return _READERS[format or ("matrix" if _has_letters(source) else "dosage")](source, hints)


def recognise(lines: Sequence[str]) -> str | None:
    """The format, from a file's first lines. A dosage table has no sure sign, and gives None."""
    rows = _rows(lines)
    starred = False
    for cells in rows:
        folded = [fold(cell) for cell in cells]
        if format := _format_of_header(folded, starred):
            return format
        starred |= cells[:2] == ["*", "*"] and any(folded)
    if not _is_matrix_of_letters(rows) and _flapjack_kind(lines) != "GENOTYPE":
        return None
    if any(cell.lower() == "uncallable" for cells in rows for cell in cells):
        return "kasp"
    if _flapjack_kind(lines) or any(fold(cells[0]) in ("accessionmarker", "linemarker") for cells in rows):
        return None if all(looks_numeric(cell) or is_missing(cell) for cell in rows[-1][1:]) else "flapjack"
    return "matrix"


def is_manifest(lines: Sequence[str]) -> bool:
    """Whether a file's first lines are those of a map, a chip's manifest or a SNP info table, and hold no calls."""
    if recognise(lines):
        return False
    rows = _rows(lines)
    for cells in rows:
        folded = {fold(cell) for cell in cells}
        if folded & {"ilmnstrand", "interteksnpid"}:
            return True
        roles = {role for role, usual in ROLES.items() if folded.intersection(usual)}
        if {"marker", "chromosome"} <= roles and roles & {"position", *UNITS}:
            known = {heading for usual in ROLES.values() for heading in usual}
            others = [place for place, cell in enumerate(cells) if fold(cell) not in known]
            below = rows[rows.index(cells) + 1 :]
            return not any(_holds_dosages([row[place] for row in below if place < len(row)]) for place in others)
    header = implied_header(rows) if rows else None
    return _flapjack_kind(lines) == "MAP" or bool(header and not _holds_dosages([cells[-1] for cells in rows[1:]], 3))


def _holds_dosages(cells: Sequence[str], fewest: int = 1) -> bool:
    given = [cell for cell in cells if not is_missing(cell)]
    return len(given) >= fewest and set(given) <= {"0", "1", "2", "-1", "0.5"}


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


def _is_matrix_of_letters(rows: list[list[str]]) -> bool:
    """Scores such as R and S, or grades from A to C, are not enough, nor are a few columns of a pedigree."""
    width = max(multimode(map(len, rows)), default=0)
    columns = list(zip(*[cells for cells in rows if len(cells) == width][1:], strict=True))[1:]
    alphabet = Alphabet(matrix_call)
    calls = [column for column in columns if sum(alphabet[cell] == BAD for cell in column) <= len(column) // 4]
    cells = [cell.upper() for column in calls for cell in column if alphabet[cell] != BAD]
    cells = [cell for cell in cells if alphabet.calls[alphabet[cell]].alleles]
    lettered = sum(
        any(alphabet.calls[code].alleles for cell in own if (code := alphabet[cell]) != BAD) for own in calls
    )
    if lettered < _FEWEST_COLUMNS_OF_CALLS or len(columns) - len(calls) > min(_MOST_OTHER_COLUMNS, lettered // 2):
        return False
    plain = [cell for cell in cells if not set(cell) & set("RYSWKMID+")]
    return 2 * len(plain) > len(cells) and any(set(cell) & set("GT") or "B" in cell[1:] for cell in plain)


def _has_letters(source: Source) -> bool:
    """Once a file is known to hold calls, the greater part of its first cells decides."""
    table = with_corner(read_table(source))
    calls = find_columns(table).calls[:_START_OF_LINE]
    cells = [row.cells[place] for row in islice(table, ROWS_SEARCHED) for place in calls]
    alphabet = Alphabet(matrix_call)
    letters = sum(code != BAD and bool(alphabet.calls[code].alleles) for code in map(alphabet.__getitem__, cells))
    return letters > sum(map(looks_numeric, cells))
