"""How well hidden calls were recovered."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.methods.common import Dosages, Floats, Ints
from analysis.methods.imputation.copying import Imputed
from analysis.methods.imputation.haplotypes import alt_frequency, genotype_counts

MAF_EDGES = (0.05, 0.1, 0.2, 0.3)
MATERIALS = ("inbred", "heterozygous")
SUMS = 8


class Accuracy(NamedTuple):
    calls: int
    concordance: float | None
    baseline: float | None
    """The concordance of always guessing the marker's commonest genotype."""
    dosage_r2: float | None
    """Of deviations from the marker's mean, so that knowing allele frequencies earns nothing."""

    @classmethod
    def of(cls, sums: Floats) -> "Accuracy":
        """From any part of a tally."""
        n, agreeing, commonest, x, y, xx, yy, xy = sums.reshape(-1, SUMS).sum(axis=0).tolist()
        if not n:
            return cls(0, None, None, None)
        spread = (xx - x * x / n) * (yy - y * y / n)
        return cls(
            int(n), agreeing / n, commonest / n, min(1.0, (xy - x * y / n) ** 2 / spread) if spread > 0 else None
        )


@dataclass(frozen=True, eq=False)
class Scorer:
    """What scoring needs to know of a stretch's markers."""

    chromosome: Ints
    frequency: Floats
    maf_bin: Ints
    commonest: Ints

    @classmethod
    def of(cls, calls: Dosages, chromosome: Ints) -> "Scorer":
        counts = genotype_counts(calls, len(chromosome))
        frequency = alt_frequency(counts)
        maf_bin = np.searchsorted(MAF_EDGES, np.minimum(frequency, 1 - frequency).round(9), side="right")
        return cls(chromosome, frequency, maf_bin, counts.argmax(axis=0))

    def add(self, tally: Floats, imputed: Imputed, truth: Dosages, hidden: Ints) -> None:
        """`tally` is chromosomes x MAF bins x sums. Monomorphic markers would flatter, and are left out."""
        frequency = self.frequency[hidden]
        at = hidden[imputed.filled[hidden] & (truth[hidden] >= 0) & (frequency > 0) & (frequency < 1)]
        true, mean = truth[at], 2 * self.frequency[at]
        x, y = true - mean, imputed.dosages[at] - mean
        values = (None, imputed.calls[at] == true, self.commonest[at] == true, x, y, x * x, y * y, x * y)
        group = self.chromosome[at] * tally.shape[1] + self.maf_bin[at]
        for sums, weights in zip(tally.reshape(-1, SUMS).T, values, strict=True):
            sums += np.bincount(group, weights, len(sums))


def empty_tally(chromosomes: int) -> Floats:
    """Materials x chromosomes x MAF bins x sums."""
    return np.zeros((len(MATERIALS), chromosomes, len(MAF_EDGES) + 1, SUMS))
