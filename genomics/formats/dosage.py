"""A table of numbers with a line in each row and a marker in each column, or the other way round."""

from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from core.errors import BadFile, Problem
from core.tables.numbers import NotANumber, is_missing, parse_number
from core.tables.reader import Table, read_table
from core.tables.source import Source
from core.text import fold
from genomics.formats.batch import MISSING, Batch, MarkerInfo, SampleInfo

LINES_IN_ROWS, MARKERS_IN_ROWS = LAYOUTS = ("lines-in-rows", "markers-in-rows")

CODINGS: dict[str, dict[float, int]] = {
    "0/1/2": {0: 0, 1: 1, 2: 2},
    "0/0.5/1": {0: 0, 0.5: 1, 1: 2},
    "centred": {-1: 0, 0: 1, 1: 2},
}
"""The dosage that each value stands for. Centred is -1/0/1."""

_VALUES = (0.0, 0.5, 1.0, 2.0, -1.0)
_ABSENT, _BAD = len(_VALUES), len(_VALUES) + 1
_MISSING_VALUES = {9.0, -9.0, -99.0, -999.0, -9999.0}
_MARKER_HEADINGS = {"marker", "markers", "markername", "markerid", "snp", "snpid", "snpname", "rs", "rsid", "locus"}
_MOST_PROBLEMS = 200


class _Symbols(dict[str, int]):
    """Reads each spelling of a cell once, as its place in `_VALUES`."""

    def __init__(self) -> None:
        self.faults: dict[str, str] = {}

    def __missing__(self, text: str) -> int:
        self[text] = self._read(text)
        return self[text]

    def _read(self, text: str) -> int:
        if is_missing(text):
            return _ABSENT
        try:
            value = parse_number(text, {","} if "," in text else {"."})
        except NotANumber:
            self.faults[text] = f'"{text}" is not a dosage'
            return _BAD
        if value in _VALUES or value in _MISSING_VALUES:
            return _VALUES.index(value) if value in _VALUES else _ABSENT
        if value > 2 and value.is_integer():
            self.faults[text] = f"a dosage of {text} is polyploid; Winnow stores diploid calls only"
        else:
            self.faults[text] = f"{text} is not a whole call; round imputed dosages before loading them"
        return _BAD


def read_dosages(
    source: Source,
    *,
    coding: str | None = None,
    usual_coding: str | None = None,
    layout: str | None = None,
    known_lines: Container[str] = (),
    known_markers: Container[str] = (),
) -> Batch:
    """Read the table, working out its layout and coding unless they are given.

    A table of only 0 and 1 fits every coding. It takes `usual_coding`, that of its panel; None stands for a new panel,
    where 0 and 1 are the two homozygotes, and an empty text for a panel whose calls came from other formats.
    """
    table = read_table(source)
    names, rows, symbols = _read_cells(table)
    used = {_VALUES[symbol] for symbol in range(len(_VALUES)) if (symbols == symbol).any()}
    notes = []
    coding = coding or _detect_coding(source, used, usual_coding, notes)
    meaning = CODINGS[coding] | ({-1: MISSING} if coding != "centred" else {})
    for value in used - meaning.keys():
        row, column = np.argwhere(symbols == _VALUES.index(value))[0]
        raise source.refuse(f"{value:g} does not belong in a table coded {coding}", rows[row], table.header[column + 1])
    calls = np.array([meaning.get(value, MISSING) for value in _VALUES] + [MISSING], dtype=np.int8)[symbols]

    headings = table.header[1:]
    layout = layout or _detect_layout(table, names, known_lines, known_markers)
    notes.insert(0, f"Read as a dosage table with {layout.replace('-', ' ')}, coded {coding}.")
    if layout == LINES_IN_ROWS:
        samples = [SampleInfo(name, row, table.header[0]) for name, row in zip(names, rows, strict=True)]
        markers = [MarkerInfo(name, row=table.header_row) for name in headings]
        return Batch(samples, markers, calls, coding=coding, notes=notes)
    samples = [SampleInfo(name, table.header_row, name) for name in headings]
    markers = [MarkerInfo(name, row=row) for name, row in zip(names, rows, strict=True)]
    return Batch(samples, markers, calls.T, coding=coding, notes=notes)


def _read_cells(table: Table) -> tuple[list[str], list[int], NDArray[np.uint8]]:
    """The name and number of each row, and the symbol in each cell."""
    source, headings = table.source, table.header[1:]
    if not headings:
        raise source.refuse("this is neither a VCF nor a table of dosages", table.header_row)
    if "" in headings:
        raise source.refuse(f"column {headings.index('') + 2} has no heading", table.header_row)
    names, rows, cells, problems = [], [], bytearray(), []
    symbols = _Symbols()
    for row in table:
        read = bytes(map(symbols.__getitem__, row.cells[1:]))
        if row.fault or row.short or not row.cells[0]:
            cause = row.fault or ("has fewer cells than the header" if row.short else "the name is empty")
            problems.append(Problem(cause, row.number))
        elif (place := read.find(_BAD)) >= 0:
            problems.append(Problem(symbols.faults[row.cells[place + 1]], row.number, headings[place]))
        if len(problems) == _MOST_PROBLEMS:
            break
        names.append(row.cells[0])
        rows.append(row.number)
        cells += read
    if problems:
        raise BadFile(source.name, problems)
    if not names:
        raise source.refuse("there are no rows below the header", table.header_row)
    return names, rows, np.frombuffer(cells, dtype=np.uint8).reshape(len(names), len(headings))


def _detect_coding(source: Source, used: set[float], usual_coding: str | None, notes: list[str]) -> str:
    if used & {2, 0.5}:
        if -1 in used:
            notes.append("-1 was read as a missing call.")
        return "0/1/2" if 2 in used else "0/0.5/1"
    if usual_coding:
        return usual_coding
    if -1 in used:
        return "centred"
    if usual_coding is None:
        notes.append(
            "There are only 0s and 1s, read as the two homozygotes. If 1 is a heterozygote, use --coding 0/1/2."
        )
        return "0/0.5/1"
    raise source.refuse("there are only 0s and 1s, so 1 could be one copy or two; say which with --coding")


def _detect_layout(table: Table, names: list[str], known_lines: Container[str], known_markers: Container[str]) -> str:
    headings = table.header[1:]
    in_rows = sum(name in known_lines for name in names) + sum(name in known_markers for name in headings)
    in_columns = sum(name in known_lines for name in headings) + sum(name in known_markers for name in names)
    if in_rows != in_columns:
        return LINES_IN_ROWS if in_rows > in_columns else MARKERS_IN_ROWS
    # TASSEL writes <Marker> above the names of the lines.
    corner = table.header[0]
    return MARKERS_IN_ROWS if fold(corner) in _MARKER_HEADINGS and not corner.startswith("<") else LINES_IN_ROWS
