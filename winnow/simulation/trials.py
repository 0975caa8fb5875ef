"""Which lines are tested where, year by year."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from winnow.simulation.design import Layout, randomise
from winnow.simulation.phenotypes import PhenotypeModel
from winnow.simulation.population import Population
from winnow.simulation.sizes import Size
from winnow.simulation.weather import LOCATIONS, Season, draw_seasons

CHECKS = 6
REPS_BY_STAGE = {2: 2, 3: 3}
SCREEN_REPS = 2
# Code -> (location, traits).
SCREENS = {
    "ABH": ("Simulated Growth Room", ("ascochyta_hurricane",)),
    "ABN": ("Simulated Growth Room", ("ascochyta_nipper",)),
    "BOR": ("Simulated Glasshouse", ("boron",)),
    "SAL": ("Simulated Glasshouse", ("salinity",)),
    "QUALITY": ("Simulated Seed Lab", ("grain_weight", "seed_size", "protein")),
}


@dataclass(frozen=True, eq=False)
class Trial:
    name: str
    location: str
    year: int
    stage: int | None  # None outside the field, as is the season
    season: Season | None
    layout: Layout
    values: dict[str, np.ndarray]  # trait -> one value per plot, NaN where missing


def run_trials(size: Size, population: Population, model: PhenotypeModel, rng: np.random.Generator) -> Iterator[Trial]:
    """Lines enter stage 2 and the screens in one year, and the best of them go on to stage 3 in the next."""
    seasons = draw_seasons(size.years, rng)
    checks = population.best(np.arange(size.founders), CHECKS)
    sites = LOCATIONS[: size.yield_trials_per_year + size.yield_trials_per_year // 3]
    for year in size.years:
        last_year = np.setdiff1d(np.flatnonzero(population.entry_years == year - 1), checks)
        entries = {2: np.flatnonzero(population.entry_years == year), 3: population.best(last_year, size.stage_3_lines)}
        stage_3_trials = size.stage_3_trials_per_year if len(last_year) else 0
        stages = [2] * (size.yield_trials_per_year - stage_3_trials) + [3] * stage_3_trials
        locations = rng.choice(sites, len(stages), replace=False).tolist()
        rain = {site: seasons[site, year].rain for site, stage in zip(locations, stages, strict=True) if stage == 2}
        mouldy = sorted(rain, key=rain.__getitem__, reverse=True)[: size.grey_mould_trials.get(year, 0)]

        for location, stage in zip(locations, stages, strict=True):
            layout = randomise(entries[stage], checks, REPS_BY_STAGE[stage], rng, field=True)
            season = seasons[location, year]
            values = model.observe(("yield", "botrytis") if location in mouldy else ("yield",), layout, season)
            yield Trial(f"{year}-S{stage}-{location.replace(' ', '')}", location, year, stage, season, layout, values)

        if year in size.screening_years:
            for code, (location, traits) in SCREENS.items():
                # Screening last year's best again links the years by more than the checks.
                layout = randomise(np.concatenate([entries[2], entries[3]]), checks, SCREEN_REPS, rng, field=False)
                yield Trial(f"{year}-{code}", location, year, None, None, layout, model.observe(traits, layout, None))
