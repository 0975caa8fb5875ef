import pytest

from breeding.models import Location, Trial
from breeding.weather.formats.reader import read_weather
from breeding.weather.formats.records import Choices
from core.tables.source import Source
from tests.breeding.weather.replay import ReplayServer


@pytest.fixture
def read(write):
    """Reads text as a weather file, without the database."""
    return lambda content, **choices: read_weather(Source(write(content)), Choices(**choices))


@pytest.fixture
def trial(programme):
    """Registers a trial, and its location if that is new."""

    def register(name, location, at=(None, None), **fields):
        position = {"latitude": at[0], "longitude": at[1]}
        place, _ = Location.objects.get_or_create(programme=programme, name=location, defaults=position)
        return Trial.objects.create(programme=programme, name=name, location=place, **fields)

    return register


@pytest.fixture
def server(monkeypatch):
    """A local server that stands for both services."""
    with ReplayServer() as running:
        monkeypatch.setenv("WINNOW_SILO_URL", f"{running.url}/silo")
        monkeypatch.setenv("WINNOW_POWER_URL", f"{running.url}/power")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("WINNOW_SILO_EMAIL", raising=False)
        yield running
