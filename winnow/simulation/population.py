"""Cycles of crossing, selfing and selection."""

from dataclasses import dataclass

import numpy as np

from winnow.simulation.genome import MarkerMap, cross
from winnow.simulation.sizes import Size
from winnow.simulation.traits import TRAITS, Architecture

SELFING_GENERATIONS = 4  # F5 plants, still heterozygous at a sixteenth of the loci where their parents differ
YEARS_FROM_TRIAL_TO_PROGENY = 2  # far quicker than life, so that a few years hold more than one cycle
SECONDARY_TRAIT_WEIGHT = 0.12  # in the breeder's index, where yield has 1
MERIT_ERROR_SD = 1.2  # the breeder does not know true values


@dataclass(frozen=True, eq=False)
class Population:
    """One entry per line, parents before their progeny."""

    names: list[str]
    parents: list[tuple[int, int] | None]  # female and male; None for a founder
    entry_years: np.ndarray  # of the first trial; for young lines, the year after the last trials
    dosages: np.ndarray
    merit: np.ndarray  # the breeder's imperfect opinion

    def best(self, lines: np.ndarray, count: int) -> np.ndarray:
        return lines[np.argsort(-self.merit[lines])[:count]]


def breed(
    size: Size,
    founders: np.ndarray,
    marker_map: MarkerMap,
    architectures: dict[str, Architecture],
    rng: np.random.Generator,
) -> Population:
    cohorts = dict.fromkeys(size.years, size.lines_per_year) | {size.years.stop: size.young_lines}
    entry_years = np.repeat([size.years.start, *cohorts], [size.founders, *cohorts.values()])
    population = Population(
        names=[f"SIM-CV{number:02d}" for number in range(1, size.founders + 1)],
        parents=[None] * size.founders,
        entry_years=entry_years,
        dosages=np.empty((len(entry_years), len(marker_map)), dtype=np.int8),
        merit=np.empty(len(entry_years)),
    )
    plants = list(founders)

    def assess_newest(count: int) -> None:
        newest = slice(len(plants) - count, len(plants))
        population.dosages[newest] = [plant[0] + plant[1] for plant in plants[newest]]
        index = _selection_index(population.dosages[newest], architectures)
        population.merit[newest] = index + rng.normal(0, MERIT_ERROR_SD, count)

    assess_newest(size.founders)
    for year, count in cohorts.items():
        proven = np.flatnonzero(entry_years <= year - YEARS_FROM_TRIAL_TO_PROGENY)
        crossing_block = population.best(proven, size.parents_per_year) if len(proven) else np.arange(size.founders)
        for family, members in enumerate(np.array_split(np.arange(count), count // size.family_size), start=1):
            female, male = rng.choice(crossing_block, 2, replace=False).tolist()
            hybrid = cross(plants[female], plants[male], marker_map, rng)
            for number in range(1, len(members) + 1):
                plants.append(_single_seed_descent(hybrid, marker_map, rng))
                population.names.append(f"SIM-{year % 100:02d}{family:02d}-{number:02d}")
                population.parents.append((female, male))
        assess_newest(count)
    return population


def _single_seed_descent(plant: np.ndarray, marker_map: MarkerMap, rng: np.random.Generator) -> np.ndarray:
    for _ in range(SELFING_GENERATIONS):
        plant = cross(plant, plant, marker_map, rng)
    return plant


def _selection_index(dosages: np.ndarray, architectures: dict[str, Architecture]) -> np.ndarray:
    index = np.zeros(len(dosages))
    for trait in TRAITS:
        weight = 1.0 if trait.name == "yield" else SECONDARY_TRAIT_WEIGHT
        sign = 1 if trait.direction == "higher" else -1
        index += sign * weight * (architectures[trait.name].values(dosages) - trait.mean) / trait.additive_sd
    return index
