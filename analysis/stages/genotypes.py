"""Genotypes in a snapshot. Calls never change, so the snapshot names samples instead of copying them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from analysis.methods.common import DataError, Dosages, Flags, Floats, Ints
from analysis.methods.prediction import Filters, Training, apply_filters
from analysis.models.publishing import Hybrids
from analysis.stages.lines import CodedLines
from breeding.models import Parentage
from breeding.models.pedigrees import CrossType
from core.errors import Refusal
from genomics.calls import Columns, read_line_calls
from genomics.columns import panel_indexes
from genomics.consensus import FEMALE, MALE, OWN, LineCalls
from genomics.models import CallSet, Member, Standing

_HYBRID_TYPES = {Hybrids.MARKED.value: [CrossType.F1], Hybrids.ALL.value: [CrossType.F1, CrossType.BIPARENTAL]}


class SampleRow(NamedTuple):
    line_name: str
    id: int
    germplasm: int
    markers: int
    source: int | None
    panel: int
    role: int = OWN
    trains: bool = True
    doubted: bool = False
    pedigree_source: int | None = None


@dataclass(frozen=True)
class Samples:
    """A call set's samples that are not excluded, in the order of their lines' names."""

    call_set: CallSet
    rows: list[SampleRow]

    @classmethod
    def of(cls, call_set: CallSet, *, for_scoring: bool = False) -> "Samples":
        """`for_scoring` adds those that a filter keeps from training alone."""
        fields = ("germplasm__name", "pk", "germplasm", "markers", "source", "panel")
        scored_only = set(call_set.members.filter(standing=Standing.SCORED_ONLY).values_list("sample", flat=True))
        doubts = Member.objects.filter(call_set__in=call_set.lineage()).exclude(doubt="")
        doubted = set(doubts.values_list("sample", flat=True))
        rows = sorted(
            SampleRow(*row, trains=row[1] not in scored_only, doubted=row[1] in doubted)
            for row in call_set.samples(for_scoring=for_scoring).values_list(*fields)
        )
        if not rows:
            raise Refusal(f"The calls of {call_set} have no samples that are not excluded.")
        return cls(call_set, rows)

    def typed_first(self) -> "Samples":
        """Without the samples lifted from another panel, in lines that were typed on the set's own panel too."""
        panel = self.call_set.panel_id
        typed = {row.germplasm for row in self.rows if row.panel == panel}
        return replace(self, rows=[row for row in self.rows if row.panel == panel or row.germplasm not in typed])

    def with_hybrids(self, hybrids: str) -> "Samples":
        """Add the F1s that have no sample, each with the samples of both its parents."""
        of_line = defaultdict(list)
        for row in self.rows:
            of_line[row.germplasm].append(row)
        links = Parentage.objects.filter(
            germplasm__programme=self.call_set.panel.programme_id,
            germplasm__merged_into=None,
            germplasm__intermediate=False,
            cross_type__in=_HYBRID_TYPES.get(hybrids, []),
        )
        inferred = [
            row._replace(line_name=name, germplasm=line, role=role, pedigree_source=source)
            for name, line, female, male, source in links.values_list(
                "germplasm__name", "germplasm", "female", "male", "source"
            )
            if line not in of_line and female in of_line and male in of_line and female != male
            for role, parent in ((FEMALE, female), (MALE, male))
            for row in of_line[parent]
        ]
        return replace(self, rows=sorted([*self.rows, *inferred], key=lambda row: (row.line_name, row.id)))

    def of_lines(self, germplasm_ids: Iterable[int], trait_name: str) -> "Samples":
        """Those of these lines that may train a model."""
        wanted = set(germplasm_ids)
        barred = {row.germplasm for row in self.rows if row.role != OWN and not row.trains}
        rows = [row for row in self.rows if row.trains and row.germplasm in wanted and row.germplasm not in barred]
        if not rows:
            raise Refusal(
                f"None of the {len(wanted):,} lines with values for {trait_name} has a sample on the panel "
                f"{self.call_set.panel}. Are the names spelt alike in both files?"
            )
        return replace(self, rows=rows)

    @property
    def import_ids(self) -> set[int]:
        return {source for row in self.rows for source in (row.source, row.pedigree_source) if source}

    def snapshot(self) -> dict[str, Any]:
        lines = CodedLines.of([row.line_name for row in self.rows], [row.germplasm for row in self.rows])
        observed = self.call_set.is_observed
        return {
            "call_set": self.call_set.pk,
            "markers": max(row.markers for row in self.rows) if observed else len(panel_indexes(self.call_set)),
            "sample": np.array([row.id for row in self.rows]),
            "sample_line": lines.code,
            "sample_role": np.array([row.role for row in self.rows], dtype=np.int8),
            "germplasm": lines.germplasm,
            "line_name": lines.name,
        }


def call_set_in(snapshot: dict[str, Any]) -> CallSet:
    return CallSet.objects.get(pk=snapshot["call_set"].item())


def calls_in(snapshot: dict[str, Any], columns: Columns | None = None) -> LineCalls:
    """A row of calls for each of the snapshot's lines, at these columns or all."""
    return read_line_calls(
        snapshot["call_set"].item(),
        snapshot["sample"].tolist(),
        snapshot["sample_line"],
        snapshot["markers"].item() if columns is None else columns,
        snapshot["sample_role"].tolist(),
    )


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
