"""Trials, their plots, and what was measured on them."""

import math

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from breeding.models.germplasm import Germplasm
from breeding.models.traits import Trait
from core.access import ScopedQuerySet
from core.models import Import, Imported, Programme
from core.models.fields import NameField, keeps_history, one_of


@keeps_history()
class Location(Imported):
    programme = models.ForeignKey(Programme, models.PROTECT, related_name="locations")
    name = NameField()
    latitude = models.FloatField(null=True, blank=True, validators=[MinValueValidator(-90), MaxValueValidator(90)])
    longitude = models.FloatField(null=True, blank=True, validators=[MinValueValidator(-180), MaxValueValidator(180)])

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["programme", "name"], name="location_name_unique")]

    def __str__(self) -> str:
        return self.name


class TrialStatus(models.TextChoices):
    DRAFT = "draft"
    APPROVED = "approved"
    EXCLUDED = "excluded"


@keeps_history()
class Trial(Imported):
    Status = TrialStatus

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="trials")
    name = NameField()
    label = NameField(
        "name in files",
        blank=True,
        editable=False,
        help_text="With location and year, this is how a later file finds the trial, even after it is renamed.",
    )
    location = models.ForeignKey(Location, models.PROTECT, null=True, blank=True, related_name="trials")
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    status = models.CharField(
        max_length=10, choices=TrialStatus, default=TrialStatus.DRAFT, help_text="Only approved trials are analysed."
    )
    notes = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["programme", "name"], name="trial_name_unique"),
            one_of("status", TrialStatus),
        ]

    def __str__(self) -> str:
        return self.name


class EntryType(models.TextChoices):
    TEST = "test"
    CHECK = "check"
    FILLER = "filler"


@keeps_history()
class Plot(Imported):
    """An experimental unit. Neither its number nor its position is unique, because in real files they are not."""

    programme_path = "trial__programme"

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="plots")
    germplasm = models.ForeignKey(Germplasm, models.PROTECT, related_name="plots", verbose_name="line")
    number = NameField(blank=True)
    rep = NameField("replicate", blank=True)
    block = NameField(blank=True)
    row = models.IntegerField(null=True, blank=True)
    column = models.IntegerField(null=True, blank=True)
    entry_type = models.CharField(max_length=10, choices=EntryType, default=EntryType.TEST)
    treatment = NameField(blank=True)
    discarded = models.BooleanField(default=False, help_text="A discarded plot is kept, but not analysed.")

    class Meta:
        ordering = ["id"]
        constraints = [one_of("entry_type", EntryType)]

    def __str__(self) -> str:
        return f"{self.trial}, plot {self.number or f'#{self.pk}'}"


class ObservationQuerySet(ScopedQuerySet["Observation"]):
    def current(self) -> "ObservationQuerySet":
        return self.filter(retracted_by=None)


@keeps_history()
class Observation(Imported):
    programme_path = "trait__programme"

    plot = models.ForeignKey(Plot, models.PROTECT, related_name="observations")
    trait = models.ForeignKey(Trait, models.PROTECT, related_name="observations")
    value = models.FloatField()
    subsample = models.PositiveIntegerField(default=1)
    observed_on = models.DateField(null=True, blank=True)
    retracted_by = models.ForeignKey(
        Import, models.PROTECT, null=True, editable=False, related_name="+", db_index=False, verbose_name="replaced by"
    )

    objects = ObservationQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["plot", "trait", "subsample"], condition=models.Q(retracted_by=None), name="observation_unique"
            ),
            # PostgreSQL sorts NaN above infinity, so this refuses NaN too.
            models.CheckConstraint(
                condition=models.Q(value__gt=-math.inf, value__lt=math.inf), name="observation_finite"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.trait} = {self.value:g} in {self.plot}"

    def clean(self) -> None:
        super().clean()
        if not (self.trait_id and self.plot_id) or self.value is None:
            return
        if fault := self.trait.range_fault(self.value):
            raise ValidationError({"value": f"{fault}."})
        same = Observation.objects.filter(plot=self.plot, trait=self.trait, subsample=self.subsample).current()
        if same.exclude(pk=self.pk).exists():
            raise ValidationError("The plot has a value for this trait and subsample. Edit it, or use a new subsample.")
