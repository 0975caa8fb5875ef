"""The one table reader: finds the separator and the header, and yields tidy cells with their row numbers."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from core.tables.source import Source
from core.tables.writer import unguard
from core.text import tidy

SEPARATORS = (",", "\t", ";", "|", " ")
_ROWS_SEARCHED = 40
_PLAIN = re.compile(r"[!-&(-~]*")  # printable ASCII with no space or apostrophe: nothing to tidy

HeaderTest = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[str]
    fault: str = ""
    """Set when the row has more or fewer cells than the header allows, so its cells cannot be trusted."""
    short: bool = False
    """Whether empty cells were added to make it as wide as the header."""


@dataclass(frozen=True)
class Table:
    source: Source
    separator: str
    header: list[str]
    header_row: int

    def __iter__(self) -> Iterator[Row]:
        """The data rows, each as wide as the header. Blank rows, comments and repeats of the header are left out."""
        width = len(self.header)
        # Some programs leave off a row's empty last cells, but only a last row that is short can be a file cut short.
        short: Row | None = None
        short_rows = 0
        for number, cells in _records(self.source, self.separator):
            if number <= self.header_row or not any(cells) or _is_comment(cells) or cells[:width] == self.header:
                continue
            if short:
                yield short
                short = None
            if any(cells[width:]):
                cause = f'has {len(cells)} cells under {width} headings; is a "{self.separator}" inside a value?'
                yield Row(number, cells[:width], cause)
            elif len(cells) < width:
                short = Row(number, cells + [""] * (width - len(cells)), short=True)
                short_rows += 1
            else:
                yield Row(number, cells[:width])
        if short:
            cut = short_rows == 1 and not _ends_with_newline(self.source)
            yield replace(short, fault="stops before its last cell; is the file cut short?") if cut else short


def read_table(source: Source, is_header: HeaderTest | None = None) -> Table:
    """Find the table in a file, below any titles or notes.

    The header is the first wide row that `is_header` accepts; failing that, the first that is as wide as the data.
    """
    start = list(islice(source.lines(), _ROWS_SEARCHED))
    candidates = []
    for separator in SEPARATORS:
        rows = [(number, cells) for number, cells in _sample(start, separator) if any(cells)]
        found = _find_header(rows, is_header)
        if found:
            recognised, number, cells = found
            width = _used_width(cells)
            # Spaces separate cells only where nothing else does: they are far more often part of a name.
            rank = (recognised and width > 1, separator != " " and width > 1, width if separator != " " else 1)
            candidates.append((rank, Table(source, separator, cells[:width], number)))
    if not candidates:
        raise source.refuse("the file holds no table")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _find_header(rows: list[tuple[int, list[str]]], is_header: HeaderTest | None) -> tuple[bool, int, list[str]] | None:
    if not rows:
        return None
    widths = Counter(_used_width(cells) for _, cells in rows if _filled(cells) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    wide = [(number, cells) for number, cells in rows if _filled(cells) >= min(usual, max(2, usual - 1))]
    if is_header:
        named = [(number, cells) for number, cells in rows if _filled(cells) > 1 and is_header(cells)]
        if named:
            return True, *next((row for row in named if row in wide), named[0])
    return False, *(wide or rows)[0]


def _sample(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    try:
        return [
            (number, cells) for number, cells in _split(iter(lines), separator, strict=False) if not _is_comment(cells)
        ]
    except csv.Error:
        return []


def _records(source: Source, separator: str) -> Iterator[tuple[int, list[str]]]:
    last = 0
    try:
        for last, cells in _split(source.lines(), separator, strict=True):
            yield last, cells
    except csv.Error as error:
        raise source.refuse(f"a quotation mark is not closed or is out of place ({error})", last + 1) from error


def _split(lines: Iterator[str], separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    # Spaces between a closing quote and the separator are harmless, but would fail the strict check for lost quotes.
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    trimmed = (padding.sub('"', line) if '" ' in line and separator != " " else line for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    for number, cells in enumerate(reader, start=1):
        yield number, cells if _PLAIN.fullmatch("".join(cells)) else [unguard(tidy(cell)) for cell in cells]


def _is_comment(cells: list[str]) -> bool:
    """A remark on a row of its own. A row of data may start with a name such as `#12`."""
    return bool(cells) and cells[0].startswith("#") and (cells[0].startswith("# ") or _filled(cells) == 1)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _used_width(cells: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell), default=0)


def _ends_with_newline(source: Source) -> bool:
    last = ""
    for line in source.lines():
        last = line
    return last.endswith("\n")
