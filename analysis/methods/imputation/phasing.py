"""Phasing a panel and filling its missing calls, each sample from the others.

The first rounds are a rehearsal: some calls are hidden and some lines give nothing to the others, so that accuracy can
be measured on data that had no part in the result. One more round then uses everything.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.methods.common import Dosages, Flags, Ints
from analysis.methods.imputation.copying import PASSES, Copier, Imputed
from analysis.methods.imputation.haplotypes import alt_frequency, genotype_counts, homozygous_allele
from analysis.methods.imputation.layout import Tuning
from analysis.methods.imputation.places import Stretch

MOSTLY_INBRED = 0.15
"""A panel with less than this share of the heterozygotes that random mating would give has little to phase."""
INBRED_PASSES, OUTBRED_PASSES = (1, 1), (1, 2, 2, 2)
"""The passes over each sample in each round of the rehearsal."""


@dataclass(frozen=True, eq=False)
class Design:
    """How a panel's samples are typed, as flags on the reference's markers."""

    typed: Flags
    """The markers that the model steps along."""
    called: Flags
    """Those of them at which a usual sample has calls."""

    def at(self, markers: Ints) -> "Design":
        return Design(self.typed[markers], self.called[markers])


def hold_out(lines: Ints, seed: int) -> Flags:
    """The samples of a tenth of the lines; but of 100 at most, and of up to a fifth where that gives fewer than 10."""
    distinct = np.unique(lines)
    count = min(100, max(len(distinct) // 10, min(10, len(distinct) // 5)))
    return np.isin(lines, np.random.default_rng(seed).choice(distinct, count, replace=False))


class Phasing:
    """One stretch of a panel. `lines` numbers each sample's line, and `hidden_share` of the calls are hidden."""

    def __init__(
        self, calls: Dosages, lines: Ints, held_out: Flags, stretch: Stretch, hidden_share: float, seed: int
    ) -> None:
        self.calls, self.lines, self.held_out, self.stretch = calls, lines, held_out, stretch
        # A line's samples all hide the same markers, or one would give another's calls away through a third line.
        count, first = round(hidden_share * len(stretch)), int(stretch.columns[0])
        self._hidden = {
            line: np.random.default_rng([seed, first, line]).choice(len(stretch), count, replace=False)
            for line in np.unique(lines).tolist()
        }
        self._everywhere = np.ones(len(stretch), bool)
        self.haplotypes = np.empty((len(calls), 2, len(stretch)), np.int8)
        for row, haplotypes in enumerate(self.haplotypes):
            haplotypes[:] = homozygous_allele(self._visible(row))
        counts = genotype_counts(map(self._visible, np.flatnonzero(~held_out).tolist()), len(stretch))
        self._frequency = alt_frequency(counts)
        expected = np.nansum(2 * self._frequency * (1 - self._frequency) * counts.sum(axis=0))
        self._passes = INBRED_PASSES if counts[1].sum() <= MOSTLY_INBRED * expected else OUTBRED_PASSES

    def hidden(self, row: int) -> Ints:
        return self._hidden[self.lines[row]]

    def prepare(self, tuning: Tuning) -> None:
        """Every round of the rehearsal but the last."""
        for passes in self._passes[:-1]:
            for row, imputed in self._fill(tuning, np.arange(len(self.calls)), passes):
                self.haplotypes[row] = imputed.sure_haplotypes()

    def filled(self, tuning: Tuning, rows: Ints) -> Iterator[tuple[int, Imputed]]:
        """These samples as the rehearsal's last round gives them."""
        return self._fill(tuning, rows, self._passes[-1])

    def lifted(self, tuning: Tuning, design: Design, rows: Ints) -> Iterator[tuple[int, Imputed]]:
        """These held-out samples, cut down to a sparser panel and imputed from the other lines."""
        copier = Copier(self.haplotypes, self.stretch, design.typed, tuning, self._frequency)

        def impute(row: int) -> Imputed:
            return copier.impute(np.where(design.called, self.calls[row], -1)[design.typed], self.held_out)

        return copier.each(impute, rows.tolist())

    def finished(self, tuning: Tuning) -> Iterator[tuple[int, Imputed]]:
        """The last round, which hides nothing and leaves the result in `haplotypes`."""
        for row, (calls, haplotypes) in enumerate(zip(self.calls, self.haplotypes, strict=True)):
            hidden = self.hidden(row)
            rightly_phased = (calls[hidden] == 1) & (haplotypes[:, hidden].sum(axis=0) == 1)
            shown = hidden[(calls[hidden] >= 0) & ~rightly_phased]
            haplotypes[:, shown] = homozygous_allele(calls[shown])
        frequency = alt_frequency(genotype_counts(self.calls, len(self.stretch)))
        copier = Copier(self.haplotypes, self.stretch, self._everywhere, tuning, frequency)
        rows = np.arange(len(self.calls))

        def impute(row: int) -> Imputed:
            # A replicate is a far closer donor than any that the tuning saw, and it takes passes to learn that.
            passes = PASSES if np.count_nonzero(self.lines == self.lines[row]) > 1 else self._passes[-1]
            return copier.impute(self.calls[row], rows == row, self.haplotypes[row], passes)

        for row, imputed in copier.each(impute, rows.tolist()):
            self.haplotypes[row] = imputed.haplotypes
            yield row, imputed

    def _visible(self, row: int) -> Dosages:
        calls = self.calls[row].copy()
        calls[self.hidden(row)] = -1
        return calls

    def _fill(self, tuning: Tuning, rows: Ints, passes: int) -> Iterator[tuple[int, Imputed]]:
        """Each sample is phased afresh, which frees it from the mistakes of earlier rounds."""
        copier = Copier(self.haplotypes, self.stretch, self._everywhere, tuning, self._frequency)

        def impute(row: int) -> Imputed:
            return copier.impute(self._visible(row), self.held_out | (self.lines == self.lines[row]), passes=passes)

        return copier.each(impute, rows.tolist())
