"""A whole simulated programme, from a size and a seed."""

from dataclasses import dataclass

import numpy as np

from winnow.simulation.genome import MarkerMap, make_founders, make_map
from winnow.simulation.phenotypes import PhenotypeModel
from winnow.simulation.population import breed
from winnow.simulation.sizes import SIZES
from winnow.simulation.traits import TRAITS, Architecture, Trait, draw_trait_architectures
from winnow.simulation.trials import Trial, run_trials


@dataclass(frozen=True, eq=False)
class SimulatedProgramme:
    """Arrays with one entry per line follow the order of `line_names`, in which parents precede their progeny."""

    seed: int
    line_names: list[str]
    pedigree: dict[str, tuple[str, str] | None]  # female and male; None for a founder
    marker_map: MarkerMap
    dosages: np.ndarray  # int8, lines x markers: the true count of ALT alleles
    traits: tuple[Trait, ...]
    architectures: dict[str, Architecture]
    true_values: dict[str, np.ndarray]  # breeding values in the trait's unit, in an average season
    trials: list[Trial]

    @property
    def years(self) -> list[int]:
        return sorted({trial.year for trial in self.trials})

    @property
    def tested(self) -> np.ndarray:
        """Whether each line is in any trial."""
        sown = np.concatenate([trial.layout.lines for trial in self.trials])
        return np.isin(np.arange(len(self.line_names)), sown)


def simulate(size: str = "small", seed: int = 1) -> SimulatedProgramme:
    if size not in SIZES:
        raise ValueError(f"There is no size {size!r}. Choose from: {', '.join(SIZES)}.")
    dimensions = SIZES[size]
    rng = np.random.default_rng(seed)
    marker_map = make_map(dimensions.markers, rng)
    founders = make_founders(dimensions.founders, marker_map, rng)
    architectures = draw_trait_architectures(founders.sum(axis=1), rng)
    population = breed(dimensions, founders, marker_map, architectures, rng)
    true_values = {name: architecture.values(population.dosages) for name, architecture in architectures.items()}
    model = PhenotypeModel(population.dosages, dimensions.founders, true_values, rng)
    names = population.names
    return SimulatedProgramme(
        seed=seed,
        line_names=names,
        pedigree={
            name: (names[parents[0]], names[parents[1]]) if parents else None
            for name, parents in zip(names, population.parents, strict=True)
        },
        marker_map=marker_map,
        dosages=population.dosages,
        traits=TRAITS,
        architectures=architectures,
        true_values=true_values,
        trials=list(run_trials(dimensions, population, model, rng)),
    )
