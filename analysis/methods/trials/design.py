"""From a trial's plots and labels to the terms of a model that its data can support."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from analysis.methods.common import DataError, Floats, Ints
from analysis.methods.trials.field import incidence, suits_grid

RANDOM_TERMS = ("block", "row", "column")
MAX_UNPLACED_SHARE = 0.2
MAX_GRID_PLOTS = 6000
MAX_SCATTERED_PLOTS = 2500


@dataclass(frozen=True)
class TrialData:
    """One trait in one trial, with one value for each plot.

    A missing value or an absent position is NaN, and a label that was not given is "". Positions are whole numbers.
    Blocks nest in replicates, and treatment is a fixed factor when it has two or more levels.
    """

    value: Floats
    genotype: Ints
    rep: Sequence[str]
    block: Sequence[str]
    treatment: Sequence[str]
    row: Floats
    column: Floats


def _codes(labels: np.ndarray) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def _crossed(first: Ints, second: Ints) -> Ints:
    return _codes(first * (second.max() + 1) + second)


class Design:
    """The plots that have a value, coded for fitting, with notes on whatever had to be decided."""

    def __init__(self, data: TrialData) -> None:
        columns = (data.value, data.genotype, data.rep, data.block, data.treatment, data.row, data.column)
        if len({len(column) for column in columns}) > 1:
            raise DataError("The trial's values, lines, labels and positions are not all of the same length.")
        value = np.asarray(data.value, dtype=np.float64)
        if np.isinf(value).any():
            raise DataError("The trial has an infinite value.")
        self.observed = ~np.isnan(value)
        if not self.observed.any():
            raise DataError("The trial has no values for this trait.")

        self.notes: list[str] = []
        self.n_plots = int(self.observed.sum())
        self.value = value[self.observed]
        self.mean = float(self.value.mean())
        self.centred = self.value - self.mean
        self.genotype, self.line, self.plots_per_line = np.unique(
            np.asarray(data.genotype, dtype=np.int64)[self.observed], return_inverse=True, return_counts=True
        )
        self.row, self.column = (np.asarray(axis, dtype=np.float64)[self.observed] for axis in (data.row, data.column))
        self.placed = np.isfinite(self.row) & np.isfinite(self.column)

        self._factors = [self._factor("replicate", data.rep), self._factor("treatment", data.treatment)]
        self._block = _crossed(self._factors[0], _codes(np.asarray(data.block, dtype=str)[self.observed]))
        self.fixed = self._estimable_effects()
        self.error_df = self.n_plots - len(self.genotype) - self.fixed.shape[1]

    def _factor(self, name: str, labels: Sequence[str]) -> Ints:
        given = np.asarray(labels, dtype=str)[self.observed]
        if 0 < (n_blank := int((given == "").sum())) < self.n_plots:
            self.notes.append(f"Plots with no {name} ({n_blank}) were treated as one further {name}.")
        return _codes(given)

    def line_means(self, columns: Floats) -> Floats:
        return incidence(self.line, len(self.genotype)).T @ columns / self.plots_per_line[:, None]

    def _estimable_effects(self) -> Floats:
        """Columns for the replicate and treatment contrasts that can be estimated within lines.

        They are orthonormal contrasts, so each factor's effects average zero and a line's coefficient is its
        least-squares mean. A contrast confounded with lines is left out, which does not depend on how levels are named.
        """
        indicators = [np.eye(codes.max() + 1)[codes] for codes in self._factors]
        levels = np.hstack(indicators)
        within_lines = levels - self.line_means(levels)[self.line]
        information, contrasts = np.linalg.eigh(within_lines.T @ within_lines)
        estimable = contrasts[:, information > 1e-8]
        if estimable.shape[1] < np.linalg.matrix_rank(levels) - 1:
            self.notes.append(
                "Some replicates or treatments share no line with the others, so their effects cannot be told from "
                "those of their lines. They were taken to be equal, and any real difference is in the lines' values."
            )
        return levels @ estimable

    def least_squares(self) -> tuple[Floats, Floats]:
        """Each line's mean adjusted for replicates and treatments, and each plot's residual."""
        columns = np.column_stack([self.value, self.fixed])
        means = self.line_means(columns)
        within = columns - means[self.line]
        effects = np.linalg.lstsq(within[:, 1:], within[:, 0])[0]
        return means[:, 0] - means[:, 1:] @ effects, within[:, 0] - within[:, 1:] @ effects

    def dummy_coding_shift(self) -> float:
        """What the REML log-likelihood gains when factors are coded 0/1, as ASReml prints it."""
        return float(sum(np.log(codes.max() + 1) for codes in self._factors)) / 2

    def _positions(self) -> Floats:
        return np.column_stack([self.row, self.column])[self.placed]

    def n_clashing(self) -> int:
        """The plots that share their position with another."""
        counts = np.unique(self._positions(), axis=0, return_counts=True)[1]
        return int(counts[counts > 1].sum())

    def random_term(self, name: str) -> Ints | None:
        """The term's levels, or None where it cannot be told from the fixed factors, the lines or the residual."""
        if name == "block":
            codes = self._block
        elif self.n_clashing():
            return None
        else:
            codes = _codes(self.row if name == "row" else self.column)  # plots without one share a level
        is_fixed = any(_crossed(factor, codes).max() == factor.max() for factor in self._factors)
        is_line = _crossed(self.line, codes).max() == codes.max() == self.line.max()
        return None if is_fixed or is_line or codes.max() + 1 == self.n_plots else codes

    def spacing(self) -> tuple[int, int]:
        """The step in which rows and columns are numbered: 10 for rows 10, 20, 40."""
        positions = self._positions()
        by_row, by_column = np.gcd.reduce((positions - positions.min(axis=0)).astype(np.int64), axis=0)
        return max(int(by_row), 1), max(int(by_column), 1)

    def spatial_obstacle(self) -> str | None:
        """Why the positions cannot carry a spatial model, if they cannot."""
        positions = self._positions()
        if not len(positions):
            return "the plots have no row and column"
        if n_clashing := self.n_clashing():
            return f"{n_clashing} plots share their row and column with another plot"
        if (n_unplaced := self.n_plots - len(positions)) > MAX_UNPLACED_SHARE * self.n_plots:
            return f"{n_unplaced} of {self.n_plots} plots have no row and column"
        if (positions != np.round(positions)).any() or np.abs(positions).max() > 1e15:
            return "some rows or columns are not whole numbers of a usable size"
        steps = positions / self.spacing()
        if np.median(KDTree(steps).query(steps, k=2, p=1)[0][:, 1]) > 3:
            return "by their rows and columns, most plots have no neighbour"
        limit = MAX_GRID_PLOTS if suits_grid(*positions.T) else MAX_SCATTERED_PLOTS
        if self.n_plots > limit:
            return f"a field of this shape can have at most {limit:,} plots"
        return None
