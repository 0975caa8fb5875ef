"""Places, and their weather."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from breeding.weather.formats.coordinates import HIGHEST_LAND, LOWEST_LAND
from breeding.weather.formats.variables import VARIABLES
from core.models import Imported, Programme
from core.models.fields import NameField
from core.models.history import keeps_history


def _between(low: float, high: float, *args: Any, **kwargs: Any) -> Any:
    limits = [MinValueValidator(low), MaxValueValidator(high)]
    return models.FloatField(*args, null=True, blank=True, validators=limits, **kwargs)


def _measured(name: str) -> Any:
    variable = VARIABLES[name]
    return _between(variable.low, variable.high, f"{variable.label} ({variable.unit})")


def _within(name: str, low: float, high: float) -> models.CheckConstraint:
    condition = models.Q(**{f"{name}__gte": low, f"{name}__lte": high})
    return models.CheckConstraint(name=f"%(class)s_{name}_possible", condition=condition)


@keeps_history()
class Location(Imported):
    outlives_import = True

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="locations")
    name = NameField()
    latitude = _between(-90, 90, help_text="In decimal degrees; south is negative.")
    longitude = _between(-180, 180, help_text="In decimal degrees; west is negative.")
    elevation = _between(LOWEST_LAND, HIGHEST_LAND, help_text="In metres.")
    station = NameField(blank=True, default="", help_text="A weather file from this station goes to this location.")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["programme", "name"], name="location_name_unique"),
            _within("latitude", -90, 90),
            _within("longitude", -180, 180),
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        super().clean()
        if (self.latitude is None) != (self.longitude is None):
            raise ValidationError("Give both the latitude and the longitude, or neither.")


@keeps_history()
class WeatherDay(Imported):
    """A day at a location. Its columns hold only usable values; impossible ones are in `flagged`."""

    programme_path = "location__programme"

    location = models.ForeignKey(Location, models.PROTECT, related_name="weather", db_index=False)
    date = models.DateField()
    temperature_min = _measured("temperature_min")
    temperature_max = _measured("temperature_max")
    temperature_mean = _measured("temperature_mean")
    rain = _measured("rain")
    radiation = _measured("radiation")
    evaporation = _measured("evaporation")
    vapour_pressure = _measured("vapour_pressure")
    humidity = _measured("humidity")
    wind_speed = _measured("wind_speed")
    day_length = _measured("day_length")
    # Each of these objects is keyed by the name of a variable or an extra.
    extras = models.JSONField(default=dict, editable=False)
    codes = models.JSONField("source codes", default=dict, editable=False)
    flagged = models.JSONField(default=dict, editable=False)
    other_origins = models.JSONField(default=dict, editable=False)
    origin = models.TextField(default="", editable=False)
    extracted_on = models.DateField(null=True, editable=False)

    class Meta:
        ordering = ["location_id", "date"]
        verbose_name = "day of weather"
        verbose_name_plural = "days of weather"
        constraints = [
            models.UniqueConstraint(fields=["location", "date"], name="weather_day_unique"),
            models.CheckConstraint(
                condition=models.Q(temperature_min__lte=models.F("temperature_max")),
                name="weather_minimum_below_maximum",
                violation_error_message="The minimum temperature is above the maximum.",
            ),
            *(_within(name, variable.low, variable.high) for name, variable in VARIABLES.items()),
        ]

    def __str__(self) -> str:
        return f"{self.location}, {self.date}"

    def value_of(self, name: str) -> Any:
        return getattr(self, name) if name in VARIABLES else self.extras.get(name)

    def origin_of(self, name: str) -> str:
        return self.other_origins.get(name) or describe_origin(self.origin, self.extracted_on)


def describe_origin(origin: str, extracted_on: Any) -> str:
    return f"{origin}, extracted {extracted_on}" if extracted_on else origin
