"""How well chains agree, and how much Monte Carlo error is left in their mean."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from analysis.methods.common import Floats


@dataclass(frozen=True)
class Mixing:
    """Posterior moments and diagnostics, with an entry for each quantity."""

    mean: Floats
    variance: Floats
    error_variance: Floats
    rhat: Floats
    effective_size: Floats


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
