"""Where markers lie, and the stretches of whole chromosomes in which the genome is worked through."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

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
    groups = [rows for rows in _by_chromosome(chromosome) if chromosome[rows[0]] >= 0]
    anchors = [rows[np.isfinite(position[rows] + centimorgans[rows])] for rows in groups]
    spans = [(np.ptp(centimorgans[rows]), np.ptp(position[rows])) for rows in anchors if len(rows)]
    genetic, physical = np.sum(spans, axis=0) if spans else (0, 0)
    on_chromosome = np.where(chromosome >= 0, 1.0, np.nan)
    if not (genetic and physical):  # the two maps cannot be joined, so the fuller one serves
        if len(np.unique(centimorgans[np.isfinite(centimorgans)])) > 1 and (
            np.isfinite(centimorgans).sum() > np.isfinite(position).sum()
        ):
            return centimorgans * on_chromosome, "cM"
        return position * on_chromosome / 1e6, "Mb"
    rate, place = genetic / physical, centimorgans * on_chromosome
    for rows, known in zip(groups, anchors, strict=True):
        lacking = rows[np.isnan(centimorgans[rows])]
        if len(known):
            known = known[np.argsort(position[known], kind="stable")]
            beyond = position[lacking] - np.clip(position[lacking], position[known[0]], position[known[-1]])
            place[lacking] = np.interp(position[lacking], position[known], centimorgans[known]) + rate * beyond
        elif 2 * len(lacking) >= len(rows):
            place[rows] = rate * position[rows]
    return place, "cM"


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
