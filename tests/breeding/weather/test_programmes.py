"""The weather of two real programmes. Their trials are registered directly, as loading the plots would name them."""

import pandas as pd
import pytest
from django.core.management import CommandError

from breeding.models import Location, Trial, WeatherDay
from breeding.weather.formats.reader import read_weather
from breeding.weather.formats.records import Choices
from core.tables.source import Source
from tests.reference import reference

TOWNS = {
    **{"Aurora": ["NYH1", "NYH2", "NYH3"], "CollegeStation": ["TXH1"], "Columbia": ["MOH1"]},
    **{"Georgetown": ["DEH1"], "Waterloo": ["ONH1"], "WestMadison": ["WIH1"]},
}
FALLBACKS = {"IButton1", "IButton2", "IButton3", "Hobo", "Airport"}
DERIVED = {
    **{"Temp_min": "temperature_min", "Temp_mean": "temperature_mean", "Temp_max": "temperature_max"},
    **{"DayLength": "day_length", "Precipitation": "rain"},
}


def maize(name):
    return reference(f"programmes/g2f_maize/{name}.csv.gz")


def lentil(name):
    return reference(f"programmes/agile_lentil/{name}")


def raw(start):
    return next(lentil("weather_raw").glob(f"{start}_*"))


def register(programme, locations_by_trial):
    places = {name: Location(programme=programme, name=name) for name in set(locations_by_trial.values())}
    Location.objects.bulk_create(places.values())
    Trial.objects.bulk_create(
        Trial(programme=programme, name=name, location=places[place]) for name, place in locations_by_trial.items()
    )


def test_maize(winnow, programme):
    names = pd.read_csv(maize("trial_metadata"), encoding="latin1").query("Year < 2018").Env
    register(programme, {name: name.rpartition("_")[0] for name in names})
    said = winnow("load", "locations", maize("trial_metadata"), "--skip-bad-rows").err
    assert "IAH1 is not one place" in said and 'unknown trial "DEH1_2018"' in said
    assert Trial.objects.values_list("latitude", "longitude").get(name="IAH1_2015") == (41.99762, -93.69622)
    assert Location.objects.get(name="GAH1").latitude == pytest.approx(31.507, abs=0.002)

    winnow("load", "weather", maize("weather_daily_full_year"))
    table = pd.read_csv(maize("weather_daily_full_year"))
    ames = WeatherDay.objects.filter(location__name="IAH1", date__year=2015)
    expected = table.query("Env == 'IAH1_2015'")[["T2M_MAX", "PRECTOTCORR", "ALLSKY_SFC_SW_DWN"]]
    assert [list(day) for day in ames.values_list("temperature_max", "rain", "radiation")] == expected.values.tolist()
    assert WeatherDay.objects.count() == len(table) == 7206

    shares = [f"--share={town}={code}" for town, codes in TOWNS.items() for code in codes]
    winnow("load", "weather", maize("weather_daily_season"), *shares, "--fill-gaps")
    assert [WeatherDay.objects.filter(location__name=code).count() for code in TOWNS["Aurora"]] == [787] * 3
    assert not WeatherDay.objects.exclude(flagged={}).exists()


def test_lentil_days_and_impossible_readings(winnow, programme):
    table = pd.read_csv(lentil("weather_daily.csv.gz"))
    register(programme, {name: name.rpartition(" ")[0] for name in table.Expt})
    winnow("load", "weather", lentil("weather_daily.csv.gz"))
    assert WeatherDay.objects.count() == len(table)
    with pytest.raises(CommandError, match="Evaporation: no unit is given"):
        winnow("load", "weather", raw("bardiya__nepal_2017"), "--fill-gaps")
    winnow("load", "weather", raw("bardiya__nepal_2017"), "--fill-gaps", "--measurement", "Evaporation=extra")
    flags = WeatherDay.objects.filter(location__name="Bardiya, Nepal").values_list("flagged", flat=True)
    assert {147.4, 123.8} <= {flag["value"] for day in flags for flag in day.values()}


@pytest.mark.parametrize("start", ["central_ferry__usa_2018", "metaponto__italy_2016", "sutherland__canada_2017"])
def test_logger_records_give_the_days_derived_elsewhere(start):
    weather = read_weather(Source(raw(start)), Choices(fallback_loggers=FALLBACKS))
    ((site, days),) = weather.days.items()
    ours = pd.DataFrame({str(day.date): day.values for day in days}).T
    table = pd.read_csv(lentil("weather_daily.csv.gz"), index_col="Date")
    theirs = table[table.Expt == f"{site.location} {start[-4:]}"][list(DERIVED)].rename(columns=DERIVED)
    pd.testing.assert_frame_equal(ours.loc[theirs.index, theirs.columns], theirs, atol=0.006, check_names=False)
    floods = {str(day.date): round(day.flagged["rain"]["value"]) for day in days if "rain" in day.flagged}
    assert floods == ({"2018-04-07": 3681, "2018-04-08": 2971} if "ferry" in start else {})
