"""Fitting a batch's markers to a panel's: by name, and by allele letters where both sides have them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from core.database import copy_rows
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.text import counted, natural_key, some
from genomics.calls import read_calls
from genomics.formats.batch import MISSING, Batch, Calls, MarkerInfo
from genomics.models import Assembly, Marker, Panel

_SAMPLES_AT_ONCE = 64
_SAMPLES_COMPARED = 200
_LARGE_BATCH = 30
_CLEAR_OF_HALF = 0.25
_FEWEST_CLEAR_MARKERS = 20
_MOST_MIRRORED = 0.25


class _Stored(NamedTuple):
    name: str
    place: int
    chromosome: str
    position: int | None
    ref: str
    alt: str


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
    completed: list[_Stored]
    """Stored markers with the alleles or position that they lacked and the batch gives."""

    def arrange(self, batch: Batch) -> Calls:
        """The batch's calls in the panel's order, counting the panel's ALT."""
        calls = np.full((len(batch.samples), self.n_markers), MISSING, dtype=np.int8)
        for start in range(0, len(calls), _SAMPLES_AT_ONCE):
            part = np.array(batch.calls[start : start + _SAMPLES_AT_ONCE], order="C")
            np.subtract(2, part, out=part, where=self.swapped & (part >= 0))
            calls[start : start + _SAMPLES_AT_ONCE, self.places] = part
        return calls


def align(load: Load, panel: Panel, batch: Batch) -> Alignment:
    """New markers go after the stored ones, sorted, so that the order of a file's markers changes no result."""
    batch.markers = list(batch.markers)
    _check_names(load, batch.markers)
    stored = [
        _Stored(*row) for row in panel.markers.values_list("name", "index", "chromosome", "position", "ref", "alt")
    ]
    matches = _match(batch.markers, stored)
    new = sorted(
        (marker for marker in batch.markers if marker.name not in matches),
        key=lambda marker: (natural_key(marker.chromosome), marker.position or 0, natural_key(marker.name)),
    )
    if stored and not matches:
        load.problem(
            f"none of its markers is on the panel {panel}; load it as another panel, or check its marker names"
        )
    elif absent := len(stored) - len(matches):
        load.warnings.append(f"This file lacks {counted(absent, 'marker')} of the panel's {len(stored):,}.")
    if stored and new:
        load.warnings.append(f"Earlier samples have no calls at the new markers: {some(m.name for m in new)}.")

    place_of = {marker.name: place for place, marker in enumerate(new, start=len(stored))}
    place_of |= {name: known.place for name, known in matches.items()}
    places = np.array([place_of[marker.name] for marker in batch.markers])
    swapped, unverified = np.zeros((2, len(places)), dtype=bool)
    completed, moved = [], []
    for column, marker in enumerate(batch.markers):
        if not (known := matches.get(marker.name)):
            continue
        if not known.ref or not marker.ref:
            unverified[column] = True
        elif len(_alleles(marker, known)) > 2:
            cause = f"{marker.name} has alleles {_pair(marker)} here, but {_pair(known)} on the panel"
            load.problem(cause, marker.row, "REF")
        else:
            swapped[column] = marker.ref != known.ref
        if None not in (marker.position, known.position) and _site(marker) != _site(known):
            moved.append(marker.name)
        if (fuller := _complete(known, marker)) != known:
            completed.append(fuller)
    if swapped.any():
        load.notes.append(f"REF and ALT were swapped at {counted(int(swapped.sum()), 'marker')} to match the panel.")
    if moved:
        load.warnings.append(f"These markers lie elsewhere on the panel, whose positions are kept: {some(moved)}.")
    return Alignment(len(stored) + len(new), places, swapped, unverified, new, completed)


def _match(markers: list[MarkerInfo], stored: list[_Stored]) -> dict[str, _Stored]:
    """The stored marker for each of the batch's names that has one.

    A name made from position and alleles changes when REF and ALT trade places, so it is matched by those instead.
    """
    unmatched = {known.name: known for known in stored}
    matches = {marker.name: unmatched.pop(marker.name) for marker in markers if marker.name in unmatched}
    at_site = defaultdict(list)
    for known in unmatched.values():
        if known.position is not None:
            at_site[_site(known)].append(known)
    for marker in markers:
        if marker.name in matches:
            continue
        nearby = at_site.get(_site(marker), [])
        fitting = [
            known
            for known in nearby
            if (_is_unnamed(marker) or _is_unnamed(known)) and len(_alleles(marker, known)) <= 2
        ]
        if len(fitting) == 1:
            matches[marker.name] = fitting[0]
            nearby.remove(fitting[0])
    return matches


def _site(marker: MarkerInfo | _Stored) -> tuple[str, int | None]:
    return marker.chromosome, marker.position


def _pair(marker: MarkerInfo | _Stored) -> str:
    return f"{marker.ref}/{marker.alt or '.'}"


def _is_unnamed(marker: MarkerInfo | _Stored) -> bool:
    return marker.name.startswith(f"{marker.chromosome}:{marker.position}:")


def _alleles(marker: MarkerInfo, known: _Stored) -> set[str]:
    return {marker.ref, marker.alt, known.ref, known.alt} - {""}


def _complete(known: _Stored, marker: MarkerInfo) -> _Stored:
    """The first letters seen for a marker are kept, so that later batches are joined by them."""
    if not known.ref:
        known = known._replace(ref=marker.ref, alt=marker.alt)
    elif not known.alt:
        known = known._replace(alt=min(_alleles(marker, known) - {known.ref}, default=""))
    if known.position is None and marker.position is not None:
        known = known._replace(chromosome=marker.chromosome, position=marker.position)
    return known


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
    samples = list(panel.samples.filter(excluded=False).order_by("pk").values_list("pk", flat=True))
    # Taken at even steps, since the first samples may all be one family.
    stored = read_calls(panel.observed_calls().pk, samples[:: _step(len(samples))], alignment.n_markers)
    before = _frequency(stored[:, places]) - 0.5
    now = _frequency(calls[:: _step(len(calls)), places]) - 0.5
    clear = (np.abs(before) > _CLEAR_OF_HALF) & (np.abs(now) > _CLEAR_OF_HALF)
    mirrored = int((before * now < 0)[clear].sum())
    # One line, or one family, can carry rare alleles at many markers; a large batch cannot.
    large = min(len(samples), len(calls)) >= _LARGE_BATCH
    limit = _MOST_MIRRORED if large else 2 * _MOST_MIRRORED
    if clear.sum() >= _FEWEST_CLEAR_MARKERS and mirrored > limit * clear.sum():
        load.problem(
            f"at {mirrored:,} of {clear.sum():,} markers with a clear major allele, this file's is the panel's minor "
            "one, so it seems to count other alleles; recode it, or if it is right add --same-alleles"
        )
    else:
        load.notes.append("Without allele letters on both sides, the file is taken to count the panel's alleles.")
        if mirrored and large:
            load.warnings.append(
                f"At {counted(mirrored, 'marker')} this file's major allele is the panel's minor one. "
                "Unless its lines are of another population, it counts the other allele there."
            )


def _step(n_samples: int) -> int:
    return n_samples // _SAMPLES_COMPARED + 1


def _frequency(calls: Calls) -> NDArray[np.float64]:
    """The ALT frequency; a half where nothing is called."""
    called = (calls >= 0).sum(axis=0)
    return np.where(called > 0, np.maximum(calls, 0).sum(axis=0) / np.maximum(2 * called, 1), 0.5)


def store_markers(load: Load, panel: Panel, alignment: Alignment, assembly_name: str) -> None:
    assembly_id = None
    if any(m.position is not None for m in alignment.new) or any(m.position is not None for m in alignment.completed):
        assembly_id = Assembly.objects.get_or_create(programme=load.programme, name=assembly_name[:NAME_LENGTH])[0].pk
    first = alignment.n_markers - len(alignment.new)
    copy_rows(
        Marker,
        ("source_id", "panel_id", "index", "assembly_id", "name", "chromosome", "position", "ref", "alt"),
        (
            (load.record.pk, panel.pk, index, assembly_id, m.name, m.chromosome, m.position, m.ref, m.alt)
            for index, m in enumerate(alignment.new, start=first)
        ),
    )
    if alignment.completed:
        _update_markers(panel, alignment.completed, assembly_id)
    load.added["markers"] += len(alignment.new)
    load.changed["markers"] += len(alignment.completed)
    load.unchanged["markers"] += len(alignment.places) - len(alignment.new) - len(alignment.completed)


def _update_markers(panel: Panel, markers: list[_Stored], assembly_id: int | None) -> None:
    """In one statement: a panel's first VCF may complete every marker, and `bulk_update` would take minutes."""
    _, *columns = map(list, zip(*markers, strict=True))
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            UPDATE {Marker._meta.db_table} AS marker
            SET chromosome = given.chromosome, position = given.position, ref = given.ref, alt = given.alt,
                assembly_id = CASE WHEN marker.position IS NULL THEN %s ELSE marker.assembly_id END
            FROM unnest(%s::int[], %s::text[], %s::bigint[], %s::text[], %s::text[])
                AS given (index, chromosome, position, ref, alt)
            WHERE marker.panel_id = %s AND marker.index = given.index
            """,
            [assembly_id, *columns, panel.pk],
        )
