"""What fitting and scoring return."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.methods.common import Floats, Ints


@dataclass(frozen=True)
class EffectDraws:
    """Thinned posterior draws of BayesR's effects per ALT copy, as compressed sparse rows, a row to a draw."""

    effect: NDArray[np.float32]
    marker: NDArray[np.int32]
    start: Ints


@dataclass(frozen=True)
class GblupSolution:
    """`var_u` multiplies the relationship matrix. The arrays have an entry for each training line, in order."""

    var_u: float
    line_variance: Floats
    group: Ints
    weight: Floats


@dataclass(frozen=True)
class MarkerModel:
    """All that is needed to score a line without a refit, in the trait's unit.

    A line's predicted phenotype is `intercept + (dosage - 2 * frequency) @ effect`. `prior_variance` is the variance
    of each effect before the phenotypes are seen, and `missing_variance` is what a missing call at each marker adds to
    the variance of a breeding value.
    """

    method: str
    frequency: Floats
    effect: Floats
    intercept: float
    prior_variance: Floats
    missing_variance: Floats
    posterior: EffectDraws | GblupSolution

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays, which `np.savez` stores without pickle."""
        own = {name: value for name, value in vars(self).items() if name != "posterior"}
        nested = {f"posterior_{name}": value for name, value in vars(self.posterior).items()}
        return {name: np.asarray(value) for name, value in (own | nested).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "MarkerModel":
        """The inverse of `to_arrays`."""

        def read(name: str) -> Any:
            array = arrays[name]
            return array if array.ndim else array.item()

        kind = {"bayesr": EffectDraws, "gblup": GblupSolution}[read("method")]
        posterior = kind(**{part.name: read(f"posterior_{part.name}") for part in fields(kind)})
        own = {part.name: read(part.name) for part in fields(cls) if part.name != "posterior"}
        return cls(**own, posterior=posterior)


@dataclass(frozen=True)
class Fit:
    """A trained model and what was learnt about the trait.

    For both methods `var_genetic` is the variance of breeding values among the training lines, and `var_residual` is
    that of a line whose BLUE has the median error. Each trace is chains x points, burn-in included, except
    `traces["sweep"]`, which numbers the points.
    """

    model: MarkerModel
    heritability: float
    var_genetic: float
    var_residual: float
    converged: bool
    inclusion_probability: Floats | None = None
    largest_class_probability: Floats | None = None
    diagnostics: dict[str, float | int | None] = field(default_factory=dict)
    traces: dict[str, Floats] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prediction:
    """Breeding values as deviations from a base; `base_level + gebv` is the predicted phenotype."""

    gebv: Floats
    sd: Floats
    reliability: Floats
    base_level: float
