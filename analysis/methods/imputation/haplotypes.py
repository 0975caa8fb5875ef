"""Between calls and haplotypes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from analysis.methods.common import Dosages

Haplotypes = NDArray[np.int8]
"""2 x markers for a sample, or samples x 2 x markers: 1 is ALT, 0 is REF and -1 is unknown."""


def calls_of(haplotypes: Haplotypes) -> Dosages:
    return np.maximum(haplotypes[..., 0, :] + haplotypes[..., 1, :], -1)


def homozygous_allele(calls: Dosages) -> NDArray[np.int8]:
    """All that calls say of a haplotype by themselves. It is unknown at a heterozygote."""
    return calls >> 1 | -(calls & 1)


def phased(calls: Dosages, alt_first: NDArray[np.bool_]) -> Haplotypes:
    first = calls >> 1 | (calls == 1) & alt_first
    return np.stack([first, calls - first * (calls >= 0)], axis=-2)


def genotype_counts(samples: Iterable[Dosages], markers: int) -> NDArray[np.int32]:
    """3 x markers: how many samples have 0, 1 and 2 copies of ALT."""
    counts = np.zeros((3, markers), np.int32)
    for calls in samples:
        counts += calls == np.arange(3, dtype=np.int8)[:, None]
    return counts


def alt_frequency(counts: NDArray[np.int32]) -> NDArray[np.float64]:
    """NaN where no sample has a call."""
    with np.errstate(invalid="ignore"):
        return (counts[1] / 2 + counts[2]) / counts.sum(axis=0)
