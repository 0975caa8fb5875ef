"""Making a reference of a dense panel, stretch by stretch, and measuring what it can do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.methods.common import DataError, Flags, Floats, Ints
from analysis.methods.imputation.accuracy import Scorer, empty_tally
from analysis.methods.imputation.copying import Imputed
from analysis.methods.imputation.haplotypes import Haplotypes
from analysis.methods.imputation.layout import Tuning
from analysis.methods.imputation.phasing import Design, Phasing, hold_out
from analysis.methods.imputation.places import Stretch
from analysis.methods.imputation.tuning import Read, tune_filling, tune_lifting

HIDDEN_SHARE = 0.02
LOWEST_LIMIT, HIGHEST_LIMIT, BLIND_LIMIT = 0.1, 0.25, 0.15


@dataclass(frozen=True, eq=False)
class Trial:
    """One way of using the reference, and how lines that were no part of it have fared so far."""

    tuning: Tuning
    tally: Floats
    misfits: Ints
    """For each sample tried: its `Imputed.misfit`, summed over the stretches."""

    def misfit_limit(self) -> float:
        """A sample whose share of unpredicted alleles is above this fits worse than lines like the reference's do."""
        wrong, checked = self.misfits[self.misfits[:, 1] > 0].T
        if not len(checked):
            return BLIND_LIMIT
        return float(np.clip(2 * np.quantile(wrong / checked, 0.9), LOWEST_LIMIT, HIGHEST_LIMIT))


class ReferenceBuilder:
    """Settles the model's settings when it is made. `phase` is then called once for each stretch."""

    def __init__(
        self,
        read: Read,
        lines: Ints,
        heterozygous: Flags,
        stretches: Sequence[Stretch],
        designs: Sequence[Design],
        seed: int,
    ) -> None:
        """`lines` and `heterozygous` have an entry for each sample; the second only sorts the accuracy."""
        if len(np.unique(lines)) < 2:
            raise DataError("Lines are imputed from each other, so at least two must have calls at most markers.")
        if not any((stretch.sizes[stretch.chromosome[stretch.starts] >= 0] > 1).any() for stretch in stretches):
            raise DataError("No two markers have places on one chromosome. Load a physical or genetic map first.")
        self._read, self._lines, self._designs, self._seed = read, lines, designs, seed
        self._material = heterozygous.astype(np.int64)
        self.held_out = hold_out(lines, seed)
        chromosomes = max(stretch.chromosome.max() for stretch in stretches) + 1

        def trial(tuning: Tuning) -> Trial:
            return Trial(tuning, empty_tally(chromosomes), np.zeros((len(lines), 2), np.int64))

        tuning = tune_filling(read, lines, stretches, seed)
        self.filling = trial(tuning)
        self.lifting = [
            trial(tune_lifting(read, lines, self.held_out, stretches, design.typed, tuning, seed)) for design in designs
        ]

    def phase(self, stretch: Stretch, keep: Callable[[int, Imputed], None]) -> Haplotypes:
        """Hand each sample's row and result to `keep`, and return all their haplotypes."""
        calls, tuning = self._read(stretch.columns), self.filling.tuning
        phasing = Phasing(calls, self._lines, self.held_out, stretch, HIDDEN_SHARE, self._seed)
        scorer = Scorer.of(calls, stretch.chromosome)

        def score(trial: Trial, row: int, imputed: Imputed, hidden: Ints) -> None:
            scorer.add(trial.tally[self._material[row]], imputed, calls[row], hidden)
            trial.misfits[row] += imputed.misfit()

        phasing.prepare(tuning)
        for row, imputed in phasing.filled(tuning, np.arange(len(calls))):
            score(self.filling, row, imputed, phasing.hidden(row))
            phasing.haplotypes[row] = imputed.sure_haplotypes()
        for trial, whole in zip(self.lifting, self._designs, strict=True):
            design = whole.at(stretch.columns)
            for row, imputed in phasing.lifted(trial.tuning, design, np.flatnonzero(self.held_out)):
                score(trial, row, imputed, np.flatnonzero(~design.called))
        for row, imputed in phasing.finished(tuning):
            keep(row, imputed)
        return phasing.haplotypes
