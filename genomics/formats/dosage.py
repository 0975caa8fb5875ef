"""A table of numbers with a line in each row and a marker in each column, or the other way round."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.tables.reader import read_table
from core.tables.source import Source
from core.text import some
from genomics.formats.batch import (
    DOSAGE_STEPS,
    MISSING,
    NO_DOSAGE,
    Batch,
    Hints,
    MarkerInfo,
    Markers,
    Matrix,
    SampleInfo,
)
from genomics.formats.coding import (
    CODINGS,
    COPIES,
    VALUES,
    detect_coding,
    dosage_of_symbols,
    fractional_symbol,
    whole_symbol,
)
from genomics.formats.grid import BAD, Grid, Spellings
from genomics.formats.layout import LINES_IN_ROWS, choose_layout, find_columns, refuse_unnamed, with_corner
from genomics.formats.spool import Spool

_DART_NAME = re.compile(r"[0-9]+\|F\|")
_CALLS_AT_ONCE = 1 << 23
_SYMBOLS = np.arange(256)
_ROUNDED = np.where(_SYMBOLS == NO_DOSAGE, MISSING, (_SYMBOLS + DOSAGE_STEPS // 2) // DOSAGE_STEPS).astype(np.int8)


@dataclass(frozen=True)
class _Decoded:
    """What the symbols mean is known only once all are read, so they are turned into calls on the way out."""

    symbols: Matrix
    meanings: NDArray[np.int8]

    def __getitem__(self, samples: slice) -> NDArray[Any]:
        return self.meanings[self.symbols[samples]]


class _Cells:
    """A table's symbols, with the names of its rows."""

    def __init__(self, grid: Grid) -> None:
        self.rows, self.symbols = Markers(), Spool(len(grid.headings), np.uint8)
        self.counts = np.zeros(len(_SYMBOLS), dtype=np.int64)
        self.first_seen: dict[int, tuple[int, str]] = {}
        """The row and column where each symbol first stands."""
        for about, _, codes in grid:
            own = np.bincount(codes, minlength=len(_SYMBOLS))
            for symbol in set(own.nonzero()[0].tolist()) - self.first_seen.keys():
                self.first_seen[symbol] = about.row, grid.headings[int(np.argmax(codes == symbol))]
            self.counts += own
            self.rows.append(about)
            self.symbols.add(codes.astype(np.uint8))

    def transposed(self) -> Spool:
        turned, step = Spool(len(self.rows), np.uint8), _CALLS_AT_ONCE // len(self.rows) + 1
        for first in range(0, self.symbols.n_samples, step):
            turned.add(self.symbols[first : first + step])
        return turned


def read_dosages(source: Source, hints: Hints) -> Batch:
    """Read the table, working out its layout and coding unless they are given."""
    if hints.coding and hints.coding not in CODINGS:
        raise source.refuse(f"--coding {hints.coding} is for calls in letters, and this is a table of dosages")
    table = with_corner(read_table(source))
    columns = find_columns(table)
    spellings = Spellings(partial(fractional_symbol, coding=hints.coding or COPIES) if hints.imputed else whole_symbol)
    grid = Grid(table, columns, spellings)
    cells = _Cells(grid)
    refuse_unnamed(table, columns, cells.rows.name, lambda text: spellings[text] != BAD)
    if not hints.coding and any(map(_DART_NAME.match, (*cells.rows.name, *grid.headings))):
        raise source.refuse(
            "these are DArTseq markers, whose reports write 2 for a heterozygote and 1 for a homozygote; "
            "say --format dartseq, or --coding 0/1/2 if they have been recoded as copies of an allele"
        )
    coding, remark = _imputed_coding(source, cells, hints) if hints.imputed else _whole_coding(source, cells, hints)

    layout = choose_layout(table, columns, cells.rows.name, hints)
    if layout == LINES_IN_ROWS:
        samples = [SampleInfo(row.name, row.row, table.header[columns.name]) for row in cells.rows]
        markers, symbols = Markers(MarkerInfo(name, table.header_row) for name in grid.headings), cells.transposed()
    else:
        samples = [SampleInfo(name, table.header_row, name) for name in grid.headings]
        markers, symbols = cells.rows, cells.symbols
    if hints.imputed:
        batch = Batch(samples, markers, _Decoded(symbols, _ROUNDED), dosages=symbols)
    else:
        batch = Batch(samples, markers, _Decoded(symbols, dosage_of_symbols(coding)), coding=coding)
    batch.notes.append(f"Read as a dosage table with {layout.replace('-', ' ')}, coded {coding}. {remark}".strip())
    if "alt" in columns.facts:
        batch.notes.append("Its numbers are taken to count the ALT allele.")
    if columns.ignored:
        batch.warnings.append(f"These columns were left out: {some(table.header[p] for p in columns.ignored)}.")
    return batch


def _whole_coding(source: Source, cells: _Cells, hints: Hints) -> tuple[str, str]:
    counts = +Counter(dict(zip(VALUES, cells.counts.tolist(), strict=False)))
    coding, remark = (hints.coding, "") if hints.coding else detect_coding(source, counts, hints.usual_coding)
    if strays := counts.keys() - CODINGS[coding].keys():
        cause = f"{min(strays):g} does not belong in a table coded {coding}"
        raise source.refuse(cause, *cells.first_seen[VALUES.index(min(strays))])
    return coding, remark


def _imputed_coding(source: Source, cells: _Cells, hints: Hints) -> tuple[str, str]:
    if not hints.coding and not cells.counts[DOSAGE_STEPS + 1 : NO_DOSAGE].any():
        raise source.refuse(
            "no dosage exceeds 1, so 1 could be one copy (--coding 0/1/2) or two (--coding 0/0.5/1); say which"
        )
    return hints.coding or COPIES, "Fractions were kept to a hundredth of a copy."
