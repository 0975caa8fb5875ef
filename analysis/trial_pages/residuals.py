"""What a trial's page shows of its latest fits."""

import numpy as np
from django.urls import reverse

from analysis.engine.stage import Stored
from analysis.models import TrialFit
from analysis.outliers.finding import latest_fits, waiting
from analysis.stages.trial_fit import plan_trial_fit, read_plots
from breeding.models import Trait, Trial
from breeding.trial_page.colouring import Colouring, about_zero
from breeding.trial_page.registry import Addition, on_trial_page
from core.sections import Link, Section


@on_trial_page
def fit_of_trial(trial: Trial, trait: Trait | None) -> Addition:
    trials = Trial.objects.filter(pk=trial.pk)
    fits = {fit.trait_id: fit for fit in latest_fits(trials).select_related("run")}
    if not fits:
        return Addition()
    review = Link(f"{len(waiting(trials)):,}", f"{reverse('admin:breeding_trial_outliers')}?trial={trial.pk}")
    facts: list[tuple[str, object]] = [("Possible outliers to review, all traits", review)]
    if not trait or not (fit := fits.get(trait.pk)):
        return Addition(sections=[Section("Latest fit", facts=facts)])
    facts = [("Model", Link.to(fit.run, fit.model)), ("Fitted", fit.run.finished_at), *facts]
    plots = read_plots(trait, trials)
    is_current = not plots.empty and plan_trial_fit(trait, trial, plots, {}).snapshot_digest == fit.run.snapshot_id
    stale = f"The plots or their values of {trait} have changed since the latest fit. A new run brings it up to date."
    section = Section(f"Latest fit of {trait}", fit.notes, facts=facts)
    return Addition(_residuals(fit), [] if is_current else [stale], [section])


def _residuals(fit: TrialFit) -> list[Colouring]:
    stored = Stored(fit.run)
    for title, name, reach in (("Standardised residual", "standardised", 4), ("Residual", "residual", None)):
        if np.any(np.nan_to_num(residuals := stored.output.get(name, np.empty(0)))):
            known = np.isfinite(residuals)
            by_plot = dict(zip(stored.snapshot["plot"][known].tolist(), residuals[known].tolist(), strict=True))
            return [about_zero(title, by_plot, reach)]
    return []
