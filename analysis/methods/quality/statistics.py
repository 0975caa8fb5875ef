"""Statistics of markers and of samples. All follow from counts, which can be gathered a piece at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analysis.methods.common import Dosages, Flags, Floats, Ints
from analysis.methods.prediction.markers import blocks, count_genotypes

COMMON = 0.05
"""The MAF from which a marker says much about linkage or identity."""


def share(part: Any, whole: Any) -> Floats:
    """`part / whole`, and NaN where the whole is nothing."""
    return np.divide(part, whole, out=np.full(np.broadcast(part, whole).shape, np.nan), where=np.asarray(whole) > 0)


@dataclass(frozen=True)
class MarkerStatistics:
    """Each is NaN for a marker without a call, except the call rate."""

    counts: Ints
    """How many lines have 0, 1 and 2 copies of ALT, as 3 x markers."""
    lines: int

    @classmethod
    def of(cls, calls: Dosages, lines: Flags | None = None) -> "MarkerStatistics":
        return cls(count_genotypes(calls, lines), len(calls) if lines is None else int(lines.sum()))

    @cached_property
    def n_called(self) -> Ints:
        return self.counts.sum(axis=0)

    @property
    def call_rate(self) -> Floats:
        return share(self.n_called, self.lines)

    @property
    def alt_frequency(self) -> Floats:
        return share(self.counts[1] + 2 * self.counts[2], 2 * self.n_called)

    @cached_property
    def maf(self) -> Floats:
        """One division of integers, so that a marker exactly at a limit is on it, whichever allele is ALT."""
        return share(self.counts[1] + 2 * np.minimum(self.counts[0], self.counts[2]), 2 * self.n_called)

    @property
    def ho(self) -> Floats:
        return share(self.counts[1], self.n_called)

    @cached_property
    def he(self) -> Floats:
        """Nei's gene diversity."""
        none, one, two = self.counts
        return share((one + 2 * none) * (one + 2 * two), 2 * self.n_called**2)

    @property
    def he_unbiased(self) -> Floats:
        return self.he * share(2 * self.n_called, 2 * self.n_called - 1)

    @property
    def pic(self) -> Floats:
        """Botstein's polymorphism information content."""
        return self.he - self.he**2 / 2

    @property
    def varies(self) -> Flags:
        return np.count_nonzero(self.counts, axis=0) > 1


class MarkerMeans:
    """The means of some lines' marker statistics, over the markers where each is defined."""

    NAMES = ("call_rate", "maf", "ho", "he", "he_unbiased", "pic")

    def __init__(self) -> None:
        self.sums, self.markers, self.polymorphic = np.zeros(len(self.NAMES)), np.zeros(len(self.NAMES)), 0

    def add(self, markers: MarkerStatistics) -> None:
        values = np.stack([getattr(markers, name) for name in self.NAMES])
        self.sums += np.nansum(values, axis=1)
        self.markers += np.isfinite(values).sum(axis=1)
        self.polymorphic += int(np.count_nonzero(markers.maf > 0))

    def figures(self) -> dict[str, float]:
        means = dict(zip(self.NAMES, share(self.sums, self.markers).tolist(), strict=True))
        inbreeding = 1 - share(means["ho"], means["he_unbiased"]).item()
        return {"polymorphic": self.polymorphic, **means, "inbreeding": inbreeding}


@dataclass
class SampleStatistics:
    markers: int
    n_called: Ints
    n_heterozygous: Ints
    expected_heterozygous: Floats
    """The sum of gene diversity over the markers at which the sample is called."""

    @classmethod
    def empty(cls, samples: int) -> "SampleStatistics":
        return cls(0, np.zeros(samples, dtype=np.int64), np.zeros(samples, dtype=np.int64), np.zeros(samples))

    def add(self, calls: Dosages, gene_diversity: Floats | None = None) -> None:
        """Count further markers. Their gene diversity is needed only for the inbreeding."""
        self.markers += calls.shape[1]
        weight = None if gene_diversity is None else np.nan_to_num(gene_diversity)
        for rows in blocks(*calls.shape):
            called = calls[rows] >= 0
            self.n_called[rows] += called.sum(axis=1, dtype=np.int32)
            self.n_heterozygous[rows] += (calls[rows] == 1).sum(axis=1, dtype=np.int32)
            if weight is not None:
                self.expected_heterozygous[rows] += (called * weight).sum(axis=1)

    @property
    def call_rate(self) -> Floats:
        return share(self.n_called, self.markers)

    @property
    def heterozygosity(self) -> Floats:
        return share(self.n_heterozygous, self.n_called)

    @property
    def inbreeding(self) -> Floats:
        return 1 - share(self.n_heterozygous, self.expected_heterozygous)


def evenly(places: Ints, most: int, run: int = 1) -> Ints:
    """At most `most` of the places, in evenly spread runs of `run` neighbours."""
    if len(places) <= most:
        return places
    starts = np.arange(most // run) * len(places) // (most // run)
    return places[(starts[:, None] + np.arange(run)).ravel()]
