"""One trait in one trial: spatial REML, variances and BLUEs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from analysis.engine.artifacts import texts
from analysis.engine.rows import copy_results
from analysis.engine.stage import Output, Stage, Step, Stored
from analysis.methods import trials as method
from analysis.methods.common import DataError, Progress
from analysis.models import TrialBlue, TrialFit
from breeding.models import Observation, Trait, Trial

_PLOT_FIELDS = {
    **{
        name: f"plot__{name}" for name in ("trial", "rep", "block", "row", "column", "treatment", "number", "germplasm")
    },
    **{"line": "plot__germplasm__name", "plot_source": "plot__source"},
}
_OBSERVATION_FIELDS = ("plot", "value", "observed_on", "subsample", "source")
_ARRAYS = ("blue", "se", "weight", "plots_per_genotype", "trend", "residual")


def read_plots(trait: Trait, trials: "QuerySet[Trial]") -> pd.DataFrame:
    """The trait's observations on plots that are not discarded, a row each."""
    observations = Observation.objects.filter(trait=trait, plot__trial__in=trials, plot__discarded=False)
    rows = observations.current().order_by().values_list(*_PLOT_FIELDS.values(), *_OBSERVATION_FIELDS)
    return pd.DataFrame(list(rows), columns=[*_PLOT_FIELDS, *_OBSERVATION_FIELDS])


def plan_trial_fit(trait: Trait, trial: Trial, observations: pd.DataFrame, parameters: dict[str, Any]) -> Step:
    """Plots and lines are put in an order of their own, so that the order of a file changes no digit of a result."""
    by_time = observations.sort_values(["observed_on", "subsample"], na_position="first")
    plots = by_time.drop_duplicates("plot").set_index("plot")
    if len(plots) < len(by_time):
        plots["value"] = by_time.groupby("plot")["value"].agg(trait.collapse)
    plots = plots.sort_values(["rep", "block", "row", "column", "treatment", "line", "value", "plot"])
    _, first, genotype = np.unique(texts(plots["line"]), return_index=True, return_inverse=True)
    snapshot = {
        "trial": trial.pk,
        "plot": plots.index.to_numpy(np.int64),
        "germplasm": plots["germplasm"].to_numpy(np.int64)[first],
        "genotype": genotype.astype(np.int64),
        **{name: texts(plots[name]) for name in ("rep", "block", "treatment")},
        **{name: plots[name].to_numpy(np.float64, na_value=np.nan) for name in ("value", "row", "column")},
    }
    sources = pd.concat([observations["source"], observations["plot_source"]]).dropna().astype(int)
    title = f"{trait} in {trial}"
    return Step(TrialFitStage, title, parameters, snapshot=snapshot, trait_id=trait.pk, import_ids=set(sources))


class TrialFitStage(Stage):
    """A trial that cannot be fitted finishes with no BLUEs and the reason, so that it never stops the others."""

    name = "trial-fit"
    activity = "Fitting the trials"

    def compute_many(self, tasks: Sequence[Stored], progress: Progress) -> list[Output]:
        outputs: dict[int, Output] = {}
        for parameters in {str(task.run.parameters): task.run.parameters for task in tasks}.values():
            alike = [task for task in tasks if task.run.parameters == parameters]
            data = [_trial_data(task.snapshot) for task in alike]
            fits = method.fit_trials(data, parameters["model"], parameters["random"], progress)
            outputs |= {task.run.pk: _output(task, fit) for task, fit in zip(alike, fits, strict=True)}
        return [outputs[task.run.pk] for task in tasks]

    def store_rows(self, task: Stored, output: Output) -> None:
        run, trial, arrays = task.run, task.snapshot["trial"].item(), output.arrays
        copy_results(TrialFit, run, trial_id=[trial], notes=" ".join(output.notes), **output.summary)
        if arrays:
            columns = {name: arrays[name] for name in ("blue", "se", "weight")}
            plots = arrays["plots_per_genotype"]
            copy_results(TrialBlue, run, trial_id=trial, germplasm_id=arrays["germplasm"], plots=plots, **columns)


def _trial_data(snapshot: dict[str, Any]) -> method.TrialData:
    return method.TrialData(
        **{name: snapshot[name] for name in ("value", "genotype", "row", "column")},
        **{name: snapshot[name].tolist() for name in ("rep", "block", "treatment")},
    )


def _output(task: Stored, fit: method.TrialFit | DataError) -> Output:
    if isinstance(fit, DataError):
        return Output(summary={"model": TrialFit.FAILED, "plots": len(task.snapshot["plot"])}, notes=[str(fit)])
    return Output(
        {"germplasm": task.snapshot["germplasm"][fit.genotype], **{name: getattr(fit, name) for name in _ARRAYS}},
        {"model": fit.model, "plots": fit.n_plots, **{name: getattr(fit, name) for name in TrialFit.FIGURES}},
        fit.notes,
    )
