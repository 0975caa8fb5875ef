"""Several files as one batch: a file for each sample, or one for each chromosome."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.errors import BadFile, Problem
from core.text import some
from genomics.formats.batch import MISSING, NO_DOSAGE, Batch, Markers
from genomics.formats.naming import repeated_names
from genomics.formats.packing import UNPHASED
from genomics.merging.alleles import SWAP, Recoding, completed
from genomics.merging.matching import NEW, match
from genomics.merging.strands import SAME, CannotMerge, orient


@dataclass(frozen=True)
class _Part:
    first_row: int
    batch: Batch
    places: NDArray[np.int64]
    recoding: Recoding


@dataclass(frozen=True)
class _Plane:
    """One of the joined batch's matrices, put together when it is read."""

    whole: Batch
    parts: list[_Part]
    field: str
    absent: Any

    def __getitem__(self, samples: slice) -> NDArray[Any]:
        first, last, _ = samples.indices(len(self.whole.samples))
        rows = np.full((last - first, len(self.whole.markers)), self.absent)
        for part in self.parts:
            start, end = max(first, part.first_row), min(last, part.first_row + len(part.batch.samples))
            if start < end:
                typed = part.recoding.apply(part.batch.typed(slice(start - part.first_row, end - part.first_row)))
                if (values := getattr(typed, self.field)) is not None:
                    rows[start - first : end - first, part.places] = values
        return rows


def join(files: Iterable[tuple[str, Batch]]) -> Batch:
    """Files that name the same samples and share no marker are parts of those samples. Others add samples."""
    whole, parts = Batch([], Markers(), np.empty((0, 0), np.int8)), list[_Part]()
    rows_of: dict[tuple[str, ...], tuple[int, NDArray[np.int64]]] = {}
    shared = np.empty(0, np.int64)
    for name, batch in files:
        if problems := repeated_names(batch.markers):
            raise BadFile(name, problems)
        try:
            places, recoding = _merge_markers(whole, batch)
        except CannotMerge as cause:
            raise BadFile(name, [Problem(f"does not fit the files before it: {cause}")]) from cause
        shared = shared if np.array_equal(shared, places) else places  # one array serves thousands of like files
        key = tuple(sample.name for sample in batch.samples)
        if key in rows_of and not np.isin(places, rows_of[key][1]).any():
            rows_of[key] = rows_of[key][0], np.concatenate([rows_of[key][1], places])
        else:
            rows_of[key] = len(whole.samples), shared
            whole.samples += batch.samples
        batch.markers = Markers()
        parts.append(_Part(rows_of[key][0], batch, shared, recoding))
        whole.assembly, whole.coding = whole.assembly or batch.assembly, whole.coding or batch.coding
        if batch.assembly not in ("", whole.assembly):
            raise BadFile(name, [Problem(f"is on the assembly {batch.assembly}, and others are on {whole.assembly}")])
        whole.notes += [note for note in batch.notes if note not in whole.notes]
        whole.warnings += [warning for warning in batch.warnings if warning not in whole.warnings]
        for cause_of_loss, calls in batch.losses.items():
            whole.losses[cause_of_loss].update(calls)
    if partial := [key[0] for key, (_, places) in rows_of.items() if len(places) < len(whole.markers)]:
        whole.warnings.append(
            f"The files of {some(partial)} lack markers that others have. Those calls are missing, not REF."
        )
    whole.calls = _Plane(whole, parts, "calls", np.int8(MISSING))
    if any(part.batch.dosages is not None for part in parts):
        whole.dosages = _Plane(whole, parts, "dosages", np.uint8(NO_DOSAGE))
    if any(part.batch.phase is not None for part in parts):
        whole.phase = _Plane(whole, parts, "phase", np.uint8(UNPHASED))
    return whole


def _merge_markers(whole: Batch, batch: Batch) -> tuple[NDArray[np.int64], Recoding]:
    given, known = batch.markers, whole.markers
    places = match(given, known)
    if (places != NEW).any() and not (any(given.ref) and any(known.ref)):
        raise CannotMerge("without allele letters, they must be loaded one at a time to be compared")
    if (given.name, given.ref, given.alt) == (known.name, known.ref, known.alt):
        return places, Recoding(np.zeros(0, np.int8))
    turned = orient(given, known, places, None)
    if turned.strand != SAME:
        raise CannotMerge("it is on another strand, so they must be loaded one at a time")
    for column in np.flatnonzero((places != NEW) & (turned.codes <= SWAP) & ~turned.flipped).tolist():
        place = places[column]
        known.ref[place], known.alt[place] = completed(known.alleles(place), given.alleles(column))
    for column in np.flatnonzero(places == NEW).tolist():
        places[column] = len(known)
        known.append(given[column])
    recoding = Recoding(turned.codes)
    if recoding.loses_calls:
        for column, cause, count in recoding.losses(batch.calls[:]):
            batch.losses[cause][given.name[column]] += count
    return places, recoding
