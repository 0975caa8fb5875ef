"""A table of numbers with a line in each row and a marker in each column, or the other way round."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from core.errors import BadFile, Problem
from core.tables.numbers import NotANumber, is_missing, parse_whole
from core.tables.reader import Table, read_table
from core.tables.source import Source
from core.text import fold, some
from genomics.formats.batch import MOST_PROBLEMS, Batch, MarkerInfo, Markers, SampleInfo
from genomics.formats.coding import BAD, CODINGS, VALUES, Symbols, count_values, decode, detect_coding
from genomics.formats.layout import (
    LINES_IN_ROWS,
    MARKERS_IN_ROWS,
    Columns,
    detect_layout,
    find_columns,
    is_name_heading,
    is_place_heading,
)

_ROWS_SAMPLED = 20
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}
_DART_NAME = re.compile(r"[0-9]+\|F\|")


@dataclass(frozen=True)
class _Grid:
    rows: list[MarkerInfo]
    """What each row says of itself, be it a marker or a line."""
    symbols: NDArray[np.uint8]


def read_dosages(
    source: Source,
    *,
    coding: str | None = None,
    usual_coding: str | None = None,
    layout: str | None = None,
    known_lines: Container[str] = (),
    known_markers: Container[str] = (),
) -> Batch:
    """Read the table, working out its layout and coding unless they are given."""
    table = _with_corner(read_table(source))
    columns = find_columns(table)
    corner, headings = table.header[columns.name], [table.header[place] for place in columns.calls]
    grid = _read_grid(table, columns)
    names = [row.name for row in grid.rows]
    _refuse_unnamed(table, columns, names, headings)
    if not coding and any(map(_DART_NAME.match, (*names, *headings))):
        raise source.refuse(
            "these are DArTseq markers, whose reports write 2 for a heterozygote and 1 for a homozygote; "
            "recode them as copies of an allele, then load them with --coding 0/1/2"
        )

    counts = count_values(grid.symbols)
    coding, remark = (coding, "") if coding else detect_coding(source, counts, usual_coding)
    if strays := counts.keys() - CODINGS[coding].keys():
        row, column = divmod(int(np.argmax(grid.symbols == VALUES.index(min(strays)))), len(headings))
        cause = f"{min(strays):g} does not belong in a table coded {coding}"
        raise source.refuse(cause, grid.rows[row].row, headings[column])

    if columns.facts and layout == LINES_IN_ROWS:
        heading = table.header[min(columns.facts.values())]
        raise source.refuse("this describes a marker, so the rows cannot be lines", table.header_row, heading)
    layout = MARKERS_IN_ROWS if columns.facts else layout
    layout = layout or detect_layout(corner, names, headings, known_lines, known_markers)
    if not layout:
        raise source.refuse(
            f"its rows ({some(names, 3)}) could be lines or markers; say which with --layout {LINES_IN_ROWS} "
            f"or --layout {MARKERS_IN_ROWS}"
        )

    calls = decode(grid.symbols, coding)
    if layout == LINES_IN_ROWS:
        samples = [SampleInfo(row.name, row.row, corner) for row in grid.rows]
        batch = Batch(samples, Markers(MarkerInfo(name, table.header_row) for name in headings), calls, coding=coding)
    else:
        samples = [SampleInfo(name, table.header_row, name) for name in headings]
        batch = Batch(samples, Markers(grid.rows), calls.T, coding=coding)
    batch.notes.append(f"Read as a dosage table with {layout.replace('-', ' ')}, coded {coding}. {remark}".strip())
    if "alt" in columns.facts:
        batch.notes.append("Its numbers are taken to count the ALT allele.")
    if columns.ignored:
        batch.warnings.append(f"These columns were left out: {some(table.header[p] for p in columns.ignored)}.")
    return batch


def _with_corner(table: Table) -> Table:
    """R's write.table puts no heading above the row names, which leaves the header one cell short."""
    widened = replace(table, header=["", *table.header])
    overlong = [row.fault and not row.short for row in islice(table, _ROWS_SAMPLED)]
    fits = any(overlong) and not any(row.fault or row.short for row in islice(widened, _ROWS_SAMPLED))
    return widened if fits and table.header[0] else table


def _read_grid(table: Table, columns: Columns) -> _Grid:
    rows, cells, problems = [], bytearray(), []
    symbols = Symbols()
    for row in table:
        texts = [row.cells[place] for place in columns.calls]
        read = bytes(map(symbols.__getitem__, texts))
        name = row.cells[columns.name]
        if row.fault or row.short:
            problems.append(Problem(row.fault or "has fewer cells than the header", row.number))
        elif not name:
            problems.append(Problem("the name is empty", row.number, table.header[columns.name]))
        elif is_place_heading(name) or fold(name) in _SUMMARIES:
            problems.append(Problem(f'"{name}" describes the table and holds no calls; remove this row', row.number))
        elif (bad := read.find(BAD)) >= 0:
            problems.append(Problem(symbols.faults[texts[bad]], row.number, table.header[columns.calls[bad]]))
        else:
            try:
                rows.append(_describe(name, row.number, {fact: row.cells[p] for fact, p in columns.facts.items()}))
            except NotANumber as error:
                cause = f"{error}; positions are in base pairs, and a column of centimorgans is headed cM"
                problems.append(Problem(cause, row.number, table.header[columns.facts["position"]]))
            cells += read
        if len(problems) == MOST_PROBLEMS:
            break
    if problems:
        raise BadFile(table.source.name, problems)
    if not rows:
        raise table.source.refuse("there are no rows below the header", table.header_row)
    return _Grid(rows, np.frombuffer(cells, dtype=np.uint8).reshape(len(rows), -1))


def _describe(name: str, row: int, facts: dict[str, str]) -> MarkerInfo:
    given = {fact: text for fact, text in facts.items() if not is_missing(text)}
    position = parse_whole(given["position"], 0, 10**18) if "position" in given else None
    ref, alt = (given["ref"].upper(), given["alt"].upper()) if given.keys() >= {"ref", "alt"} else ("", "")
    return MarkerInfo(name, row, given.get("chromosome", ""), position, ref, alt)


def _refuse_unnamed(table: Table, columns: Columns, names: Sequence[str], headings: Sequence[str]) -> None:
    """Without its header or its names, a table would take a row or a column of calls for them."""
    if columns.name == 0 and is_name_heading(table.header[0]):
        return
    symbols = Symbols()
    if all(symbols[heading] != BAD for heading in headings):
        raise table.source.refuse("this row holds calls, but the first row must name the columns", table.header_row)
    if all(symbols[name] != BAD for name in names):
        cause = "this column holds calls, not names; a column of names, or its heading, is missing"
        raise table.source.refuse(cause, table.header_row, table.header[columns.name])
