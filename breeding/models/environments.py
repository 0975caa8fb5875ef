"""Places, and their weather."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from core.models import Imported, Programme
from core.models.fields import NameField
from core.models.history import keeps_history


@keeps_history()
class Location(Imported):
    outlives_import = True

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="locations")
    name = NameField()
    latitude = models.FloatField(null=True, blank=True, validators=[MinValueValidator(-90), MaxValueValidator(90)])
    longitude = models.FloatField(null=True, blank=True, validators=[MinValueValidator(-180), MaxValueValidator(180)])

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["programme", "name"], name="location_name_unique")]

    def __str__(self) -> str:
        return self.name
