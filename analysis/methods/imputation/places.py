"""Where markers lie, and the stretches of whole chromosomes in which the genome is worked through."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from analysis.methods.common import Floats, Ints

STRETCH_MARKERS = 20_000


@dataclass(frozen=True, eq=False)
class Stretch:
    """Whole chromosomes, or the markers that have no place. Its arrays are in map order."""

    columns: Ints
    chromosome: Ints  # -1 for a marker without a place
    place: Floats

    def __len__(self) -> int:
        return len(self.columns)

    def part(self, markers: Ints | slice) -> "Stretch":
        return Stretch(self.columns[markers], self.chromosome[markers], self.place[markers])

    @cached_property
    def starts(self) -> Ints:
        """The first marker of each chromosome."""
        return np.flatnonzero(np.r_[True, np.diff(self.chromosome) != 0])

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self))

    def on_chromosome_with(self, flags: np.ndarray) -> np.ndarray:
        """Whether each marker is on a chromosome where any marker is flagged."""
        return np.repeat(np.logical_or.reduceat(flags, self.starts), self.sizes)


def map_places(chromosome: Ints, position: Floats, centimorgans: Floats) -> tuple[Floats, str]:
    """Each marker's place and their unit: cM if any chromosome has a genetic map, or else Mb. NaN is unknown.

    A marker with base pairs alone is interpolated between its mapped neighbours; beyond them, and on a chromosome
    without any, it is placed by the genome's mean cM per base pair.
    """
    position, centimorgans = (np.where(chromosome < 0, np.nan, values) for values in (position, centimorgans))
    groups, spans = _by_chromosome(chromosome), []
    for rows in groups:
        mapped = rows[np.isfinite(centimorgans[rows])]
        if len(np.unique(centimorgans[mapped])) < 2:  # one value, often a placeholder, measures nothing
            centimorgans[mapped] = np.nan
        elif len(both := mapped[np.isfinite(position[mapped])]):
            spans.append((np.ptp(centimorgans[both]), np.ptp(position[both])))
    genetic, physical = np.sum(spans, axis=0) if spans else (0, 0)
    if not (genetic and physical):  # the two maps cannot be joined, so the fuller one serves
        fuller = np.isfinite(centimorgans).sum() > np.isfinite(position).sum()
        return (centimorgans, "cM") if fuller else (position / 1e6, "Mb")
    for rows in groups:
        centimorgans[rows] = _completed(position[rows], centimorgans[rows], genetic / physical)
    return centimorgans, "cM"


def _completed(position: Floats, centimorgans: Floats, rate: float) -> Floats:
    """One chromosome's genetic map, which may run against the assembly or disagree with it here and there."""
    anchors = np.flatnonzero(np.isfinite(position + centimorgans))
    if not len(anchors):
        return centimorgans if np.isfinite(centimorgans).sum() > np.isfinite(position).sum() else rate * position
    anchors = anchors[np.argsort(position[anchors], kind="stable")]
    known, mapped = position[anchors], centimorgans[anchors]
    rising = (known - known.mean()) @ mapped >= 0
    between = np.interp(position, known, isotonic_regression(mapped, increasing=rising).x)
    beyond = (position - position.clip(known[0], known[-1])) * (rate if rising else -rate)
    return np.where(np.isnan(centimorgans), between + beyond, centimorgans)


def stretches(chromosome: Ints, place: Floats) -> list[Stretch]:
    """Every column once. Short chromosomes share a stretch, so that thousands of scaffolds cost no more than one."""
    chromosome = np.where(np.isnan(place), -1, chromosome)
    groups: list[list[Ints]] = []
    size = STRETCH_MARKERS
    for rows in _by_chromosome(chromosome):
        if size + len(rows) > STRETCH_MARKERS:
            groups.append([])
            size = 0
        groups[-1].append(rows[np.argsort(place[rows], kind="stable")])
        size += len(rows) if chromosome[rows[0]] >= 0 else STRETCH_MARKERS
    return [Stretch(rows, chromosome[rows], np.nan_to_num(place[rows])) for rows in map(np.concatenate, groups)]


def _by_chromosome(chromosome: Ints) -> list[Ints]:
    order = np.argsort(chromosome, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(chromosome[order])) + 1)
