"""Plots whose value the rest of their trial cannot explain.

A plot's deletion residual, the gap between its value and what all other plots predict for it, is (Py)_i / P_ii and has
variance 1 / P_ii. That allows for leverage, trend and correlation alike. Over the error estimated without the plot it
follows Student's t, which is tested with Bonferroni's correction for the number of plots.

Plots are judged with lines fixed, so a line that is extreme in all its plots is never a suspect. That fit cannot judge
a line's only plot, or say which of two plots is the wrong one; the fit with lines random does both.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from analysis.methods.common import Floats, Ints
from analysis.methods.trials.mixed_model import MixedModel, Solution
from analysis.methods.trials.residuals import Spatial
from analysis.methods.trials.search import fit_reml

FALSE_ALARM_RATE = 0.05
"""The share of clean trials that have a suspect."""
MAX_SHARE, MAX_SUSPECTS = 0.1, 100
LOOK_AHEAD, DF_PER_LOOK = 3, 5
"""Outliers inflate the error and so hide each other. As in Rosner's test, the search goes on past a failure."""
STRICT_RATE = FALSE_ALARM_RATE / 10
"""Trimming a clean trial shrinks its error, so what is found only that way must be clearer."""
RATE_FOR_A_SIGN = 0.25
MIN_DF = 3
LARGEST_SCORE = 999.0


@dataclass(frozen=True)
class Suspect:
    plot: int
    excess: float
    """The value less its prediction from the other plots, without the suspects found before it."""
    score: float
    alone: bool
    """The line has no other plot to go by, so it may really be exceptional."""


_Trail = list[tuple[Suspect, float]]
"""The plots in the order in which they were taken out, each with its corrected p-value."""


class _Deletions:
    """A fit from which plots are taken one by one, with the ratios of its variances held."""

    def __init__(self, fit: Solution, scores_all: bool = True) -> None:
        """Without `scores_all`, which is most of the cost, only `likelier_wrong` has anything to say."""
        self._fit, self._taken = fit, list[Floats]()
        self.projected = fit.project(fit.model.value)
        self.squares = float(fit.model.value @ self.projected)
        self.df = fit.model.residual_df
        self.precision = fit.projection_diagonal() if scores_all else np.zeros(len(self.projected))
        self._no_precision, self._no_squares = 1e-8 * self.precision.max(), 1e-13 * self.squares

    def scores(self) -> Floats:
        """NaN for a plot that the model fits exactly whatever its value."""
        testable = self.precision > self._no_precision
        if self.df < MIN_DF or self.squares <= self._no_squares:
            return np.full(len(testable), np.nan)
        scaled = self.projected / np.sqrt(np.where(testable, self.precision, 1))
        error = np.maximum(self.squares - scaled**2, 1e-12 * self.squares) / (self.df - 1)
        return np.where(testable, np.clip(scaled / np.sqrt(error), -LARGEST_SCORE, LARGEST_SCORE), np.nan)

    def likelier_wrong(self, plots: list[int]) -> int:
        return max(plots, key=lambda plot: self.projected[plot] ** 2 / self._column(plot)[plot])

    def _column(self, plot: int) -> Floats:
        column = self._fit.project((np.arange(len(self.projected)) == plot).astype(float))
        return column - sum(earlier * earlier[plot] for earlier in self._taken)

    def take(self, plot: int) -> None:
        column = self._column(plot)
        if column[plot] <= self._no_precision:
            return
        self._taken.append(unit := column / np.sqrt(column[plot]))
        step = self.projected[plot] / unit[plot]
        self.projected, self.precision = self.projected - step * unit, self.precision - unit**2
        self.squares, self.df = self.squares - step**2, self.df - 1


def find_outliers(line: Ints, lines_fixed: Solution, lines_random: Solution) -> tuple[Floats, list[Suspect]]:
    """Each plot's studentised deletion residual, and the suspects in the order in which they were found."""
    scores, trail = _search(line, lines_fixed, lines_random, FALSE_ALARM_RATE)
    suspects = trail[: _count(trail, FALSE_ALARM_RATE)]
    # Outliers pass for nugget and so blur the trend. Where there are signs of several, variances are estimated again.
    signs = trail[: _count(trail, RATE_FOR_A_SIGN, RATE_FOR_A_SIGN)]
    if len(signs) > max(1, len(suspects)) and isinstance(lines_fixed.model.residual, Spatial):
        with suppress(ArithmeticError, np.linalg.LinAlgError):
            parameters = _estimate_without([sign.plot for sign, _ in signs], lines_random.model)
            fixed, random = (Solution(fit.model, parameters, rescale=True) for fit in (lines_fixed, lines_random))
            trail = _search(line, fixed, random, STRICT_RATE)[1]
            suspects = max(suspects, trail[: _count(trail, STRICT_RATE)], key=len)
    return scores, [suspect for suspect, _ in suspects]


def _search(line: Ints, lines_fixed: Solution, lines_random: Solution, rate: float) -> tuple[Floats, _Trail]:
    alone = np.bincount(line)[line] == 1
    fixed, random = _Deletions(lines_fixed), _Deletions(lines_random, scores_all=bool(alone.any()))
    remaining = np.ones(len(line), dtype=bool)
    look_ahead = min(LOOK_AHEAD, fixed.df // DF_PER_LOOK)
    first_scores = scores = np.where(alone, random.scores(), fixed.scores())
    trail: _Trail = []
    while len(trail) < min(_count(trail, rate) + 1 + look_ahead, MAX_SHARE * len(line), MAX_SUSPECTS):
        if not (tested := remaining & np.isfinite(scores)).any():
            break
        chance = np.where(tested, 2 * stdtr(np.where(alone, random.df, fixed.df) - 1, -np.abs(scores)), np.inf)
        plot = int(np.lexsort((-np.abs(np.nan_to_num(scores)), chance))[0])
        if len(pair := np.flatnonzero(tested & (line == line[plot]))) == 2:
            plot = random.likelier_wrong(pair.tolist())
        judge = random if alone[plot] else fixed
        excess = float(judge.projected[plot] / judge.precision[plot])
        trail.append((Suspect(plot, excess, float(scores[plot]), bool(alone[plot])), chance[plot] * tested.sum()))
        remaining[plot] = False
        fixed.take(plot)
        random.take(plot)
        scores = np.where(alone, random.scores(), fixed.scores())
    return first_scores, trail


def _count(trail: _Trail, rate: float, rate_after_failure: float = STRICT_RATE) -> int:
    """How many plots stand up to the last that passes the test."""
    count = 0
    for step, (_, chance) in enumerate(trail):
        if chance < (rate if step == count else rate_after_failure):
            count = step + 1
    return count


def _estimate_without(plots: list[int], model: MixedModel) -> dict[str, float]:
    """An effect of its own takes a plot out of the likelihood, and leaves the field whole."""
    fixed = np.column_stack([model.fixed, np.arange(len(model.value))[:, None] == plots])
    return fit_reml(MixedModel(model.value, model.residual, fixed, model.random, model.lines_random))[0].parameters
