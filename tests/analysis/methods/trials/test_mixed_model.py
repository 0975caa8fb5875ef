"""The structured algebra against the textbook formulae on dense matrices."""

import numpy as np
import pytest

from analysis.methods.trials.cholesky import Cholesky
from analysis.methods.trials.field import Grid, Scatter
from analysis.methods.trials.mixed_model import MixedModel, Solution
from analysis.methods.trials.residuals import Independent, Spatial
from tests.analysis.methods.trials.simulated import simulate, take, without_positions

PARAMETERS = {
    "genotype": 0.7,
    "block": 0.3,
    "spatial": 1.5,
    "nugget": 0.4,
    "rho_row": 0.7,
    "rho_col": -0.4,
    "residual": 0.6,
}


def dense_fit(model, parameters):
    """The log-likelihood, the line effects and their error covariance."""
    structure, n_plots = model.residual, len(model.value)
    if isinstance(structure, Spatial):
        rows, columns = (np.abs(np.subtract.outer(axis, axis)) for axis in (structure.row, structure.column))
        field = np.nan_to_num(parameters["rho_row"] ** rows * parameters["rho_col"] ** columns)
        np.fill_diagonal(field, 1)
        variance = parameters["spatial"] * field + parameters["nugget"] * np.eye(n_plots)
    else:
        variance = np.diag(structure.known + parameters["residual"])
    variance += parameters["block"] * np.equal.outer(model.random["block"], model.random["block"])
    lines = np.eye(model.n_lines)[structure.line]
    if model.lines_random:
        variance += parameters["genotype"] * lines @ lines.T
    fixed = model.fixed if model.lines_random else np.hstack([lines, model.fixed])
    weighted = np.linalg.solve(variance, fixed)
    covariance = np.linalg.inv(fixed.T @ weighted)
    projection = np.linalg.inv(variance) - weighted @ covariance @ weighted.T
    deviance = (
        np.linalg.slogdet(variance)[1] - np.linalg.slogdet(covariance)[1] + model.value @ projection @ model.value
    )
    if model.lines_random:
        gain = parameters["genotype"] * lines.T @ projection
        return -deviance / 2, gain @ model.value, parameters["genotype"] * (np.eye(model.n_lines) - gain @ lines)
    head = slice(model.n_lines)
    return -deviance / 2, (covariance @ weighted.T @ model.value)[head], covariance[head, head]


@pytest.mark.parametrize("lines_random", [True, False])
@pytest.mark.parametrize("layout", ["independent", "grid", "scatter"])
def test_solution_agrees_with_dense_algebra(layout, lines_random):
    rng = np.random.default_rng(1)
    data = without_positions(take(simulate(1, rows=9, columns=7, reps=3)[0], rng.permutation(63)[:55]), [3, 8, 20])
    line = np.unique(data.genotype, return_inverse=True)[1]
    if layout == "independent":
        structure = Independent(line, rng.uniform(0.1, 1, 55))
    else:
        shear = 2 * data.row if layout == "scatter" else 0
        structure = Spatial(line, data.row + 2 * (data.row > 4), data.column + shear, nugget=True)
        assert isinstance(structure.layout, Scatter if layout == "scatter" else Grid)
    fixed = np.column_stack([np.ones((55, int(lines_random))), rng.normal(size=(55, 2))])
    model = MixedModel(data.value, structure, fixed, {"block": np.arange(55) % 6}, lines_random)

    solution = Solution(model, PARAMETERS, rescale=layout != "independent")
    at = solution.parameters
    loglik, lines, covariance = dense_fit(model, at)
    assert solution.loglik == pytest.approx(loglik)
    assert solution.lines == pytest.approx(lines)
    assert solution.line_variances() == pytest.approx(covariance.diagonal())
    assert solution.line_weights() == pytest.approx(np.linalg.inv(covariance).diagonal())
    differences = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    assert solution.mean_variance_of_difference() == pytest.approx(differences[np.triu_indices(len(lines), 1)].mean())

    def slope(name):
        above, below = (dense_fit(model, at | {name: at[name] + step})[0] for step in (1e-5, -1e-5))
        return (above - below) / 2e-5

    assert solution.derivatives()[0] == pytest.approx([slope(name) for name in model.names], rel=1e-4, abs=1e-5)


def test_an_indefinite_matrix_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        Cholesky(np.array([[1.0, 2.0], [2.0, 1.0]]))
