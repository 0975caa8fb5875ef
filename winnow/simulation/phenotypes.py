"""What is measured on a plot: genetics, environment, their interaction, field trend and error."""

import numpy as np

from winnow.simulation.design import Layout
from winnow.simulation.traits import ADDITIVE_SHARE, TRAITS, Trait, draw_architecture
from winnow.simulation.weather import Season

# Responses to one standard deviation of rain, evaporation and temperature.
LOG_YIELD_RESPONSE = np.array([0.2, -0.07, -0.05])
GREY_MOULD_RESPONSE = np.array([0.35, -0.1, 0.0])
YIELD_SENSITIVITY_SDS = np.array([0.45, 0.3, 0.2])  # between lines, in additive standard deviations

# In the trait's genetic standard deviations.
TRIAL_SD = 0.4
REPLICATE_SD = 0.25
LINE_BY_TRIAL_SD = 0.25

SENSITIVITY_LOCI = 150
MISSING_PLOT_RATE = 0.015


class PhenotypeModel:
    def __init__(
        self, dosages: np.ndarray, founders: int, true_values: dict[str, np.ndarray], rng: np.random.Generator
    ) -> None:
        self._rng = rng
        self._genetic_values = {
            trait.name: true_values[trait.name]
            + rng.normal(0, trait.genetic_sd * np.sqrt(1 - ADDITIVE_SHARE), len(dosages))
            for trait in TRAITS
        }
        self._sensitivities = np.column_stack(
            [
                draw_architecture(dosages[:founders], rng, small_loci=SENSITIVITY_LOCI, sd=sd).values(dosages)
                for sd in YIELD_SENSITIVITY_SDS
            ]
        )

    def observe(self, names: tuple[str, ...], layout: Layout, season: Season | None) -> dict[str, np.ndarray]:
        """The named traits on each plot. A lost plot is NaN for all of them."""
        lost = self._rng.random(len(layout)) < MISSING_PLOT_RATE
        return {
            trait.name: np.where(lost, np.nan, self._measure(trait, layout, season))
            for trait in TRAITS
            if trait.name in names
        }

    def _measure(self, trait: Trait, layout: Layout, season: Season | None) -> np.ndarray:
        rng = self._rng
        genetic = self._genetic_values[trait.name]
        values = genetic[layout.lines] + rng.normal(0, trait.nugget_sd, len(layout))
        values += trait.genetic_sd * (
            rng.normal(0, TRIAL_SD)
            + rng.normal(0, REPLICATE_SD, layout.reps.max())[layout.reps - 1]
            + rng.normal(0, LINE_BY_TRIAL_SD, len(genetic))[layout.lines]
        )
        if season is not None:
            values += self._weather_effect(trait, season, layout.lines)
        if layout.rows is not None and layout.columns is not None:
            values += trait.nugget_sd * rng.uniform(0.8, 1.4) * field_trend(layout.rows, layout.columns, rng)
        return np.clip(values, trait.minimum, trait.maximum).round(trait.decimals)

    def _weather_effect(self, trait: Trait, season: Season, lines: np.ndarray) -> np.ndarray:
        if trait.name == "botrytis":
            return np.full(len(lines), GREY_MOULD_RESPONSE @ season.anomalies)
        shared = trait.mean * np.expm1(LOG_YIELD_RESPONSE @ season.anomalies)
        return shared + trait.additive_sd * self._sensitivities[lines] @ season.anomalies


def field_trend(rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An AR1 x AR1 surface of variance 1. Plots are long and narrow, so neighbouring rows are the more alike."""
    row_factor = _ar1_factor(rows.max(), rng.uniform(0.7, 0.9))
    column_factor = _ar1_factor(columns.max(), rng.uniform(0.4, 0.7))
    surface = row_factor @ rng.standard_normal((rows.max(), columns.max())) @ column_factor.T
    return surface[rows - 1, columns - 1]


def _ar1_factor(length: int, correlation: float) -> np.ndarray:
    steps = np.arange(length)
    return np.linalg.cholesky(correlation ** np.abs(steps[:, None] - steps))
