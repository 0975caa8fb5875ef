"""The results that people query, as rows. Per-marker and per-plot vectors stay packed in the run's output."""

from django.db import models

from analysis.models.runs import Run
from breeding.models import Germplasm, Trait, Trial
from core.access import Scoped
from core.models.fields import never_updated


class Result(Scoped):
    programme_path = "run__programme"

    run = models.ForeignKey(Run, models.CASCADE, related_name="%(class)s_rows", db_index=False)
    trait = models.ForeignKey(Trait, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        abstract = True
        triggers = [never_updated()]


class LineResult(Result):
    germplasm = models.ForeignKey(Germplasm, models.PROTECT, related_name="+", verbose_name="line")

    class Meta(Result.Meta):
        abstract = True
        constraints = [models.UniqueConstraint(fields=["run", "germplasm"], name="%(class)s_unique")]


class TrialFit(Result):
    """How one trait was modelled in one trial. A figure that the model does not define is empty."""

    FAILED = "failed"
    FIGURES = (
        *("var_genotype", "var_spatial", "var_nugget", "rho_row", "rho_col", "heritability", "heritability_cullis"),
        *("var_block", "var_row", "var_column", "mean", "mean_sed", "loglik"),
    )

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="fits")
    model = models.CharField(max_length=20)
    plots = models.PositiveIntegerField()
    var_genotype = models.FloatField(null=True)
    var_spatial = models.FloatField(null=True)
    var_nugget = models.FloatField(null=True)
    rho_row = models.FloatField(null=True)
    rho_col = models.FloatField(null=True)
    heritability = models.FloatField(null=True)
    heritability_cullis = models.FloatField(null=True)
    var_block = models.FloatField(null=True)
    var_row = models.FloatField(null=True)
    var_column = models.FloatField(null=True)
    mean = models.FloatField(null=True)
    mean_sed = models.FloatField(null=True)
    loglik = models.FloatField(null=True)
    notes = models.TextField(blank=True)

    class Meta(Result.Meta):
        constraints = [models.UniqueConstraint(fields=["run"], name="one_fit_per_run")]


class TrialBlue(LineResult):
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+", db_index=False)
    blue = models.FloatField()
    se = models.FloatField(null=True)
    weight = models.FloatField(null=True, help_text="Smith's weight.")
    plots = models.PositiveIntegerField()


class LineBlue(LineResult):
    """A line's BLUE across trials."""

    blue = models.FloatField()
    se = models.FloatField(null=True)
    trials = models.PositiveIntegerField()
    group = models.PositiveIntegerField(help_text="Lines are comparable only within a group of connected trials.")


class Gebv(LineResult):
    gebv = models.FloatField(help_text="The deviation from the base, in the trait's unit.")
    sd = models.FloatField(help_text="The posterior standard deviation of the GEBV.")
    reliability = models.FloatField()
    predicted = models.FloatField(help_text="The level of the base plus the GEBV.")
    trials = models.PositiveIntegerField(help_text="The training trials that hold the line; 0 if it is untested.")
