"""The public samples of each format, against the values that their README gives."""

from datetime import date

import pytest

from breeding.weather.formats.reader import read_weather, recognise
from breeding.weather.formats.records import Site
from core.tables.glance import Glance
from core.tables.source import Source
from tests.reference import reference


def sample(name):
    source = Source(reference(f"formats/weather/{name}"))
    weather = read_weather(source)
    assert recognise(Glance.at(source)) >= 0.8
    assert not weather.problems
    ((site, days),) = weather.days.items()
    assert not any(day.flagged for day in days)
    return site, sorted(days, key=lambda day: day.date)


def spot(day, *names):
    return [day.values[name] for name in names or ("rain", "temperature_max", "temperature_min")]


def rain(days):
    return pytest.approx(sum(day.values["rain"] for day in days))


def test_silo_patched_point():
    site, days = sample("silo_patched_point.csv")
    assert site == Site("", "", "8137", "WONGAN HILLS", -30.8917, 116.7186, 283)
    assert (len(days), days[0].date, rain(days)) == (31, date(2021, 6, 1), 32.8)
    assert spot(days[20]) == [16.4, 11.5, 6.9]
    assert days[5].codes == {"rain": "0", "temperature_max": "25", "temperature_min": "0"}
    assert (days[30].origin, days[30].extracted_on, days[30].extras) == ("SILO station 8137", date(2025, 11, 30), {})


def test_silo_data_drill_pads_one_day_to_five_rows():
    site, (day,) = sample("silo_data_drill_one_day.csv")
    assert site == Site(latitude=-27.85, longitude=150.05, elevation=254.5)
    assert (day.date, len(day.values | day.extras), len(day.codes)) == (date(2021, 6, 1), 18, 18)
    assert spot(day, "temperature_max", "temperature_min", "radiation") == [23.4, 5.7, 12.9]
    assert (day.extras["mslp (hPa)"], day.codes["radiation"]) == (1024.3, "42")


def test_silo_as_apsim():
    site, days = sample("silo_data_drill_apsim.met")
    assert site == Site(latitude=-27.85, longitude=150.05)
    assert (len(days), days[0].date, rain(days)) == (365, date(2021, 1, 1), 852.9)
    assert spot(days[3]) == [24.1, 28.9, 22.0]
    assert (days[3].codes["radiation"], days[3].codes["rain"], days[3].extras) == ("4", "2", {})
    assert (days[3].origin, days[3].extracted_on) == ("SILO", date(2025, 11, 30))


def test_silo_alldata():
    site, days = sample("silo_alldata_retyped.txt")
    assert (site, len(days), days[1].date) == (Site(), 10, date(2011, 1, 2))
    assert spot(days[1]) == [80.2, 28.0, 23.5]
    assert 3 + len(days[1].values) + len(days[1].extras) + len(days[1].codes) == 28


@pytest.mark.parametrize(("columns", "extras"), [(17, 2), (18, 3)])
def test_silo_standard_and_fao56_below_a_simulated_preamble(read, columns, extras):
    lines = reference("formats/weather/silo_alldata_retyped.txt").read_text().splitlines()
    preamble = [
        '"17701231" 365 31/12/1770 -99.9 999 -99.9 999 9999.9 999 999.9 999 999.9 999 999.9 999 9999.9 9999.9',
        '" "',
        '" * Patched Point data for station: 31010 MOCK POINT      Lat: -16.9333 Long: 145.7833"',
        '" * Elevation:    2m "',
        '" * Extracted from Silo on 20200304 "',
    ]
    weather = read("\n".join([*preamble, *("  ".join(line.split()[:columns]) for line in lines)]))
    ((site, days),) = weather.days.items()
    assert site == Site("", "", "31010", "MOCK POINT", -16.9333, 145.7833, 2)
    assert (len(days), len(days[1].extras), days[1].extracted_on) == (10, extras, date(2020, 3, 4))
    assert spot(days[1]) == [80.2, 28.0, 23.5]


def test_apsim_placeholder_longitude_is_no_coordinate():
    site, days = sample("ames_2000.met")
    assert (site, len(days), rain(days)) == (Site(latitude=42.03), 366, 571.12)
    assert spot(days[0], "radiation", "temperature_max", "temperature_min") == [4, 4.144, -2.342]


def test_power_communities_and_clocks():
    site, (utc,) = sample("power_daily_ag_one_day.csv")
    same_site, (local,) = sample("power_daily_sb_one_day.csv")
    assert site == same_site == Site(latitude=-89.5, longitude=-179.5, elevation=2885.03)
    assert utc.date == local.date == date(1983, 1, 1)
    assert spot(utc, "temperature_mean", "temperature_max", "temperature_min") == [-24.36, -22.7, -25.37]
    assert (utc.origin, len(utc.values | utc.extras)) == ("NASA POWER (UTC)", 6)
    assert (local.origin, len(local.values | local.extras)) == ("NASA POWER (LST)", 5)
    assert local.values["temperature_mean"] == -25.24


def test_power_radiation_takes_its_unit_from_the_header(read):
    text = reference("formats/weather/power_daily_sb_one_day.csv").read_text()
    text = text.replace("WS10M", "ALLSKY_SFC_SW_DWN").replace("(m/s)", "(kW-hr/m^2/day)")
    ((day,),) = read(text).days.values()
    assert day.values["radiation"] == pytest.approx(2.32 * 3.6)


def test_power_edited_by_its_owner():
    _, days = sample("power_daily_edited_with_gaps.csv")
    assert (len(days), days[0].date, days[-1].date, rain(days)) == (59, date(1981, 2, 1), date(1981, 3, 31), 72.17)
    assert days[0].values["temperature_max"] == 32.97
    assert sum(19 - len(day.values | day.extras) for day in days) == 177
