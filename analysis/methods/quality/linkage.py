"""Linkage disequilibrium between markers: r2, its decay with distance, and pruning.

Markers come in genome order. `chromosome` holds a code for each, which never falls, and `position` its base pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.methods.common import Dosages, Flags, Floats, Ints, Progress, no_progress
from analysis.methods.prediction.markers import blocks
from analysis.methods.quality.kernels import Planes, fill_r2, planes_of, prune_windows
from analysis.methods.quality.statistics import MarkerStatistics, share

Codes = NDArray[np.integer]

PRUNING_CELLS = 2**24
_BINS_PER_DECADE = 4
_FEWEST_PAIRS = 10


def marker_planes(calls: Dosages) -> Planes:
    return np.concatenate([planes_of(calls[:, part].T) for part in blocks(calls.shape[1], len(calls))])


def r2_of_pairs(calls: Dosages, first: Ints, second: Ints) -> Floats:
    """The squared correlation of dosages over the lines called at both markers; NaN if either is constant there."""
    r2 = np.empty(len(first))
    if len(r2):
        fill_r2(marker_planes(calls), np.array(first, dtype=np.int64), np.array(second, dtype=np.int64), r2)
    return r2


def _chromosome_ends(chromosome: Codes) -> Ints:
    return np.searchsorted(chromosome, chromosome, side="right")


def ends_within(chromosome: Codes, position: Ints, kb: float) -> Ints:
    """For each marker, the place after the last one of its chromosome that is at most `kb` further on."""
    ends = np.empty(len(position), dtype=np.int64)
    start = 0
    for end in np.unique(_chromosome_ends(chromosome)).tolist():
        own = position[start:end]
        ends[start:end] = start + np.searchsorted(own, own + np.round(1000.0 * kb), side="right")
        start = end
    return ends


def partners(ends: Ints) -> Ints:
    """How many markers follow each one before its end."""
    return ends - np.arange(len(ends)) - 1


def pairs_before(ends: Ints) -> tuple[Ints, Ints]:
    """Each marker, paired with every later one before its end."""
    counts = partners(ends)
    first = np.repeat(np.arange(len(ends)), counts)
    return first, np.arange(len(first)) + np.repeat(ends - np.cumsum(counts), counts)


def decay(calls: Dosages, chromosome: Codes, position: Ints) -> dict[str, np.ndarray]:
    """Mean r2 by distance, from each marker's 1st, 2nd, 3rd, 4th, 6th, 8th, 11th... neighbour."""
    ends = _chromosome_ends(chromosome)
    lags = np.unique(np.round(np.sqrt(2) ** np.arange(2 * len(ends).bit_length() + 1)).astype(np.int64))
    first, lag = np.nonzero(lags <= partners(ends)[:, None])
    second = first + lags[lag]
    r2, distance = r2_of_pairs(calls, first, second), position[second] - position[first]
    usable = np.isfinite(r2) & (distance > 0)
    r2, distance = r2[usable], distance[usable]
    bins = np.floor(_BINS_PER_DECADE * np.log10(distance)).astype(np.int64)
    pairs = np.bincount(bins)
    shown = pairs >= _FEWEST_PAIRS
    means = {name: share(np.bincount(bins, values), pairs) for name, values in (("distance", distance), ("r2", r2))}
    return {"pairs": pairs[shown]} | {name: values[shown] for name, values in means.items()}


@dataclass(frozen=True)
class Windows:
    """Stretches of markers, each within one chromosome. Neither their starts nor their ends ever fall."""

    starts: Ints
    ends: Ints

    @classmethod
    def of_length(cls, chromosome: Codes, position: Ints, kb: float) -> "Windows":
        return cls(np.arange(len(position)), ends_within(chromosome, position, kb))

    @classmethod
    def of_count(cls, chromosome: Codes, markers: int, step: int) -> "Windows":
        starts = np.flatnonzero((np.arange(len(chromosome)) - np.searchsorted(chromosome, chromosome)) % step == 0)
        return cls(starts, np.minimum(starts + markers, _chromosome_ends(chromosome)[starts]))


def prune(
    read: Callable[[slice], Dosages], lines: int, windows: Windows, max_r2: float, progress: Progress = no_progress
) -> Flags:
    """The markers to keep so that no two in a window exceed `max_r2`, by the rule of PLINK 1.9.

    `read` gives the lines' calls at a stretch of the markers, so that only a few windows are in memory at a time.
    """
    n_markers = int(windows.ends.max(initial=0))
    kept, cleared = np.ones(n_markers, dtype=bool), np.zeros(n_markers, dtype=np.int64)
    widens = np.diff(windows.ends, prepend=0) > 0  # any other window lies within the one before it
    starts, ends = windows.starts[widens], windows.ends[widens]
    for part in blocks(n_markers, lines, PRUNING_CELLS):
        own = slice(*np.searchsorted(starts, [part.start, part.stop]))
        if own.start < own.stop:
            first = starts[own.start]
            stretch = slice(first, ends[own.stop - 1])
            calls = read(stretch)
            planes, maf = marker_planes(calls), MarkerStatistics.of(calls).maf
            prune_windows(
                planes, maf, starts[own] - first, ends[own] - first, float(max_r2), kept[stretch], cleared[stretch]
            )
        progress(part.stop, n_markers)
    return kept
