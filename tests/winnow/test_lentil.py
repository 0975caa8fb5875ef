"""The AGILE lentil programme, as its owners saved it. It has weather and origins, but no parents."""

import pandas as pd

from breeding.models import Germplasm, Observation, Plot, Trial, WeatherDay
from breeding.weather.coverage import coverage_of
from tests.reference import reference


def test_the_lentil_programme_loads_with_its_lines_and_weather(winnow):
    lentil = reference("programmes/agile_lentil")
    winnow("load", "trials", lentil / "plots.csv.gz", "--create-missing", "--trait", "DTF")
    winnow("load", "auto", lentil / "lines.csv.gz", lentil / "weather_daily.csv.gz", "--match-loosely")
    plots, days = pd.read_csv(lentil / "plots.csv.gz"), pd.read_csv(lentil / "weather_daily.csv.gz")
    assert [model.objects.count() for model in (Trial, Plot, Germplasm)] == [18, 17_493, 324]
    assert (Observation.objects.count(), WeatherDay.objects.count()) == (plots.DTF.count(), len(days))
    assert Germplasm.objects.called("X3156.11_AGL").get().name == "3156-11 AGL"
    assert Germplasm.objects.get(name="CDC Asterix AGL").attribute("origin") == "Canada"
    assert {trial.name: str(trial.planted_on) for trial in Trial.objects.all()} == dict(
        plots.groupby("Expt").PlantingDate.min()
    )
    with_weather = {own.trial.name for own in coverage_of(Trial.objects.all()) if len(own.missing) < len(own.season)}
    assert with_weather == set(days.dropna(subset=["Temp_min", "Temp_max", "Precipitation"]).Expt)
