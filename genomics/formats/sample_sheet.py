"""A table that says which line each of a lab's sample ids is."""

from collections.abc import Container, Sequence

from core.errors import BadFile, Problem
from core.tables.reader import Table, read_table
from core.tables.source import Source
from core.text import fold, some

_IDS = ("labid", "labsampleid", "sampleid", "subjectid", "dnaid", "barcode", "sample", "id", "samplename", "labname")
_ONLY_LINES = (
    *("germplasm", "germplasmname", "line", "linename", "accession", "accessionname", "genotype", "variety"),
    *("cultivar", "designation", "taxa"),
)
_LINES = (*_ONLY_LINES, "samplename", "customerid", "customersampleid", "name")
_MOST_COLUMNS = 40


def is_sample_sheet(rows: Sequence[Sequence[str]]) -> bool:
    """From a file's first rows. Ask only of a file that is in none of the formats of calls."""
    return any(len(cells) <= _MOST_COLUMNS and _score(list(cells)) == 2 for cells in rows)


def read_sample_sheet(source: Source, samples: Container[str]) -> dict[str, str]:
    """The line of each id, or nothing for a sample that is not to be stored. The calls use the ids in `samples`."""
    table = read_table(source, _score)
    rows = list(table)
    ids, lines = _find_columns(table, [row.cells for row in rows], samples)
    sheet: dict[str, str] = {}
    first_row: dict[str, int] = {}
    problems = []
    for row in rows:
        sample, line = row.cells[ids], row.cells[lines]
        if row.fault:
            problems.append(Problem(row.fault, row.number))
        elif sample and sheet.setdefault(sample, line) != line:
            cause = f'the sample {sample} is "{line}" here, and "{sheet[sample]}" in row {first_row[sample]}'
            problems.append(Problem(cause, row.number, table.header[lines]))
        first_row.setdefault(sample, row.number)
    if problems:
        raise BadFile(source.name, problems)
    return sheet


def _score(cells: list[str]) -> int:
    folded = set(map(fold, cells))
    return min(bool(folded & {*_IDS}) + bool(folded & {*_LINES}), len(folded & {*_IDS, *_LINES}))


def _find_columns(table: Table, rows: list[list[str]], samples: Container[str]) -> tuple[int, int]:
    """The ids are in the column that has most of the samples, since labs head it in too many ways."""
    folded = [fold(heading) for heading in table.header]
    hits = [len({cells[place] for cells in rows if cells[place] in samples}) for place in range(len(folded))]
    ids = max(range(len(folded)), key=lambda place: (hits[place], folded[place] in _IDS))
    if not hits[ids]:
        raise table.source.refuse("no column holds the names of the samples that have calls", table.header_row)
    if table.header[ids] in samples:
        cause = "this row holds a sample, but the first must head the columns, as sample and germplasm"
        raise table.source.refuse(cause, table.header_row)
    named = [place for heading in _LINES for place, own in enumerate(folded) if own == heading and place != ids]
    if not named or (folded[ids] in _ONLY_LINES and folded[named[0]] not in _ONLY_LINES):
        cause = f"no column for the line among {some(table.header, 12)}; head it germplasm, and the lab's ids sample"
        raise table.source.refuse(cause, table.header_row)
    return ids, named[0]
