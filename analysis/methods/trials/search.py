"""Where to start REML. A spatial likelihood often has several maxima: short-range, long-range, or with negative rho."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import minimum_filter

from analysis.methods.common import Floats
from analysis.methods.trials.field import EMPTY, Grid, autoregression
from analysis.methods.trials.mixed_model import MixedModel, Solution
from analysis.methods.trials.reml import find_maxima
from analysis.methods.trials.residuals import Independent, Spatial

Start = tuple[float, float, float]
"""rho_row, rho_col, and the ratio of spatial variance to nugget."""

STANDARD_STARTS: tuple[Start, ...] = ((0.3, 0.3, 4.0), (0.9, 0.9, 1.0), (0.95, 0.1, 0.5), (0.1, 0.95, 0.5))
SCREENED_RHOS = np.array([-0.95, -0.6, -0.25, 0.1, 0.4, 0.65, 0.82, 0.93, 0.98, 0.997])
SCREENED_RATIOS = np.array([0.02, 0.06, 0.2, 0.5, 1.2, 3.0, 10.0, 50.0])
PLAUSIBLE_DEFICIT = 6.0
"""A start is worth trying when the screening likelihood there is within this of its highest."""
MAX_PEAKS = 4


def fit_reml(model: MixedModel, near: Sequence[Mapping[str, float]] = ()) -> list[Solution]:
    """The maxima of a model's likelihood, best first. `near` holds the maxima of a closely related model, if known."""
    if not isinstance(model.residual, Spatial):
        return find_maxima(model, [*near, _even_start(model)])

    plain = MixedModel(model.value, Independent(model.residual.line), model.fixed, model.random, model.lines_random)
    [plain_fit, *_] = find_maxima(plain, [_even_start(plain)])
    variance = plain_fit.parameters["residual"]
    others = {name: max(value, variance / 20) for name, value in plain_fit.parameters.items()}
    starts = [
        others
        | {"rho_row": rho_row, "rho_col": rho_col}
        | {"spatial": variance * max(ratio / (1 + ratio), ratio / 10), "nugget": variance / (1 + min(ratio, 4))}
        for rho_row, rho_col, ratio in _screen(model.residual, plain_fit.residuals(), thorough=bool(model.random))
    ]
    return find_maxima(model, [*near, *starts])


def _even_start(model: MixedModel) -> dict[str, float]:
    """Equal variances. Their common size matters only beside known variances, since otherwise it is rescaled."""
    size = float(np.median(model.residual.known)) or float(model.value.var())
    return dict.fromkeys(model.names, size)


def _screen(structure: Spatial, residuals: Floats, thorough: bool) -> list[Start]:
    """The peaks of a cheap stand-in for the likelihood, highest first, then the standard starts it cannot rule out.

    The stand-in treats the residuals of a non-spatial fit as a complete field with only a mean to estimate. That needs
    no equations for the lines, so a whole lattice of parameter values costs less than one true evaluation.
    Random rows, columns or blocks hide the trend from it, so with those (`thorough`) it rules out nothing.
    """
    grid = structure.layout
    if not isinstance(grid, Grid):
        return list(STANDARD_STARTS)
    record = structure.record[: len(grid.plot)]
    field = np.where(record == EMPTY, 0.0, residuals[record] / residuals.std()).reshape(len(grid.rows), -1)
    row_rhos, column_rhos = (SCREENED_RHOS if len(axis) > 1 else np.zeros(1) for axis in (grid.rows, grid.columns))
    row_values, row_vectors = np.linalg.eigh([autoregression(grid.rows, rho)[0] for rho in row_rhos])
    column_values, column_vectors = np.linalg.eigh([autoregression(grid.columns, rho)[0] for rho in column_rhos])
    ratios = SCREENED_RATIOS if "nugget" in structure.names else np.array([1e6])

    loglik = np.empty((len(row_rhos), len(column_rhos), len(ratios)))
    for index, (values, vectors) in enumerate(zip(row_values, row_vectors, strict=True)):
        data, ones = (
            (vectors.T @ matrix @ column_vectors).reshape(len(column_rhos), -1)
            for matrix in (field, np.ones_like(field))
        )
        spectrum = (values[:, None] * column_values[:, None, :]).reshape(len(column_rhos), 1, -1)
        precision = 1 / (ratios[:, None] * spectrum + 1)
        squares, cross, count = np.moveaxis(precision @ np.stack([data**2, data * ones, ones**2], axis=-1), -1, 0)
        deviance = (field.size - 1) * np.log(squares - cross**2 / count) + np.log(count) - np.log(precision).sum(axis=2)
        loglik[index] = -deviance / 2

    deficit = np.round(loglik.max() - loglik.max(axis=2), 6)  # so that rounding error never decides the order
    is_peak = (deficit <= minimum_filter(deficit, size=3, mode="nearest")) & (deficit < PLAUSIBLE_DEFICIT)
    peaks = sorted(np.argwhere(is_peak).tolist(), key=lambda peak: deficit[tuple(peak)])[:MAX_PEAKS]
    starts = [(row_rhos[i], column_rhos[j], min(ratios[loglik[i, j].argmax()], 50.0)) for i, j in peaks]
    for start in STANDARD_STARTS:
        nearest = np.abs(row_rhos - start[0]).argmin(), np.abs(column_rhos - start[1]).argmin()
        if thorough or deficit[nearest] < PLAUSIBLE_DEFICIT:
            starts.append(start)
    return starts
