from datetime import date

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from breeding.models import Location, Trial, WeatherDay
from breeding.weather.sections import trial_weather
from core import jobs
from core.models import Job, Membership, Programme, User
from core.progress import Reporter
from core.sections import Link

SEASON = {"planted_on": date(2020, 1, 1), "harvested_on": date(2020, 1, 4)}
DAYS = "site,date,tmin,tmax,rain\n<b>,2020-01-01,1,11,2\n<b>,2020-01-02,3,147.4,0\n<b>,2020-01-04,5,15,4\n"


@pytest.fixture
def field(trial, load):
    made = trial("T1", "<b>", at=(42, -93), **SEASON)
    load(DAYS, kind="weather")
    return made


def member(programme, role):
    client, user = Client(), User.objects.create(username=role)
    Membership.objects.create(programme=programme, user=user, role=role)
    client.force_login(user)
    return client


def test_a_trial_shows_its_season(field):
    weather, flags = trial_weather(field)
    assert dict(weather.facts)["Rain"] == "6.0 mm (over 3 of 4 days)"
    assert "2 of 4 days: 2020-01-02 to 2020-01-03" in weather.warnings[0]
    assert weather.figures[1]["data"][0]["y"] == [2, 0, None, 4]
    assert flags.rows[0][1:] == ("maximum temperature", 147.4, "above 60 °C", None)
    field.kind = Trial.Kind.GLASSHOUSE
    assert trial_weather(field) == []


def test_pages_keep_names_as_text_and_their_queries_constant(programme, field, trial, load):
    client = member(programme, "breeder")
    lists = ("breeding_weatherday_gaps", "breeding_weatherday_changelist", "breeding_location_changelist")
    urls = [Link.to(field.location).url, *(reverse(f"admin:{name}") for name in lists)]

    def queries():
        with CaptureQueriesContext(connection) as captured:
            pages = [client.get(url).text for url in urls]
        assert all("&lt;b&gt;" in page and "<b>" not in page for page in pages)
        return len(captured)

    queries()
    before = queries()
    for number in range(3):
        trial(f"More {number}", "<b>", **SEASON)
        trial(f"Other {number}", f"Site {number}", **SEASON)
    load("site,date,tmax\n<b>,2020-01-07,99\n<b>,2020-01-08,9\nSite 1,2020-01-01,9\n", kind="weather")
    assert queries() == before
    assert client.get(urls[2], {"has": "flags"}).context["cl"].result_count == 2


def test_a_typed_value_is_checked_and_no_longer_credited_to_the_file(programme, field):
    client, day = member(programme, "technician"), WeatherDay.objects.get(date="2020-01-02")
    form = {"date": "2020-01-02", "temperature_min": 3, "rain": 0}
    assert "minimum temperature is above" in client.post(Link.to(day).url, form | {"temperature_max": 2}).text
    client.post(Link.to(day).url, form | {"temperature_max": 14.7})
    day.refresh_from_db()
    assert (day.temperature_max, day.other_origins) == (14.7, {"temperature_max": "typed in"})


def test_a_breeder_fetches_in_the_background(programme, field, server):
    url = reverse("admin:breeding_weatherday_fetch")
    other = Programme.objects.create(name="Other")
    Trial.objects.create(programme=other, name="Secret", location=Location.objects.create(programme=other, name="X"))
    viewer, breeder = member(programme, "viewer"), member(programme, "breeder")
    assert "Secret" not in viewer.get(reverse("admin:breeding_weatherday_gaps")).text
    assert viewer.post(url).status_code == breeder.post(f"{url}?programme={other.pk}").status_code == 403
    breeder.post(reverse("admin:breeding_location_fetch", args=[field.location_id]))
    jobs.perform(Job.objects.get().pk, Reporter())
    assert (Job.objects.get().status, WeatherDay.objects.count()) == ("finished", 4)
    assert WeatherDay.objects.get(date="2020-01-03").source.created_by.username == "breeder"
