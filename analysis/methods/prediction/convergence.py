"""How well chains agree, and how much Monte Carlo error is left in their mean."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from analysis.methods.common import Dosages, Floats

# Monte Carlo error as a share of the spread of GEBVs. At these limits the GEBVs correlate 0.9997 and 0.9987 with those
# of an endless run.
MAX_ERROR = 0.025
MAX_PROGENY_ERROR = 0.05
MAX_RHAT = 1.1
# Chains swap only slowly between linked markers of a major gene, and so disagree on the few lines recombinant between
# them. Among thousands of lines the very worst R-hat would then decide every run; such lines are reported instead.
RHAT_QUANTILE = 0.99
MIN_EFFECTIVE_SIZE = 100

N_PROGENY = 48
N_SEGMENTS = 20


@dataclass(frozen=True)
class Mixing:
    """Posterior moments and diagnostics, with an entry for each quantity."""

    mean: Floats
    variance: Floats
    error_variance: Floats
    rhat: Floats
    effective_size: Floats


@dataclass(frozen=True)
class Convergence:
    """The verdict on the GEBVs of the training lines and of their imagined progeny.

    With a high heritability the records pin down the training lines' GEBVs long before the marker effects have mixed,
    so those alone would hide the error in the GEBVs of untested lines.
    """

    lines: Mixing
    progeny: Mixing

    def _relative(self, mixing: Mixing) -> float:
        """Monte Carlo error over the SD of the GEBVs, or their posterior SD where weak data make that the larger."""
        spread = max(self.lines.mean.var(), self.lines.variance.mean())
        return float(np.sqrt(mixing.error_variance.mean() / spread)) if spread > 0 else 1.0

    @property
    def error(self) -> float:
        return self._relative(self.lines)

    @property
    def progeny_error(self) -> float:
        return self._relative(self.progeny)

    @property
    def growth_needed(self) -> float:
        """How many times longer the run must be to bring both errors within their limits."""
        return max(self.error / MAX_ERROR, self.progeny_error / MAX_PROGENY_ERROR) ** 2

    @property
    def failures(self) -> list[str]:
        """The limits that are not met, in words; none once the GEBVs have converged."""
        rhat, size = np.quantile(self.lines.rhat, RHAT_QUANTILE), np.median(self.lines.effective_size)
        checks = [
            (self.error <= MAX_ERROR, f"Monte Carlo error is {self.error:.1%} of their spread (limit {MAX_ERROR:.1%})"),
            (
                self.progeny_error <= MAX_PROGENY_ERROR,
                f"the error for untested progeny would be {self.progeny_error:.1%} (limit {MAX_PROGENY_ERROR:.1%})",
            ),
            (rhat <= MAX_RHAT, f"the worst 1% of lines have an R-hat of {rhat:.2f} or more (limit {MAX_RHAT})"),
            (
                size >= MIN_EFFECTIVE_SIZE,
                f"a typical line has {size:.0f} effective draws ({MIN_EFFECTIVE_SIZE} needed)",
            ),
        ]
        return [words for met, words in checks if not met]


def imagine_progeny(dosages: Dosages, seed: int) -> Dosages:
    """Stand-ins for untested lines: mosaics of two training lines each."""
    random = np.random.default_rng(seed)
    n_lines, n_markers = dosages.shape
    mothers, fathers = dosages[random.integers(n_lines, size=(2, N_PROGENY))]
    maternal = random.random((N_PROGENY, N_SEGMENTS)) < 0.5
    return np.where(maternal[:, np.arange(n_markers) * N_SEGMENTS // n_markers], mothers, fathers)


def assess(means: Floats, mean_squares: Floats, n_draws: int) -> Mixing:
    """Diagnose `n_draws` draws in all from the means of consecutive batches, as chains x batches x quantities.

    A batch may be a single draw. Each chain is split in two, so that drift shows as disagreement. R-hat compares the
    variance of all draws with that within half-chains. The Monte Carlo error comes from the autocovariance of the
    batch means, to which disagreement adds at every lag, summed by Geyer's initial monotone sequence.
    """
    length = means.shape[1] // 2
    halves, half_squares = (np.concatenate([array[:, :length], array[:, -length:]]) for array in (means, mean_squares))
    centres = halves.mean(axis=1)
    between = centres.var(axis=0, ddof=1)
    within = np.maximum((half_squares.mean(axis=1) - centres**2).mean(axis=0), np.finfo(float).eps * between)
    variance = within + between

    size = fft.next_fast_len(2 * length, real=True)
    power = sum(np.abs(fft.rfft(half - half.mean(axis=0), size, axis=0)) ** 2 for half in halves) / len(halves)
    autocovariance = fft.irfft(power, size, axis=0)[:length] / length + between
    pairs = autocovariance[: length - 1 : 2] + autocovariance[1::2]
    summed = 2 * np.minimum.accumulate(np.maximum(pairs, 0), axis=0).sum(axis=0) - autocovariance[0]
    # Gibbs draws are never better than independent ones; an estimate that says so is noise.
    error_variance = np.maximum(summed / (len(halves) * length), variance / n_draws)

    moves = variance > 0
    return Mixing(
        mean=means.mean(axis=(0, 1)),
        variance=variance,
        error_variance=error_variance,
        rhat=np.sqrt(np.divide(variance, within, out=np.ones_like(variance), where=moves)),
        effective_size=np.divide(variance, error_variance, out=np.full_like(variance, n_draws), where=moves),
    )
