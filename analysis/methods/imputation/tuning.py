"""Choosing the model's settings from the reference itself, by how well they recover calls in a part of the genome."""

import math
from collections.abc import Callable, Iterable, Sequence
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
SHORTEST_BLOCK, LONGEST_BLOCK = 8, 32
WORTH_CHANGING = 0.005
"""A setting changes only if the mean squared error of the dosages falls by this share, so noise moves it little."""
WORTH_SLOWING = 0.002
"""Shorter blocks take longer, so for them it must also fall by this much."""


def tune_filling(read: Read, lines: Ints, stretches: Sequence[Stretch], seed: int) -> Tuning:
    markers = np.clip(sum(map(len, stretches)) // 20, FEWEST_MARKERS, MOST_MARKERS)
    stretch = max(stretches, key=lambda stretch: np.count_nonzero(stretch.chromosome >= 0)).part(slice(markers))
    pilot = Phasing(read(stretch.columns), lines, np.zeros(len(lines), bool), stretch, HIDDEN_SHARE, seed)
    pilot.prepare(_first_guess(stretch, LONGEST_BLOCK))
    rows = np.random.default_rng(seed).permutation(len(lines))[:SAMPLES]

    def loss(tuning: Tuning) -> float:
        results = ((row, imputed, pilot.hidden(row)) for row, imputed in pilot.filled(tuning, rows))
        return _mean_squared_error((imputed.dosages[at], pilot.calls[row, at]) for row, imputed, at in results)

    return _search(loss, stretch, LONGEST_BLOCK)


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
        return _mean_squared_error((imputed.dosages, pilot.calls[row]) for row, imputed in results)

    # Later generations have more crossovers than the reference's own lines, so short blocks are always worth it.
    return _search(loss, stretch.part(np.flatnonzero(design.typed)), SHORTEST_BLOCK)


def _mean_squared_error(pairs: Iterable[tuple[np.ndarray, Dosages]]) -> float:
    errors = np.concatenate([(dosages - truth)[(truth >= 0) & (dosages >= 0)] for dosages, truth in pairs])
    return float(np.square(errors).sum(dtype=np.float64)) / max(1, len(errors))


def _mean_gap(typed: Stretch, power: float) -> float:
    gaps = np.diff(typed.place)[np.diff(typed.chromosome) == 0]
    return float(np.mean(gaps**power)) if gaps.any() else 1.0


def _first_guess(typed: Stretch, block: int) -> Tuning:
    return Tuning(rate=0.01 / _mean_gap(typed, 0.5), power=0.5, error=0.005, block=block)


def _search(loss: Callable[[Tuning], float], typed: Stretch, block: int) -> Tuning:
    """Change one setting at a time, for as long as that helps."""
    loss, best = cache(loss), _first_guess(typed, block)

    def follow(setting: str, factor: float, most_steps: int, least_gain: float = 0) -> bool:
        nonlocal best
        start = best
        for _ in range(most_steps):
            value = getattr(best, setting)
            candidate = replace(best, **{setting: type(value)(value * factor)})
            # A new power should move switches between short and long gaps, and not change their number.
            scale = _mean_gap(typed, best.power) / _mean_gap(typed, candidate.power)
            candidate = replace(candidate, rate=candidate.rate * scale)
            if loss(best) - loss(candidate) <= max(least_gain, WORTH_CHANGING * loss(best)):
                break
            best = candidate
        return best != start

    # The rate stops short of a switch at every marker, from where no sample could find a slower pace of its own.
    for setting, factor, steps_up, steps_down in (("rate", 3, 4, 6), ("power", 2, 1, 1), ("error", 4, 2, 2)):
        if not follow(setting, factor, steps_up):
            follow(setting, 1 / factor, steps_down)
    follow("block", 0.5, round(math.log2(block / SHORTEST_BLOCK)), WORTH_SLOWING)
    return best
