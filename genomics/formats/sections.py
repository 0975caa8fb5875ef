"""Finding the tables in a lab's report, which may lie below any amount of other text."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from core.tables.reader import ROWS_SEARCHED, Table, sample_rows
from core.tables.source import Source
from core.text import fold

_MARKS = ("\t", ",", ";", "|")

HeaderTest = Callable[[list[str], list[str]], bool]
"""Is given the folded cells of a row, and of the row before it."""


def split_line(line: str) -> tuple[str, list[str]]:
    """The mark that splits a line into the most cells, and those cells. A comment has none."""
    mark = max(_MARKS, key=line.count)
    mark = mark if mark in line or line.startswith("#") else " "
    return mark, next((cells for _, cells in sample_rows([line], mark)), [])


def find_section(source: Source, is_header: HeaderTest) -> Table | None:
    """The table below the first row that passes the test. It runs to the end of the file."""
    for part in source.parts():
        before: list[str] = []
        for number, line in enumerate(part.lines(), start=1):
            mark, cells = split_line(line)
            folded = [fold(cell) for cell in cells]
            if any(folded) and is_header(folded, before):
                # A quoted cell may span lines, and a table counts rows.
                rows = sample_rows(list(islice(part.lines(), number)), mark)
                return Table(part, mark, cells, rows[-1][0] if rows else number, len(cells) + 1)
            before = folded if any(folded) else before
    return None


def rows_above(table: Table) -> list[list[str]]:
    rows = sample_rows(list(islice(table.source.lines(), table.header_row + ROWS_SEARCHED)), table.separator)
    return [cells for number, cells in rows if number < table.header_row and any(cells)]


def without_padding(table: Table) -> Table:
    """Less the empty headings that a spreadsheet adds at the end."""
    width = max(place for place, heading in enumerate(table.header) if heading) + 1
    return replace(table, header=table.header[:width])


def places_by_heading(table: Table) -> dict[str, int]:
    """The first column under each folded heading."""
    return {fold(heading): place for place, heading in reversed(list(enumerate(table.header)))}
