"""Phasing and imputing a sample by copying from a fixed set of haplotypes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.methods.common import Dosages, Flags, available_cores, map_on_cores
from analysis.methods.imputation.haplotypes import (
    Haplotypes,
    alt_frequency,
    calls_of,
    genotype_counts,
    homozygous_allele,
    phased,
)
from analysis.methods.imputation.layout import Gaps, Tuning, as_words, donors_at
from analysis.methods.imputation.nearest import BARRED, choose_donors
from analysis.methods.imputation.places import Stretch
from analysis.methods.imputation.sweep import WORD, Chain, Work, sweep

SLOTS = 32
"""Donors considered at a time for each of a sample's two haplotypes."""
PASSES = 3
"""For a sample that is phased from nothing: the first pass phases, and the others choose donors again and mend it."""
HASTE = 1.5
"""Each pass moves a sample's own switch rate by EM's step raised to this power, since there are so few passes."""
SURE = 0.95
"""A filled allele is handed on to other samples only if it is this probable."""

_CALLS_AT_ONCE = 1 << 21
_NOWHERE = np.empty((2, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Imputed:
    """One sample over a stretch. A call that is neither observed nor filled stays unknown."""

    haplotypes: Haplotypes
    chances: np.ndarray
    """2 x markers: each haplotype's chance of ALT, given the sample's calls at all other markers."""
    filled: Flags
    checked: Flags
    """The observed calls for which there is such a prediction."""

    @cached_property
    def calls(self) -> Dosages:
        return calls_of(self.haplotypes)

    @cached_property
    def dosages(self) -> np.ndarray:
        return np.where(self.filled, self.chances[0] + self.chances[1], self.calls)

    def sure_haplotypes(self) -> Haplotypes:
        return np.where(self.filled & (np.abs(self.chances - 0.5) < SURE - 0.5), -1, self.haplotypes)

    def misfit(self) -> tuple[int, int]:
        """How many observed alleles differ from what the other markers predict, and how many were checked."""
        differences = np.abs(calls_of((self.chances > 0.5).view(np.int8)) - self.calls) * self.checked
        return int(differences.sum()), 2 * int(np.count_nonzero(self.checked))


class Copier:
    """A reference, ready for samples that are typed at some of its markers. It keeps no hold on `reference`."""

    def __init__(
        self, reference: Haplotypes, stretch: Stretch, typed: Flags, tuning: Tuning, frequency: np.ndarray | None = None
    ) -> None:
        if frequency is None:
            frequency = alt_frequency(genotype_counts(map(calls_of, reference), len(stretch)))
        self.stretch, self.tuning, self.samples = stretch, tuning, len(reference)
        self.typed, self.untyped = np.flatnonzero(typed), np.flatnonzero(~typed)
        self._informed = np.isfinite(frequency) & (stretch.chromosome >= 0)
        self._informed_typed = self._informed[self.typed]
        self._order = np.argsort(np.r_[self.typed, self.untyped], kind="stable")
        self._at_typed = donors_at(reference, frequency, self.typed, tuning.block)
        self._at_untyped = donors_at(reference, frequency, self.untyped, WORD)
        self._gaps = Gaps(stretch, self.typed, self.untyped, tuning)

    def impute(
        self, calls: Dosages, barred: Flags | None = None, start: Haplotypes | None = None, passes: int = PASSES
    ) -> Imputed:
        """Work from `calls` at the typed markers, and copy no reference sample that is `barred`.

        `start` is an earlier phase of the same calls.
        """
        barred = np.zeros(self.samples, bool) if barred is None else barred
        usable = self._informed_typed & (calls >= 0) & ~barred.all()
        padded = np.full(len(self._gaps.chain.switch), -1, np.int8)
        np.copyto(padded[: len(calls)], calls, where=usable)
        sample, heterozygous = np.stack([homozygous_allele(padded)] * 2, axis=1), np.flatnonzero(padded == 1)
        if start is not None:
            sample[heterozygous] = start[:, heterozygous].T
        at_typed, at_untyped = np.zeros((2, len(padded)), np.float32), np.zeros((2, len(self.untyped)), np.float32)
        if usable.any():
            chain, pace = self._gaps.chain, 1.0
            for _ in range(passes - 1):
                found = self._pass(chain, padded, sample, barred, _NOWHERE, _NOWHERE)
                expected = 2 * chain.switch[chain.switch < 1].sum(dtype=np.float64)
                pace *= ((found + 1) / (expected + 1)) ** HASTE
                chain = self._gaps.at_pace(pace)
            self._pass(chain, padded, sample, barred, at_typed, at_untyped)

        unknown = np.full(len(self.untyped), -1, np.int8)
        calls, checked = self._merged(calls, unknown), self._merged(padded, unknown) >= 0
        haplotypes = phased(calls, self._merged(sample[:, 0], unknown) == 1)
        chances = self._merged(at_typed, at_untyped).clip(0, 1)
        filled = self.stretch.on_chromosome_with(checked) & self._informed & ~checked
        np.copyto(haplotypes, chances > 0.5, where=filled)
        return Imputed(haplotypes, chances, filled, checked)

    def each(self, impute: Callable[[int], Imputed], rows: Sequence[int]) -> Iterator[tuple[int, Imputed]]:
        """Impute these rows on all cores, and give them in order, holding only a few at a time."""
        step = available_cores() * (_CALLS_AT_ONCE // len(self.stretch) // available_cores() + 1)
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            yield from zip(some, map_on_cores(impute, some), strict=True)

    def impute_all(self, calls: Dosages) -> Iterator[tuple[int, Imputed]]:
        return self.each(lambda row: self.impute(calls[row]), range(len(calls)))

    def _pass(self, chain: Chain, calls: Dosages, sample: np.ndarray, barred: Flags, *predictions: np.ndarray) -> float:
        first, best = self._nearest(sample[:, 0], barred)
        # The nearest donor to the homozygous calls is one parent; the other must be sought by what that one leaves.
        second, width = sample[:, 1].copy(), self.tuning.block
        unphased = np.flatnonzero((calls == 1) & (second < 0))
        block, bit = np.divmod(unphased, width)
        second[unphased] = ~self._at_typed.words[block, best[block]] >> bit & 1
        slots = np.hstack([first, self._nearest(second, barred)[0]])
        count = slots.shape[1]
        shapes = (len(slots), 2, count), (width, 2, count), (width, count), (2, count), (2, count)
        work = Work._make([*(np.full(shape, 1 / count, np.float32) for shape in shapes), np.empty((2, count), "u4")])
        return sweep(self._at_typed, self._at_untyped, chain, slots, calls, sample, work, *predictions)

    def _nearest(self, alleles: np.ndarray, barred: Flags) -> tuple[np.ndarray, np.ndarray]:
        words, unknown, _ = self._at_typed
        bars = np.concatenate([barred, barred]) * np.uint8(BARRED)
        held = np.flatnonzero(bars == 0)[:SLOTS].astype(np.uint32)
        chosen = np.empty((len(words), len(held) + 1), np.uint32)
        target = as_words(np.stack([alleles == 1, alleles >= 0])[:, : len(self.typed)], self.tuning.block)
        work = np.zeros((2, len(words) + 2, len(bars)), np.uint8)
        choose_donors(words, unknown, target, bars, held, np.empty((2, 256), np.uint16), work, chosen)
        return chosen[:, :-1], chosen[:, -1]

    def _merged(self, at_typed: np.ndarray, at_untyped: np.ndarray) -> np.ndarray:
        """Values at the typed markers (and their padding) and at the others, in the stretch's order."""
        at_typed = at_typed[..., : len(self.typed)]
        return np.concatenate([at_typed, at_untyped], -1).take(self._order, -1) if len(self.untyped) else at_typed
