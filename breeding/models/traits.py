from django.db import models
from django.db.models.functions import Lower

from core.models import Imported, Programme
from core.models.fields import NameField, keeps_history, one_of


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
    programme = models.ForeignKey(Programme, models.PROTECT, related_name="traits")
    name = NameField()
    description = models.TextField(blank=True)
    unit = NameField(blank=True)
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
            one_of("direction", Direction),
            one_of("collapse", Collapse),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def lower_is_better(self) -> bool:
        return self.direction == Direction.LOWER

    def range_fault(self, value: float) -> str:
        """Why a value is not valid for this trait, or nothing if it is."""
        unit = f" {self.unit}" if self.unit else ""
        if self.minimum is not None and value < self.minimum:
            return f"{value:g} is below the minimum of {self.minimum:g}{unit} for {self.name}"
        if self.maximum is not None and value > self.maximum:
            return f"{value:g} is above the maximum of {self.maximum:g}{unit} for {self.name}"
        return ""
