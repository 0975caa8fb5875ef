"""A table of calls in letters, either way round: AgriSum's matrix, the grids of KASP and DArTag, and the like."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from core.tables.reader import Table, read_table
from core.tables.source import Source
from core.text import fold, some
from genomics.formats.alphabet import AB, CONTROL, Alphabet, Call, matrix_call
from genomics.formats.batch import Batch, Hints, MarkerInfo, SampleInfo
from genomics.formats.grid import BAD, Codes, Grid, GridRow
from genomics.formats.layout import (
    LINES_IN_ROWS,
    Columns,
    choose_layout,
    find_columns,
    refuse_unnamed,
    with_corner,
)
from genomics.formats.letters import LetterCalls
from genomics.formats.manifest import A_B, Manifest
from genomics.formats.spool import Spool

CONTROL_NAME = re.compile(r"(ntc|blank|no[ _]?template([ _]?control)?)([\W_].*|[0-9]*)", re.IGNORECASE)

_ROWS_SAMPLED = 200
_CALLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Dialect:
    name: str
    parse: Callable[[str], Call] = matrix_call
    layout: str | None = None
    """The format's own, where nothing shows the file to be the other way round."""


LETTERS = Dialect("a matrix of letters")


def read_matrix(source: Source, hints: Hints) -> Batch:
    return read_letters(with_corner(read_table(source)), hints, LETTERS)


def read_letters(table: Table, hints: Hints, dialect: Dialect, columns: Columns | None = None) -> Batch:
    manifest = Manifest(hints)
    batch = collect(table, columns or find_columns(table), hints, dialect, manifest)
    if manifest.has_strands() and set(batch.markers.alt) == {AB[1]}:
        batch.coding = A_B
        manifest.translate(batch, A_B, hints.usual_coding)
    return batch


def collect(table: Table, columns: Columns, hints: Hints, dialect: Dialect, manifest: Manifest) -> Batch:
    alphabet = Alphabet(dialect.parse)
    grid = Grid(table, columns, alphabet)
    later = iter(grid)
    first = list(islice(later, _ROWS_SAMPLED))
    names, rows = [row.about.name for row in first], chain(first, later)
    # Not the file's own alphabet, which would learn these as calls.
    probe = Alphabet(matrix_call)
    refuse_unnamed(table, columns, names, lambda text: text == text.upper() and probe[text] != BAD)
    layout = choose_layout(table, columns, names, manifest.knowing(hints), dialect.layout)

    controls: list[str] = []
    read = _lines_in_rows if layout == LINES_IN_ROWS else _markers_in_rows
    samples, markers = read(grid, rows, controls)
    if not samples:
        raise table.source.refuse("it has only control wells, and no samples")
    calls = LetterCalls(table.source, samples, alphabet, hints)
    for marker, codes in markers:
        calls.add(manifest.complete(marker), codes)
    if Call(AB) in alphabet.calls and any({"C", "G", "T"}.intersection(call.alleles) for call in alphabet.calls):
        _refuse_h(table, alphabet)

    batch = manifest.report(calls.finish(f"{dialect.name} with {layout.replace('-', ' ')}"))
    if controls:
        batch.notes.append(f"Control wells were left out: {some(controls)}.")
    if columns.ignored:
        batch.warnings.append(f"These columns were left out: {some(table.header[p] for p in columns.ignored)}.")
    return batch


def _refuse_h(table: Table, alphabet: Alphabet) -> None:
    if any(text.strip().upper() == "H" for text in alphabet):
        raise table.source.refuse("H is a heterozygote only beside A and B; among bases, write both of its alleles")


def sample_named(name: str, row: int, column: str, has_lab_id: bool = False) -> SampleInfo:
    """AgriSum writes `sample;barcode`. Intertek writes `name.labID`, where only the name may have dots of its own."""
    own, _, other = (part.strip() for part in name.rpartition("." if has_lab_id else ";"))
    return SampleInfo(name, row, column, (own, other) if own and other else ())


Read = tuple[list[SampleInfo], Iterator[tuple[MarkerInfo, Codes]]]


def _markers_in_rows(grid: Grid, rows: Iterator[GridRow], controls: list[str]) -> Read:
    kept = np.array([not CONTROL_NAME.fullmatch(name) for name in grid.headings])
    controls += [name for name, is_kept in zip(grid.headings, kept, strict=True) if not is_kept]
    samples = [sample_named(name, grid.table.header_row, name) for name in grid.headings if name not in controls]
    return samples, ((row.about, row.codes[kept]) for row in rows)


def _lines_in_rows(grid: Grid, rows: Iterator[GridRow], controls: list[str]) -> Read:
    corner, samples = grid.table.header[grid.columns.name], []
    halves = Spool(2 * len(grid.headings), np.uint8)  # a spool holds bytes, and a code has two
    for about, _, codes in rows:
        if CONTROL_NAME.fullmatch(about.name) or (codes == CONTROL).all():
            controls.append(about.name)
        else:
            samples.append(sample_named(about.name, about.row, corner, fold(corner).endswith("labid")))
            halves.add(codes.astype("<u2").view(np.uint8))

    def markers() -> Iterator[tuple[MarkerInfo, Codes]]:
        step = _CALLS_AT_ONCE // len(samples) + 1
        for first in range(0, len(grid.headings), step):
            part = halves[2 * first : 2 * (first + step)].astype(np.uint16)
            for name, codes in zip(grid.headings[first : first + step], part[0::2] | part[1::2] << 8, strict=True):
                yield MarkerInfo(name, grid.table.header_row), codes

    return samples, markers()
