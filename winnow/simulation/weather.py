"""Invented locations and their growing seasons."""

from dataclasses import dataclass

import numpy as np

LOCATIONS = (
    "Mockville", "Simfield", "Dummy Downs", "Fable Creek", "Notional Plains", "Figment Flat", "Makebelieve Hill",
    "Pretend Ridge", "Phantom Wells", "Fiction Springs", "Mirage Lake", "Nowhere Siding", "Replica Vale", "Sham Gully",
    "Imaginary Bend", "Placebo Park",
)  # fmt: skip

# Rain (mm), evaporation (mm) and mean daily maximum (Celsius) from sowing to harvest.
WEATHER_MEANS = np.array([280.0, 620.0, 19.0])
WEATHER_SDS = np.array([70.0, 80.0, 1.3])
# Wet seasons tend to be cool, with little evaporation.
WEATHER_CORRELATIONS = np.array([[1.0, -0.3, -0.4], [-0.3, 1.0, 0.5], [-0.4, 0.5, 1.0]])
LOCATION_SHARE, YEAR_SHARE, LOCAL_SHARE = 0.35, 0.35, 0.3


@dataclass(frozen=True)
class Season:
    rain: float
    evaporation: float
    temperature: float

    @property
    def anomalies(self) -> np.ndarray:
        """The three variables in standard deviations from the long-term mean."""
        return (np.array([self.rain, self.evaporation, self.temperature]) - WEATHER_MEANS) / WEATHER_SDS


def draw_seasons(years: range, rng: np.random.Generator) -> dict[tuple[str, int], Season]:
    """The season at each location in each year: its climate, the year across the region, and local chance."""

    def draw(share: float) -> np.ndarray:
        return rng.multivariate_normal(np.zeros(3), share * WEATHER_CORRELATIONS, method="cholesky")

    climates = {location: draw(LOCATION_SHARE) for location in LOCATIONS}
    seasons = {}
    for year in years:
        regional = draw(YEAR_SHARE)
        for location, climate in climates.items():
            anomalies = np.clip(climate + regional + draw(LOCAL_SHARE), -2.5, 2.5)
            seasons[location, year] = Season(*(WEATHER_MEANS + WEATHER_SDS * anomalies).round(1).tolist())
    return seasons
