"""REML for `value = group mean + u + residual`, where u has covariance `var_u` times a relationship matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from analysis.methods.common import Floats, Ints
from analysis.methods.prediction.records import MIN_MISSED_SHARE, Records

MAX_ITERATIONS = 100
TOLERANCE = 1e-6
# Relative to the phenotypic variance. It keeps the covariance positive definite when lines are identical.
MIN_RESIDUAL = 1e-3


class Covariance:
    """The factored covariance V of the records, with the group means projected out.

    REML and BLUP both rest on P = inv(V) - inv(V) X inv(X' inv(V) X) X' inv(V), where X assigns lines to groups.
    """

    def __init__(self, relationship: Floats, var_u: float, line_variance: Floats, group: Ints) -> None:
        covariance = var_u * relationship
        covariance[np.diag_indices_from(covariance)] += line_variance
        self.factor = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        design = np.equal.outer(group, np.arange(group.max() + 1)).astype(np.float64)
        self.basis, self.triangle = np.linalg.qr(self._solve(design))

    def _solve(self, columns: Floats, transposed: bool = False) -> Floats:
        return linalg.solve_triangular(self.factor, columns, lower=True, trans=int(transposed), check_finite=False)

    def whiten(self, columns: Floats) -> Floats:
        """Columns whose plain inner products are the originals' products through P."""
        solved = self._solve(columns)
        return solved - self.basis @ (self.basis.T @ solved)

    def project(self, value: Floats) -> Floats:
        """P times `value`."""
        return self._solve(self.whiten(value), transposed=True)

    def group_means(self, value: Floats) -> Floats:
        return linalg.solve_triangular(self.triangle, self.basis.T @ self._solve(value))

    def log_likelihood(self, value: Floats) -> float:
        """The restricted log-likelihood, up to a constant."""
        half_log_determinant = np.log(np.diag(self.factor)).sum() + np.log(np.abs(np.diag(self.triangle))).sum()
        return float(-half_log_determinant - np.sum(self.whiten(value) ** 2) / 2)

    def traces(self, relationship: Floats, diagonal: Floats) -> Floats:
        """The traces of P times the relationship matrix and of P times a diagonal matrix."""
        lower = linalg.lapack.dpotri(self.factor, lower=True)[0]
        fixed = self._solve(self.basis, transposed=True)
        whole = 2 * np.vdot(lower.T, relationship) - np.diag(lower) @ np.diag(relationship)
        return np.array(
            [whole - np.vdot(fixed, relationship @ fixed), (np.diag(lower) - np.sum(fixed**2, axis=1)) @ diagonal]
        )


@dataclass(frozen=True)
class Solution:
    """Estimates on the records' standard scale. A line's u is its relationships to the records times `weight`."""

    var_u: float
    var_residual: float
    weight: Floats
    group_means: Floats
    converged: bool
    iterations: int


def solve_reml(relationship: Floats, records: Records) -> Solution:
    """Estimate both variances, and with them the group means and breeding values.

    The residual is linear in one parameter on either side of the point where the stated errors stop fitting (see
    `records`). Above it, the missed variance is added to them; only if the maximum is on that edge is the other side
    searched, where errors and missed variance shrink together.
    """
    typical = records.typical_error
    edge = max(typical / (1 - MIN_MISSED_SHARE), MIN_RESIDUAL)
    start = np.array([0.5 / np.diag(relationship).mean(), max(0.5, edge)])
    solution = _maximise(relationship, records, start, (edge, np.inf), np.ones(len(relationship)))
    if MIN_RESIDUAL < edge >= solution.var_residual * (1 - TOLERANCE):
        start[1] = min(0.5, edge)
        solution = _maximise(relationship, records, start, (MIN_RESIDUAL, edge), records.line_variances(edge) / edge)
    return solution


def _maximise(
    relationship: Floats, records: Records, variances: Floats, residual_range: tuple[float, float], slope: Floats
) -> Solution:
    """Average-information steps within bounds. `slope` is the derivative of the lines' residual variances."""
    lowest, highest = np.array([0, residual_range[0]]), np.array([np.inf, residual_range[1]])
    size = np.array([np.diag(relationship).mean(), 1])

    def factorise(variances: Floats) -> Covariance:
        return Covariance(relationship, variances[0], records.line_variances(variances[1]), records.group)

    covariance = factorise(variances)
    converged, iterations = False, 0
    while not converged and iterations < MAX_ITERATIONS:
        iterations += 1
        projected = covariance.project(records.value)
        working = np.column_stack([relationship @ projected, slope * projected])
        score = (projected @ working - covariance.traces(relationship, slope)) / 2
        whitened = covariance.whiten(working)
        target = _bounded_newton(variances, score, whitened.T @ whitened / 2, lowest, highest)

        reached = covariance.log_likelihood(records.value)
        while np.abs(target - variances) @ size > TOLERANCE * (variances @ size):
            candidate = factorise(target)
            # Demanding a fair part of the predicted gain stops full steps from bouncing across a flat maximum.
            if candidate.log_likelihood(records.value) >= reached + 0.2 * score @ (target - variances):
                variances, covariance = target, candidate
                break
            target = (variances + target) / 2
        else:
            converged = True
    return Solution(
        var_u=float(variances[0]),
        var_residual=float(variances[1]),
        weight=variances[0] * covariance.project(records.value),
        group_means=covariance.group_means(records.value),
        converged=converged,
        iterations=iterations,
    )


def _bounded_newton(point: Floats, score: Floats, information: Floats, lowest: Floats, highest: Floats) -> Floats:
    """The maximum within bounds of the quadratic with this slope and curvature at `point`."""
    # The ridge matters where the data cannot tell the two variances apart, as with wholly unrelated lines.
    root = linalg.cholesky(information + 1e-10 * np.trace(information) * np.eye(2))
    goal = root @ point + linalg.solve_triangular(root, score, trans=1)
    best = optimize.lsq_linear(root, goal, bounds=(lowest, highest), method="bvls", tol=1e-14)
    return np.where(best.active_mask < 0, lowest, np.clip(best.x, lowest, highest))
