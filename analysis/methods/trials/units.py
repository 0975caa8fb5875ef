"""Find trials that look as if they were recorded in another unit.

A wrong unit multiplies a trial's level and its spread by the same known factor. Nature seldom does: a drought lowers
the mean more than the spread, and an added constant leaves the spread alone. So a trial is flagged only when its level
is far outside the other trials' range, and dividing by a known factor brings both level and spread back into it.
"""

from dataclasses import dataclass

import numpy as np

from analysis.methods.common import Flags, Floats, Ints

MIN_LINES = 5
INCH = 2.54
GROSS = 50
"""From this factor up, no season or disease explains a trial, and two trials are enough to show it."""

_MISTAKES = {
    INCH: "centimetres and inches",
    10.0: "a slipped decimal point",
    15.4: "bushels per acre and tonnes per hectare",  # 14.9 for wheat and pulses, 15.9 for maize
    65.0: "kilograms per hectare and bushels per acre",
    100.0: "per cent and fractions, or centimetres and metres",
    1000.0: "kilograms and tonnes, or grams and kilograms",
    1e4: "hectares and square metres",
    1e6: "grams and tonnes",
}


@dataclass(frozen=True)
class UnitSuspicion:
    trial: int
    factor: float
    """The trial's values seem to be this many times what they should be."""
    reason: str


def suspect_units(trial: Ints, genotype: Ints, blue: Floats, may_be_length: bool = True) -> list[UnitSuspicion]:
    """The trials whose values look multiplied by a change of unit, from one record for each trial and line.

    Pass `may_be_length=False` for a trait known not to be a length. Inches for centimetres is then not considered,
    and so cannot be confused with a poor season in an otherwise steady series.
    """
    present = np.isfinite(blue)
    trial, genotype, blue = trial[present], genotype[present], blue[present]
    order = np.argsort(trial, kind="stable")
    ids, first = np.unique(trial[order], return_index=True)
    summaries = [
        (int(id_), len(values), float(np.median(values)), _spread(values))
        for id_, values in zip(ids, np.split(blue[order], first[1:]), strict=False)
        if len(values) >= MIN_LINES and np.ptp(values) > 0
    ]
    if len(summaries) < 2:
        return []
    ids, n_lines, level, spread = (np.array(column) for column in zip(*summaries, strict=True))

    # Levels can be compared only when clear of zero, as a standardised trait's or a clean nursery's does not.
    level = level * (-1 if (level < 0).mean() > 0.5 else 1)
    usable = level > spread
    if usable.sum() < max(2, len(ids) / 2):
        return []
    ids, n_lines, level, spread = ids[usable], n_lines[usable], np.log(level[usable]), np.log(spread[usable])

    sizes = [size for size in _MISTAKES if may_be_length or size != INCH]
    factors = {}
    for index, id_ in enumerate(ids.tolist()):
        others = np.arange(len(ids)) != index
        if factor := _factor(level[index], spread[index], level[others], spread[others], sizes):
            factors[id_] = factor, level[index] - np.median(level[others])
    trusted = np.isin(trial, ids) & ~np.isin(trial, list(factors))
    suspicions = [
        UnitSuspicion(id_, factor, _reason(factor, shift))
        for id_, (factor, shift) in factors.items()
        if _shared_lines_agree(factor, genotype, blue, trial == id_, trusted)
    ]
    if len(ids) == len(suspicions) == 2:
        # Nothing says which of two trials is right, so name the smaller, or else the later.
        suspect = suspicions[0 if n_lines[0] < n_lines[1] else -1]
        return [UnitSuspicion(suspect.trial, suspect.factor, f"{suspect.reason} The fault may be the other trial's.")]
    return suspicions


def _spread(values: Floats) -> float:
    """A standard deviation that ignores a few wild values, unless nearly all the others are tied."""
    low, high = np.quantile(values, [0.1, 0.9])
    return float(high - low) / 2.563 or float(values.std())


def _scatter(values: Floats) -> float:
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


def _factor(
    level: float, spread: float, other_levels: Floats, other_spreads: Floats, sizes: list[float]
) -> float | None:
    """The change of unit that explains a trial's log level and log spread, if any does."""
    level_shift, spread_shift = level - np.median(other_levels), spread - np.median(other_spreads)
    direction, n_others = np.sign(level_shift), len(other_levels)
    # Few trials understate the scatter between trials, so allow for more than they show.
    level_scatter = np.hypot(_scatter(other_levels), 0.25 / n_others)
    spread_scatter = max(_scatter(other_spreads), 0.25)
    if abs(level_shift) < 5 * level_scatter:
        return None

    candidates = []
    for size in sizes:
        shift = direction * np.log(size)
        level_miss, spread_miss = abs(level_shift - shift), abs(spread_shift - shift)
        if size >= GROSS:
            fits = abs(level_shift) > np.log(30) and level_miss < np.log(5) and direction * spread_shift > np.log(12)
        elif n_others < 2:
            fits = False
        else:
            fits = level_miss < 3 * max(level_scatter, 0.05) and spread_miss < min(3 * spread_scatter, abs(shift) / 2)
            if size == INCH:
                fits = fits and level_scatter < 0.15 and level_miss < 0.25
            elif direction < 0:  # a failed crop can come near a tenth, so level and spread must both be beyond a fifth
                fits = fits and level_shift < -np.log(7.5) and spread_shift < -np.log(6.5)
            else:
                fits = fits and abs(level_shift) > np.log(5)
        if fits:
            candidates.append((level_miss, size if direction > 0 else 1 / size))
    return min(candidates)[1] if candidates else None


def _shared_lines_agree(factor: float, genotype: Ints, blue: Floats, suspect: Flags, trusted: Flags) -> bool:
    """Whether lines grown elsewhere too are scaled likewise, so that the trial is not just one of different material.

    Dwarf or small-seeded lines can differ from the rest by as much as inches do from centimetres, though not tenfold.
    """
    elsewhere = trusted & np.isin(genotype, genotype[suspect])
    shared = suspect & np.isin(genotype, genotype[elsewhere])
    if not shared.any():
        return max(factor, 1 / factor) >= 10
    here, there = (float(np.median(np.abs(blue[records]))) for records in (shared, elsewhere))
    return here > there * factor**0.5 if factor > 1 else here < there * factor**0.5


def _reason(factor: float, level_shift: float) -> str:
    size = min(_MISTAKES, key=lambda known: abs(np.log(known) - abs(np.log(factor))))
    ratio = np.exp(abs(level_shift))
    comparison = f"{ratio:,.1f} times {'larger' if factor > 1 else 'smaller'}"
    return (
        f"Its values are about {comparison} than is usual in the other trials, and the differences between its lines "
        f"are scaled likewise. That suggests a mix-up of units by a factor of {size:,.10g} (such as {_MISTAKES[size]})."
    )
