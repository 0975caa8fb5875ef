"""The suspects that still wait for a decision."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F, Q, QuerySet

from analysis.models import TrialFit
from breeding.models import Observation, Plot, Trait, Trial
from breeding.values import plot_values


@dataclass(frozen=True)
class Outlier:
    plot: Plot
    trait: Trait
    value: float
    expected: float
    score: float
    alone: bool
    others: Sequence[float]
    """The values of the line's other plots in the trial."""

    @property
    def key(self) -> str:
        """A plot's own number would not do, since it need not be unique."""
        return f"p{self.plot.pk}t{self.trait.pk}"

    def shown(self, value: float) -> str:
        return self.trait.show(value if self.trait.is_date else float(f"{value:.5g}"))

    @property
    def remark(self) -> str:
        if self.alone:
            return "the line's only plot: it may really be exceptional"
        return "one of two plots that disagree: check both" if len(self.others) == 1 else ""


def key_of(seen: Observation) -> str:
    return f"o{seen.pk}"


def latest_fits(trials: "QuerySet[Trial]") -> "QuerySet[TrialFit]":
    """For each trial and trait, the fit that was last asked for. That may be an old one, which a new run reused."""
    asked = F("run__uses__run__uses__run__requests__id").desc(nulls_last=True)
    fits = TrialFit.objects.filter(trial__in=trials).order_by("trial_id", "trait_id", asked, "-run_id")
    return TrialFit.objects.filter(pk__in=fits.distinct("trial_id", "trait_id").values("pk"))


def waiting(trials: "QuerySet[Trial]", trait: Trait | None = None) -> list[Outlier]:
    """The clearest first. One that has been excluded, confirmed, corrected or discarded since its fit is left out."""
    fits = latest_fits(trials).filter(run__summary__has_key="suspects").select_related("run", "trait")
    suspects = [
        (fit.trait, suspect)
        for fit in (fits.filter(trait=trait) if trait else fits)
        for suspect in fit.run.summary["suspects"]
    ]
    if not suspects:
        return []
    in_use = Plot.objects.filter(trial__in=trials, discarded=False)
    plots = in_use.select_related("trial__programme", "germplasm").in_bulk({one["plot"] for _, one in suspects})
    lines = {(plot.trial_id, plot.germplasm_id) for plot in plots.values()}
    plots_of_line = defaultdict(list)
    alike = in_use.filter(trial__in={trial for trial, _ in lines}, germplasm__in={line for _, line in lines})
    for pk, *line in alike.values_list("pk", "trial", "germplasm"):
        if tuple(line) in lines:
            plots_of_line[tuple(line)].append(pk)
    compared = Plot.objects.filter(pk__in=[pk for own in plots_of_line.values() for pk in own])
    values = plot_values({trait for trait, _ in suspects}, compared)
    now = {pk: own.by_plot.to_dict() for pk, own in values.items()}
    confirmed = {pk: own.observations.groupby("plot")["confirmed"].all().to_dict() for pk, own in values.items()}

    found = []
    for own_trait, suspect in suspects:
        plot, by_plot = plots.get(suspect["plot"]), now[own_trait.pk]
        value = by_plot.get(suspect["plot"], math.nan)
        if plot and math.isclose(value, suspect["value"]) and not confirmed[own_trait.pk][plot.pk]:
            others = [
                by_plot[pk] for pk in plots_of_line[plot.trial_id, plot.germplasm_id] if pk in by_plot and pk != plot.pk
            ]
            expected = value - suspect["excess"]
            found.append(Outlier(plot, own_trait, value, expected, suspect["score"], suspect["alone"], others))
    return sorted(found, key=lambda outlier: (-abs(outlier.score), outlier.key))


def reviewed(trials: "QuerySet[Trial]", trait: Trait | None = None) -> "QuerySet[Observation]":
    """The values that were excluded or confirmed, here or on their own pages."""
    decided = Observation.objects.filter(~Q(excluded_because="") | Q(confirmed=True), plot__trial__in=trials).current()
    decided = decided.filter(trait=trait) if trait else decided
    return decided.select_related("plot__trial__programme", "plot__germplasm", "trait").order_by("-pk")
