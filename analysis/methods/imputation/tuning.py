"""Choosing the model's settings from the reference itself, by how well they recover calls in a part of the genome."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from analysis.methods.common import Dosages, Flags, Ints
from analysis.methods.imputation.layout import Tuning
from analysis.methods.imputation.phasing import Design, Phasing
from analysis.methods.imputation.places import Stretch

Read = Callable[[Ints], Dosages]
"""Gives every reference sample's calls at these columns."""

HIDDEN_SHARE = 0.06
SAMPLES = 48
FEWEST_MARKERS, MOST_MARKERS = 1_000, 20_000
ARRAY_MARKERS, UNTYPED_MARKERS = 1_000, 2_000
WORTH_CHANGING = 0.995
"""A setting changes only if the squared error of the dosages falls to this share, so noise moves it little."""
WORTH_SLOWING = 0.97
"""The same for shorter blocks, which take longer."""


def tune_filling(read: Read, lines: Ints, stretches: Sequence[Stretch], seed: int) -> Tuning:
    markers = np.clip(sum(map(len, stretches)) // 20, FEWEST_MARKERS, MOST_MARKERS)
    stretch = max(stretches, key=lambda stretch: np.count_nonzero(stretch.chromosome >= 0)).part(slice(markers))
    pilot = Phasing(read(stretch.columns), lines, np.zeros(len(lines), bool), stretch, HIDDEN_SHARE, seed)
    pilot.prepare(_first_guess(stretch))
    rows = np.random.default_rng(seed).permutation(len(lines))[:SAMPLES]

    def loss(tuning: Tuning) -> float:
        results = ((row, imputed, pilot.hidden(row)) for row, imputed in pilot.filled(tuning, rows))
        return sum(_squared_error(imputed.dosages[at], pilot.calls[row, at]) for row, imputed, at in results)

    return _search(loss, stretch)


def tune_lifting(
    read: Read, lines: Ints, held_out: Flags, stretches: Sequence[Stretch], typed: Flags, filling: Tuning, seed: int
) -> Tuning:
    """For a panel that has the `typed` markers. It uses lines other than those held out to measure accuracy."""
    rng = np.random.default_rng(seed)
    whole = max(stretches, key=lambda stretch: np.count_nonzero(typed[stretch.columns] & (stretch.chromosome >= 0)))
    flags = typed[whole.columns]
    flags = flags[: np.searchsorted(np.cumsum(flags), ARRAY_MARKERS + 1)]
    others = np.unique(lines[~held_out])
    tested = np.isin(lines, rng.choice(others, min(SAMPLES, len(others) // 5), replace=False))
    if flags.all() or not tested.any():
        return filling
    stretch = whole.part(np.union1d(np.flatnonzero(flags), rng.permutation(np.flatnonzero(~flags))[:UNTYPED_MARKERS]))
    pilot = Phasing(read(stretch.columns), lines, tested, stretch, 0, seed)
    pilot.prepare(filling)
    design = Design(typed, typed).at(stretch.columns)

    def loss(tuning: Tuning) -> float:
        results = pilot.lifted(tuning, design, np.flatnonzero(tested))
        return sum(_squared_error(imputed.dosages, pilot.calls[row]) for row, imputed in results)

    return _search(loss, stretch.part(np.flatnonzero(design.typed)))


def _squared_error(dosages: np.ndarray, truth: Dosages) -> float:
    return float(np.square(dosages - truth)[(truth >= 0) & (dosages >= 0)].sum(dtype=np.float64))


def _mean_gap(typed: Stretch, power: float) -> float:
    gaps = np.diff(typed.place)[np.diff(typed.chromosome) == 0]
    return float(np.mean(gaps**power)) if gaps.any() else 1.0


def _first_guess(typed: Stretch) -> Tuning:
    return Tuning(rate=0.01 / _mean_gap(typed, 1), power=1.0, error=0.005, block=32)


def _search(loss: Callable[[Tuning], float], typed: Stretch) -> Tuning:
    """Change one setting at a time, for as long as that helps."""
    loss, best = cache(loss), _first_guess(typed)

    def follow(change: Callable[[Tuning], Tuning], most_steps: int, worth: float = WORTH_CHANGING) -> bool:
        nonlocal best
        start = best
        for _ in range(most_steps):
            if not loss(candidate := change(best)) < worth * loss(best):
                break
            best = candidate
        return best != start

    def flatter(tuning: Tuning) -> Tuning:
        """Base pairs are a poor guide to recombination, and a lower power trusts them less."""
        scale = _mean_gap(typed, tuning.power) / _mean_gap(typed, tuning.power / 2)
        return replace(tuning, rate=tuning.rate * scale, power=tuning.power / 2)

    if not follow(lambda tuning: replace(tuning, rate=tuning.rate * 3), 4):
        follow(lambda tuning: replace(tuning, rate=tuning.rate / 3), 6)
    follow(flatter, 2)
    if not follow(lambda tuning: replace(tuning, error=tuning.error * 4), 2):
        follow(lambda tuning: replace(tuning, error=tuning.error / 4), 2)
    follow(lambda tuning: replace(tuning, block=tuning.block // 2), 2, WORTH_SLOWING)
    return best
