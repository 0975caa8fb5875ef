"""Validation on a result page."""

from collections.abc import Sequence

from analysis.engine.stage import Stored
from analysis.models import Run
from analysis.stages.genotypes import places_of
from core.figures import figure, points
from core.sections import Section

_FIGURES = {"Lines": "n", "Accuracy": "accuracy", "SE": "se", "Within family": "within_family", "Forward": "forward"}


def table(stages: Sequence[Run]) -> Section:
    return Section(
        "Accuracy",
        "The correlation of predictions with BLUEs, averaged over folds. Five-fold accuracy flatters, as relatives are "
        "in training: selection among sibs has the within-family figure, and next year's new lines the forward one.",
        columns=("Trait", "Model", "Scheme", *_FIGURES),
        rows=[
            (
                str(run.trait),
                run.parameters["model"],
                run.parameters["scheme"],
                *map(run.summary.get, _FIGURES.values()),
            )
            for run in stages
        ],
    )


def scatter_plots(stages: Sequence[Run]) -> Section:
    figures = []
    for stage in map(Stored, stages):
        output, parameters = stage.output, stage.run.parameters
        names = stage.snapshot["line_name"][places_of(output["germplasm"], stage.snapshot["germplasm"])]
        by_fold = [
            points(output["predicted"][own], output["observed"][own], names[own], name=f"Fold {place}")
            for place, own in enumerate(
                (output["fold"] == fold["fold"] for fold in stage.run.summary["folds"]), start=1
            )
        ]
        title = f"{stage.run.trait}: {parameters['model']}, {parameters['scheme']}"
        figures.append(figure(title, by_fold, "Predicted", "BLUE"))
    return Section("Hidden lines", "A colour for each fold.", figures=figures)
