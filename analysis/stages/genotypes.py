"""Genotypes in a snapshot. Calls never change, so the snapshot names samples instead of copying them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from analysis.methods.common import DataError, Dosages, Flags, Floats, Ints
from analysis.methods.prediction import Filters, Training, apply_filters
from analysis.stages.lines import CodedLines
from core.errors import Refusal
from genomics.calls import LineCalls, read_line_calls
from genomics.models import Panel


class _Sample(NamedTuple):
    line_name: str
    id: int
    germplasm: int
    markers: int
    source: int | None


@dataclass(frozen=True)
class Samples:
    """A panel's samples that are not excluded, in the order of their lines' names."""

    panel: Panel
    call_set_id: int
    rows: list[_Sample]

    @classmethod
    def of(cls, panel: Panel) -> "Samples":
        rows = panel.samples.filter(excluded=False).values_list(
            "germplasm__name", "pk", "germplasm", "markers", "source"
        )
        return cls(panel, panel.observed_calls().pk, sorted(_Sample(*row) for row in rows))

    def of_lines(self, germplasm_ids: Iterable[int], trait_name: str) -> "Samples":
        wanted = set(germplasm_ids)
        rows = [row for row in self.rows if row.germplasm in wanted]
        if not rows:
            raise Refusal(
                f"None of the {len(wanted):,} lines with values for {trait_name} has a sample on the panel "
                f"{self.panel}. Are the names spelt alike in both files?"
            )
        return Samples(self.panel, self.call_set_id, rows)

    @property
    def import_ids(self) -> set[int]:
        return {row.source for row in self.rows if row.source}

    def snapshot(self) -> dict[str, Any]:
        lines = CodedLines.of([row.line_name for row in self.rows], [row.germplasm for row in self.rows])
        return {
            "call_set": self.call_set_id,
            "markers": max(row.markers for row in self.rows),
            "sample": np.array([row.id for row in self.rows]),
            "sample_line": lines.code,
            "germplasm": lines.germplasm,
            "line_name": lines.name,
        }


def calls_in(snapshot: dict[str, Any]) -> LineCalls:
    """A row of calls for each of the snapshot's lines."""
    call_set, markers = snapshot["call_set"].item(), snapshot["markers"].item()
    return read_line_calls(call_set, snapshot["sample"].tolist(), snapshot["sample_line"], markers)


def places_of(wanted: Ints, among: Ints) -> Ints:
    """The place of each wanted id among the others, or -1. Arrays are joined through this, never by their order."""
    place = {pk: index for index, pk in enumerate(among.tolist())}
    return np.array([place.get(pk, -1) for pk in wanted.tolist()], dtype=np.int64)


@dataclass(frozen=True)
class TrainingSet:
    """The snapshot's lines that have a BLUE and pass the filters, on the markers that do."""

    lines: Ints
    """Places in the snapshot."""
    markers: Ints
    training: Training
    filtered_out: Ints

    @classmethod
    def of(cls, snapshot: dict[str, Any], calls: Dosages, blues: dict[str, Any], filters: Filters) -> "TrainingSet":
        if not blues:
            raise DataError("No trial could be fitted, so there are no BLUEs to train on.")
        place = places_of(snapshot["germplasm"], blues["germplasm"])
        tested = np.flatnonzero(place >= 0)
        kept, markers = apply_filters(calls if len(tested) == len(calls) else calls[tested], filters)
        lines, rows = tested[kept], place[tested[kept]]
        dosages = select(calls, lines, markers)
        training = Training(dosages, blues["blue"][rows], known(blues["error_variance"][rows]), blues["group"][rows])
        return cls(lines, np.flatnonzero(markers), training, tested[~kept])


def select(calls: Dosages, lines: Ints, markers: Flags | Ints) -> Dosages:
    """A part of the calls, copied a row at a time so that no second whole matrix is made on the way."""
    columns = np.flatnonzero(markers) if markers.dtype == bool else markers
    chosen = np.empty((len(lines), len(columns)), dtype=np.int8)
    for row, line in zip(chosen, lines.tolist(), strict=True):
        calls[line].take(columns, out=row)
    return chosen


def known(error_variance: Floats) -> Floats | None:
    return None if np.isnan(error_variance).any() else error_variance
