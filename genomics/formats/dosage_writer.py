"""Copies of the ALT allele as a table, either way round."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.tables.writer import Rows, csv_line
from genomics.formats.batch import DOSAGE_STEPS, Piece, Typed


class DosageTable(NamedTuple):
    header: list[str]
    rows: Iterable[tuple[Sequence[Any], NDArray[Any]]]
    """The cells that say what each row is, and its values."""
    fractional: bool


def by_line(markers: Iterable[str], rows: Iterable[tuple[str, Typed]], fractional: bool) -> DosageTable:
    values: Iterable[Any] = (([name], typed.dosages if fractional else typed.calls) for name, typed in rows)
    return DosageTable(["germplasm", *markers], values, fractional)


def by_marker(samples: Sequence[str], pieces: Iterable[Piece], fractional: bool) -> DosageTable:
    def rows() -> Iterator[tuple[Sequence[Any], NDArray[Any]]]:
        for piece in pieces:
            plane = piece.dosages if fractional and piece.dosages is not None else piece.calls
            for marker, values in zip(piece.markers, np.ascontiguousarray(plane.T), strict=True):
                yield (marker.name, marker.chromosome, marker.position, marker.ref, marker.alt), values

    return DosageTable(["marker", "chromosome", "position", "ref", "alt", *samples], rows(), fractional)


def as_csv(table: DosageTable) -> Iterator[bytes]:
    texts = np.array([b"," + (b"" if value is None else b"%g" % value) for value in _meanings(table)], dtype="S")
    yield csv_line(table.header).encode()
    for cells, values in table.rows:
        yield csv_line(cells)[:-1].encode() + texts.take(values.view(np.uint8)).tobytes().replace(b"\0", b"") + b"\n"


def as_cells(table: DosageTable) -> Rows:
    meanings = np.array(_meanings(table), dtype=object)
    return table.header, ([*cells, *meanings[values.view(np.uint8)]] for cells, values in table.rows)


def _meanings(table: DosageTable) -> list[float | None]:
    """What each byte stands for."""
    if table.fractional:
        return [byte / DOSAGE_STEPS if byte <= 2 * DOSAGE_STEPS else None for byte in range(256)]
    return [byte if byte <= 2 else None for byte in range(256)]
