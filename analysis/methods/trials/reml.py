"""Maximise the REML likelihood by average information steps within bounds, from several starts.

Steps are taken in log(spatial variance) and atanh(rho), where the ridge of a smooth field is straight. The other
variances stay on their own scale, so that they can reach zero and leave it again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

from analysis.methods.common import Floats
from analysis.methods.trials.mixed_model import CORRELATIONS, MixedModel, Solution

RHO_CAP = 0.999
VARIANCE_FLOOR = 1e-9
"""Stands for zero, as a share of the total variance: the equations need each variance's reciprocal."""
SATURATED_FLOOR = 1e-6
"""The floor for an independent residual that random terms can replace: below it, its score is lost in rounding."""
CONVERGED_GAIN = 1e-6
"""A step that promises less log-likelihood than this moves no parameter by more than 0.0015 of its SE."""
MAX_ITERATIONS = 100


class NotConvergedError(ArithmeticError):
    """No start led to a maximum."""


@dataclass(frozen=True)
class _Summit:
    solution: Solution
    point: Floats
    information: Floats


class _Coordinates:
    """The scale on which steps are taken, and their limits."""

    def __init__(self, model: MixedModel) -> None:
        self.names, self.known = model.names, float(np.median(model.residual.known))
        self.is_rho = np.isin(model.names, CORRELATIONS)
        self.is_log = np.isin(model.names, ["spatial"])
        self.is_linear = ~self.is_rho & ~self.is_log
        self.floor = np.where(np.isin(model.names, ["residual"]) & bool(model.random), SATURATED_FLOOR, VARIANCE_FLOOR)

    def total_variance(self, point: Floats) -> float:
        return self.known + float(self.values(point)[~self.is_rho].sum())

    def _by_kind(self, rho: Floats, log: Floats | float, linear: Floats | float) -> Floats:
        return np.where(self.is_rho, rho, np.where(self.is_log, log, linear))

    def point(self, parameters: Mapping[str, float]) -> Floats:
        point = np.array([parameters[name] for name in self.names])
        point[self.is_rho], point[self.is_log] = np.arctanh(point[self.is_rho]), np.log(point[self.is_log])
        return point

    def values(self, point: Floats) -> Floats:
        values = point.copy()
        values[self.is_rho], values[self.is_log] = np.tanh(point[self.is_rho]), np.exp(point[self.is_log])
        return values

    def parameters(self, point: Floats) -> dict[str, float]:
        return dict(zip(self.names, self.values(point).tolist(), strict=True))

    def derivatives(self, solution: Solution, point: Floats) -> tuple[Floats, Floats]:
        values = self.values(point)
        chain = self._by_kind(1 - values**2, values, 1.0)
        score, information = solution.derivatives()
        return score * chain, information * np.outer(chain, chain)

    def step(self, point: Floats, score: Floats, curvature: Floats, reach: float) -> Floats:
        """The step that maximises the quadratic approximation, within the bounds and a box where it can be trusted."""
        total = self.total_variance(point)
        cap = np.arctanh(RHO_CAP)
        # A large variance falls by stages: a leap to zero is seldom right and costs a wasted evaluation.
        least = np.where(point > 0.05 * total, point / 10, self.floor * total)
        lower = self._by_kind(np.maximum(-cap - point, -reach), -2 * reach, np.minimum(least - point, 0))
        upper = self._by_kind(np.minimum(cap - point, reach), 2 * reach, 10 * total)

        # The small ridge keeps parameters that the data cannot tell apart where they are.
        diagonal = np.abs(curvature.diagonal())
        ridge = 1e-9 * diagonal + 1e-6 / np.where(self.is_linear, total, 1.0) ** 2
        unit = 1 / np.sqrt(diagonal + ridge)
        values, vectors = np.linalg.eigh((curvature + np.diag(ridge)) * np.outer(unit, unit))
        roots = np.sqrt(np.maximum(values, 1e-10))
        target = vectors.T @ (score * unit) / roots
        free = unit * (vectors @ (target / roots))
        if ((lower <= free) & (free <= upper)).all():
            return free
        bounded = lsq_linear(roots[:, None] * vectors.T, target, (lower / unit, upper / unit), method="bvls")
        return np.clip(bounded.x * unit, lower, upper)


def _with_secant(information: Floats, step: Floats, score_fall: Floats) -> Floats:
    """Correct the curvature along the last step to what was observed there (a BFGS update).

    Average information is only near the true curvature, and where it is far, as in a field with little trend, plain
    steps converge slowly.
    """
    predicted = information @ step
    expected, observed = step @ predicted, step @ score_fall
    if not 0 < expected < 2:
        return information
    if observed < 0.2 * expected:  # Powell's damping keeps the matrix positive definite
        share = 0.8 * expected / (expected - observed)
        score_fall, observed = share * score_fall + (1 - share) * predicted, 0.2 * expected
    return information - np.outer(predicted, predicted) / expected + np.outer(score_fall, score_fall) / observed


def _leads_nowhere_new(loglik: float, gain: float, target: Floats, summits: Sequence[_Summit]) -> bool:
    """Whether a climb is heading for a maximum already found, or is levelling off far below the best."""
    for summit in summits:
        offset = target - summit.point
        if loglik < summit.solution.loglik and offset @ summit.information @ offset < 1:
            return True
    return any(loglik + 4 * gain + 4 < summit.solution.loglik for summit in summits)


def _climb(model: MixedModel, start: Mapping[str, float], summits: Sequence[_Summit]) -> _Summit | None:
    """The maximum above a start, or None if it would add nothing to those known."""
    coordinates, rescale = _Coordinates(model), not model.residual.known.any()
    solution, reach = Solution(model, start, rescale), 0.8
    previous: tuple[Floats, Floats] | None = None
    for _ in range(MAX_ITERATIONS):
        point = coordinates.point(solution.parameters)
        score, information = coordinates.derivatives(solution, point)
        curvature = _with_secant(information, point - previous[0], previous[1] - score) if previous else information
        step = coordinates.step(point, score, curvature, reach)
        gain = float(step @ score - step @ curvature @ step / 2)
        if _leads_nowhere_new(solution.loglik, gain, point + step, summits):
            return None
        if gain < CONVERGED_GAIN:
            return _Summit(solution, point, information)

        for fraction in 0.3 ** np.arange(8):
            try:
                candidate = Solution(model, coordinates.parameters(point + fraction * step), rescale)
            except np.linalg.LinAlgError:
                continue
            if candidate.loglik > solution.loglik:
                break
        else:
            if gain < 1e-3:  # what is left is lost in rounding
                return _Summit(solution, point, information)
            break
        reach = min(2 * reach, 0.8) if fraction == 1 else max(reach / 3, 0.05)
        solution, previous = candidate, (point, score)
    raise NotConvergedError("the likelihood did not reach a maximum")


def find_maxima(model: MixedModel, starts: Sequence[Mapping[str, float]]) -> list[Solution]:
    """The distinct maxima reached from the starts, best first. Put the most promising start first."""
    summits: list[_Summit] = []
    for start in starts:
        try:
            summit = _climb(model, start, summits)
        except (NotConvergedError, np.linalg.LinAlgError):
            continue
        if summit:
            summits.append(summit)
    if not summits:
        raise NotConvergedError("the likelihood did not reach a maximum")
    # Rounded, so that between equal maxima the order of the starts decides and rounding error does not.
    best = max(summit.solution.loglik for summit in summits)
    return sorted((summit.solution for summit in summits), key=lambda solution: round(best - solution.loglik, 4))


def estimates(solution: Solution) -> dict[str, float]:
    """The parameters as they are reported: a variance at its floor is zero."""
    parameters, coordinates = solution.parameters, _Coordinates(solution.model)
    floors = coordinates.floor * coordinates.total_variance(coordinates.point(parameters))
    # On the log scale the spatial variance only approaches zero, so it is judged beside the nugget.
    floors[coordinates.is_log] = 1e-6 * parameters.get("nugget", 0.0)
    return {
        name: 0.0 if name not in CORRELATIONS and value < 10 * floor else value
        for (name, value), floor in zip(parameters.items(), floors, strict=True)
    }
