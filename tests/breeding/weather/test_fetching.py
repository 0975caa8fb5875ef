import logging
import time
from datetime import date, timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from breeding.models import WeatherDay
from breeding.weather.fetching import Fetcher
from breeding.weather.services import Patience
from core.models import Import
from core.progress import Reporter
from tests.breeding.weather.replay import Reply, power
from tests.reference import reference

SUMMER = {"planted_on": date(2020, 12, 30), "harvested_on": date(2021, 1, 2)}
VICTORIA, IOWA = (-36.5, 142.0), (42.0, -93.5)
EMAIL = "some+one@example.org"


@pytest.fixture
def fetch(programme, server):
    def hurried(timeout=5, **choices):
        patience = Patience(attempts=3, timeout=timeout, first_pause=0.001)
        return list(Fetcher(programme, patience=patience, **choices).fetch([], Reporter()))

    return hurried


def test_recorded_replies_are_stored(winnow, server, trial):
    trial("Drill", "Downs", at=(-27.86, 150.04), planted_on=date(2021, 6, 1), harvested_on=date(2021, 6, 1))
    trial("Pole", "Ice", at=(-89.5, -179.5), planted_on=date(1983, 1, 1), harvested_on=date(1983, 1, 1))
    samples = ("silo_data_drill_one_day.csv", "power_daily_ag_one_day.csv")
    server.replies += [Reply(reference(f"formats/weather/{name}").read_text()) for name in samples]
    assert "Still missing: 1 day" in winnow("weather", "fetch", "--email", EMAIL).out  # that reply has no rain
    assert list(WeatherDay.objects.values_list("temperature_max", flat=True)) == [23.4, -22.7]
    (silo_path, silo), (power_path, nasa) = server.requests
    assert (silo_path, power_path) == ("/silo/DataDrillDataset.php", "/power/temporal/daily/point")
    assert (silo["lat"], silo["start"], silo["finish"], silo["username"]) == ("-27.8600", "20210601", "20210601", EMAIL)
    assert (nasa["community"], nasa["time-standard"], EMAIL in str(nasa)) == ("ag", "LST", False)


def test_only_gaps_are_filled_across_new_year_and_can_be_undone(winnow, load, server, trial):
    trial("A", "Mock", at=VICTORIA, **SUMMER)
    trial("B", "Mock", **SUMMER)
    trial("Pots", "Mock", kind="glasshouse", year=2019)
    load("site,date,tmin,tmax,rain\nMock,2020-12-30,1,2,3\nMock,2021-01-01,4,,0\n", kind="weather")
    assert "would ask NASA POWER for 2020-12-31 to 2021-01-02" in winnow("weather", "fetch", "--dry-run").out
    assert [(row["trial"], row["missing"]) for row in winnow("weather", "check").rows] == [("A", "3"), ("B", "3")]
    assert not server.requests
    winnow("weather", "fetch")
    days = WeatherDay.objects.values_list("temperature_min", "temperature_max", "rain")
    assert list(days) == [(1, 2, 3), (10.5, 25.5, 31), (4, 25.5, 0), (10.5, 25.5, 2)]
    assert "No field trial lacks weather" in winnow("weather", "fetch").out
    assert (len(server.requests), winnow("weather", "check").rows) == (1, [])
    winnow("undo", Import.objects.first().pk)
    assert list(days.all()) == [(1, 2, 3), (4, None, 0)]


def test_assumed_seasons_are_stated_and_end_yesterday(winnow, server, trial):
    today = timezone.localdate()
    trial("Growing", "Mock", at=IOWA, planted_on=today - timedelta(3))
    trial("Planned", "Mock", planted_on=today + timedelta(3))
    trial("Undated", "Mock")
    trial("Unplaced", "Sham", year=2020)
    trial("Year", "Mock", year=2020)
    growing, undated, unplaced, year = winnow("weather", "fetch", "--dry-run").out.splitlines()
    assert f"to {today - timedelta(1)} (season assumed: 240 days from planting)" in growing
    assert "season is unknown" in undated and "Sham has no coordinates" in unplaced
    assert "2020-01-01 to 2020-12-31 (season assumed: the calendar year)" in year
    with pytest.raises(CommandError, match="for 1 trial"):
        winnow("weather", "fetch", "--trial", "Unplaced")


def test_a_trial_with_its_own_coordinates_is_fetched_for_those(fetch, server, trial):
    trial("Moved", "Mock", at=IOWA, latitude=40, longitude=-91, **SUMMER)
    assert not fetch()[0].failed
    assert server.requests[0][1]["latitude"] == "40.0000"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("Sorry, your request could not be met"), "refused the request: Sorry, your"),
        (Reply("<html><title>Request Rejected</title></html>"), "refused the request: Request Rejected"),
        (Reply(" \n"), "empty reply"),
        (Reply("Down for maintenance\n"), "cannot be read"),
        (Reply('{"messages": ["Bad start.", "Bad end."]}', 422), "422 Unprocessable Entity: Bad start. Bad end."),
        (Reply("", 302, {"Location": "/elsewhere"}), "answered 302"),
        (Reply("", 429, {"Retry-After": 3600}), "pause of 3,600 s"),
        (Reply(power(*IOWA, "20201230", "20210101")), "short reply, which lacks 2021-01-02"),
        (Reply(power(*IOWA, "20201230", "20210102")[:-9]), "cut short"),
        (Reply(power(*IOWA, "20191230", "20200102")), "answered for 2019-12-30 to 2020-01-02"),
        (Reply(power(42, 93.5, "20201230", "20210102")), "answered for 42°N 93.5°E"),
    ],
)
def test_a_bad_reply_stores_nothing_and_is_not_asked_for_again(fetch, server, trial, reply, message):
    trial("A", "Mock", at=IOWA, **SUMMER)
    server.replies.append(reply)
    (result,) = fetch()
    assert result.failed and message in result.message
    assert (len(server.requests), Import.objects.count(), WeatherDay.objects.count()) == (1, 0, 0)


def test_one_failure_stops_no_other_trial_but_fails_the_command(winnow, server, trial):
    trial("A", "Mock", at=IOWA, **SUMMER)
    trial("B", "Sham", at=VICTORIA, **SUMMER)
    server.replies.append(Reply("Sorry"))
    with pytest.raises(CommandError, match="for 1 trial"):
        winnow("weather", "fetch")
    assert set(WeatherDay.objects.values_list("location__name", flat=True)) == {"Sham"}


def test_passing_trouble_is_tried_again_after_the_pause_asked_for(fetch, server, trial):
    trial("A", "Mock", at=IOWA, **SUMMER)
    server.replies += [Reply("cut", headers={"Content-Length": 99}), Reply("", 429, {"Retry-After": 1})]
    started = time.monotonic()
    assert not fetch()[0].failed
    assert time.monotonic() - started >= 1
    assert (len(server.requests), WeatherDay.objects.count()) == (3, 4)


def test_attempts_are_bounded_and_a_dead_service_is_left_alone(fetch, server, trial):
    for name in "ABCD":
        trial(name, name, at=IOWA, **SUMMER)
    server.replies += [Reply("", 503)] * 8 + [Reply(hangs=True)]
    first, _, third, fourth = (result.message for result in fetch(timeout=0.5))
    assert "503 Service Unavailable, in 3 attempts" in first and "did not answer within 0.5 s" in third
    assert "was not asked" in fourth and len(server.requests) == 9


def test_the_address_goes_only_to_silo(fetch, server, trial, caplog, monkeypatch):
    monkeypatch.setenv("WINNOW_SILO_EMAIL", EMAIL)
    trial("A", "Mock", at=VICTORIA, **SUMMER)
    trial("B", "Sham", at=VICTORIA, **SUMMER)
    server.replies.append(Reply(f"Sorry <{EMAIL}>, or some%2Bone%40example.org, is blocked"))
    with caplog.at_level(logging.DEBUG):
        refused, stored = fetch()
    record = Import.objects.get()
    written = [caplog.text, refused.message, str(Import.objects.values().get()), b"".join(record.content()).decode()]
    assert "HTTP Request" in caplog.text and "from SILO" in stored.message
    assert not any("example.org" in text for text in written)


def test_silo_needs_an_address_and_australia(winnow, server, trial, monkeypatch):
    trial("A", "Mock", at=IOWA, **SUMMER)
    with pytest.raises(CommandError, match="--email"):
        winnow("weather", "fetch", "--source", "silo")
    assert "only Australia" in winnow("weather", "fetch", "--source", "silo", "--email", EMAIL).out
    monkeypatch.setenv("WINNOW_POWER_URL", "")
    with pytest.raises(CommandError):
        winnow("weather", "fetch")
    assert not server.requests
