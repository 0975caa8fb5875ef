from datetime import date, timedelta
from typing import NamedTuple

from django.db import models
from django.db.models.functions import Lower

from core.models import Imported, Programme
from core.models.fields import NameField, one_of
from core.models.history import keeps_history

EPOCH = date(1970, 1, 1)
"""A date trait's values are days since this."""


class Reading(NamedTuple):
    """An observation's `value` and `text`."""

    value: float | None
    text: str = ""


class TraitKind(models.TextChoices):
    NUMERIC = "numeric"
    ORDINAL = "ordinal"
    CATEGORICAL = "categorical"
    DATE = "date"
    TEXT = "text"


class Direction(models.TextChoices):
    HIGHER = "higher", "Higher is better"
    LOWER = "lower", "Lower is better"


class Collapse(models.TextChoices):
    MEAN = "mean"
    MEDIAN = "median"
    MIN = "min", "Minimum"
    MAX = "max", "Maximum"
    SUM = "sum"
    LAST = "last", "Latest"


@keeps_history()
class Trait(Imported):
    Kind = TraitKind
    outlives_import = True

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="traits")
    name = NameField()
    description = models.TextField(blank=True)
    kind = models.CharField(max_length=12, choices=TraitKind, default=TraitKind.NUMERIC)
    unit = NameField(blank=True)
    categories = models.TextField(blank=True, help_text="Such as: 1=resistant | 2=sensitive, or red | blue.")
    ontology_id = NameField("ontology id", blank=True)
    formula = models.TextField(blank=True)
    minimum = models.FloatField(null=True, blank=True, help_text="Lower values are refused.")
    maximum = models.FloatField(null=True, blank=True, help_text="Higher values are refused.")
    direction = models.CharField(max_length=10, choices=Direction, default=Direction.HIGHER)
    collapse = models.CharField(
        max_length=10,
        choices=Collapse,
        default=Collapse.MEAN,
        help_text="How several subsamples or dates of one plot become one value.",
    )

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                "programme", Lower("name"), name="trait_name_unique", violation_error_message="That name is taken."
            ),
            models.CheckConstraint(
                condition=models.Q(minimum__lte=models.F("maximum")),
                name="trait_range_ordered",
                violation_error_message="The minimum is above the maximum.",
            ),
            one_of("kind", TraitKind),
            one_of("direction", Direction),
            one_of("collapse", Collapse),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def lower_is_better(self) -> bool:
        return self.direction == Direction.LOWER

    def meanings(self) -> dict[str, str]:
        """The meaning of each category's code."""
        parts = (category.partition("=") for category in self.categories.split("|") if category.strip())
        return {code.strip(): meaning.strip() for code, _, meaning in parts}

    def read(self, text: str) -> Reading:
        """The category that a cell names, by its code or its meaning. Raises ValueError, with the cause, if none."""
        meanings = self.meanings()
        for code, meaning in meanings.items():
            if text.casefold() in (code.casefold(), meaning.casefold()):
                return Reading(float(code)) if self.kind == TraitKind.ORDINAL else Reading(None, code)
        if meanings:
            raise ValueError(f'"{text}" is not a category of {self.name}: {", ".join(meanings)}')
        return Reading(None, text)

    def show(self, value: float | None, text: str = "") -> str:
        """An observation as a file would give it."""
        if value is None:
            return text
        return str(EPOCH + timedelta(round(value))) if self.kind == TraitKind.DATE else f"{value:.15g}"

    def range_fault(self, value: float) -> str:
        """Why a value is not valid for this trait, or nothing if it is."""
        unit = f" {self.unit}" if self.unit else ""
        if self.minimum is not None and value < self.minimum:
            return f"{value:g} is below the minimum of {self.minimum:g}{unit} for {self.name}"
        if self.maximum is not None and value > self.maximum:
            return f"{value:g} is above the maximum of {self.maximum:g}{unit} for {self.name}"
        return ""
