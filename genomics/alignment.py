"""Fitting a batch's markers to a panel's: by name, and by allele letters where both sides have them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.database import copy_rows
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.text import counted, natural_key, some
from genomics.calls import read_calls
from genomics.formats.batch import MISSING, Batch, Calls, MarkerInfo
from genomics.models import Assembly, Marker, Panel

_SAMPLES_COMPARED = 200
_CLEAR_OF_HALF = 0.25
_FEWEST_CLEAR_MARKERS = 20
_MOST_MIRRORED = 0.25


@dataclass
class Alignment:
    n_markers: int
    """The panel's size once the batch's new markers have joined it."""
    places: NDArray[np.int64]
    """The panel index of each of the batch's markers."""
    swapped: NDArray[np.bool_]
    """Where the batch counts the panel's REF."""
    unverified: NDArray[np.bool_]
    """Where the panel has the marker, but one side names no alleles."""
    new: list[MarkerInfo]
    completed: dict[int, str]
    """The ALT of stored markers that had none, by index."""

    def arrange(self, batch: Batch) -> Calls:
        """The batch's calls in the panel's order, counting the panel's ALT."""
        calls = np.full((len(batch.samples), self.n_markers), MISSING, dtype=np.int8)
        for start in range(0, len(calls), 64):
            part = np.array(batch.calls[start : start + 64], order="C")
            np.subtract(2, part, out=part, where=self.swapped & (part >= 0))
            calls[start : start + 64, self.places] = part
        return calls


def align(load: Load, panel: Panel, batch: Batch) -> Alignment:
    """New markers go after the stored ones, sorted, so that the order of a file's markers changes no result."""
    _check_names(load, batch.markers)
    stored = {name: rest for name, *rest in panel.markers.values_list("name", "index", "ref", "alt")}
    new = sorted(
        (marker for marker in batch.markers if marker.name not in stored),
        key=lambda marker: (natural_key(marker.chromosome), marker.position or 0, natural_key(marker.name)),
    )
    if stored and len(new) == len(batch.markers):
        load.problem(
            f"none of its markers is on the panel {panel}; load it as another panel, or check its marker names"
        )
    elif stored and (absent := len(stored) - (len(batch.markers) - len(new))):
        load.warnings.append(
            f"{counted(absent, 'marker')} of the panel are not in this file, so have no calls from it."
        )
    if stored and new:
        load.warnings.append(f"Earlier samples have no calls at the new markers: {some(m.name for m in new)}.")

    new_places = {marker.name: len(stored) + place for place, marker in enumerate(new)}
    places = np.array([stored[m.name][0] if m.name in stored else new_places[m.name] for m in batch.markers])
    swapped, unverified = np.zeros((2, len(places)), dtype=bool)
    completed = {}
    for column, marker in enumerate(batch.markers):
        if marker.name not in stored:
            continue
        index, ref, alt = stored[marker.name]
        others = {marker.ref, marker.alt} - {ref, ""}
        if not ref or not marker.ref:
            unverified[column] = True
        elif len(others | {alt} - {""}) > 1:
            cause = (
                f"{marker.name} has alleles {marker.ref}/{marker.alt or '.'} here, but {ref}/{alt or '.'} on the panel"
            )
            load.problem(cause, marker.row, "REF")
        else:
            swapped[column] = marker.ref != ref
            if others and not alt:
                completed[index] = others.pop()
    if swapped.any():
        load.notes.append(f"REF and ALT were swapped at {counted(int(swapped.sum()), 'marker')} to match the panel.")
    return Alignment(len(stored) + len(new), places, swapped, unverified, new, completed)


def _check_names(load: Load, markers: list[MarkerInfo]) -> None:
    first: dict[str, MarkerInfo] = {}
    for marker in markers:
        earlier = first.setdefault(marker.name, marker)
        if earlier is not marker:
            where = "this row" if earlier.row == marker.row else f"row {earlier.row}"
            load.problem(f"the marker name {marker.name} is already used in {where}", marker.row)
        elif max(len(marker.name), len(marker.chromosome)) > NAME_LENGTH:
            load.problem(f"the name of a marker or chromosome may have {NAME_LENGTH} characters", marker.row)


def refuse_other_allele(load: Load, panel: Panel, alignment: Alignment, calls: Calls) -> None:
    """Without allele letters, only the frequencies can show that a batch counts other alleles than its panel does."""
    if not alignment.unverified.any():
        return
    places = alignment.places[alignment.unverified]
    samples = list(panel.samples.filter(excluded=False).order_by("pk").values_list("pk", flat=True)[:_SAMPLES_COMPARED])
    before = _frequency(read_calls(panel.observed_calls().pk, samples, alignment.n_markers)[:, places]) - 0.5
    now = _frequency(calls[:, places]) - 0.5
    clear = (np.abs(before) > _CLEAR_OF_HALF) & (np.abs(now) > _CLEAR_OF_HALF)
    mirrored = int((before * now < 0)[clear].sum())
    # One line, or one family, can carry rare alleles at many markers; a large batch cannot.
    limit = _MOST_MIRRORED if min(len(samples), len(calls)) >= 30 else 2 * _MOST_MIRRORED
    if clear.sum() >= _FEWEST_CLEAR_MARKERS and mirrored > limit * clear.sum():
        load.problem(
            f"at {mirrored:,} of {clear.sum():,} markers with a clear major allele, this file's is the panel's minor "
            "one, so it seems to count other alleles; recode it, or if it is right add --same-alleles"
        )
    else:
        load.notes.append("Without allele letters on both sides, the file is taken to count the panel's alleles.")


def _frequency(calls: Calls) -> NDArray[np.float64]:
    """The ALT frequency; a half where nothing is called."""
    called = (calls >= 0).sum(axis=0)
    return np.where(called > 0, np.maximum(calls, 0).sum(axis=0) / np.maximum(2 * called, 1), 0.5)


def store_markers(load: Load, panel: Panel, alignment: Alignment, assembly_name: str) -> None:
    assembly_id = None
    if any(marker.position is not None for marker in alignment.new):
        assembly_id = Assembly.objects.get_or_create(programme=load.programme, name=assembly_name[:NAME_LENGTH])[0].pk
    first = alignment.n_markers - len(alignment.new)
    copy_rows(
        Marker,
        ("source_id", "panel_id", "index", "assembly_id", "name", "chromosome", "position", "ref", "alt"),
        (
            (load.record.pk, panel.pk, index, assembly_id, *marker[:5])
            for index, marker in enumerate(alignment.new, start=first)
        ),
    )
    for index, alt in alignment.completed.items():
        panel.markers.filter(index=index).update(alt=alt)
    load.added["markers"] += len(alignment.new)
    load.changed["markers"] += len(alignment.completed)
    load.unchanged["markers"] += len(alignment.places) - len(alignment.new) - len(alignment.completed)
