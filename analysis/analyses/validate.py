from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.analyses.gebv import TraitPlan
from analysis.analyses.spatial import spatial_step
from analysis.choices import GenomicChoice, listed
from analysis.engine.declaration import Analysis, ResultTable
from analysis.engine.stage import Step, Stored
from analysis.models import Run
from analysis.models.publishing import GenomicMethod
from analysis.reports import accuracy
from analysis.stages.cross_validation import FIVE_FOLD, SCHEMES, CrossValidationStage, plan_cross_validation
from analysis.stages.genomic_model import ModelSettings
from breeding.headings import LINE
from breeding.lines.finding import line_namer
from core.errors import BadFile, Problem
from core.models import Programme
from core.options import option
from core.sections import Section
from core.tables.columns import read_mapped
from core.tables.numbers import parse_label
from core.tables.source import Source

_FIGURES = ("n", "accuracy", "se", "slope", "pooled", "within_family", "forward", "forward_year")
_FOLD_FIGURES = ("fold", "n", "accuracy", "se", "slope", "note")
_WHICH = ("trait", "model", "scheme")


@dataclass(frozen=True)
class ValidateOptions(GenomicChoice):
    model: tuple[str, ...] = option((GenomicMethod.BAYESR.value,), "The genomic model.", choices=GenomicMethod.values)
    scheme: tuple[str, ...] = option((FIVE_FOLD,), "Which lines are hidden.", choices=SCHEMES)
    folds: Path | None = option(None, "A table of lines and their folds, in place of random ones.", metavar="FILE")


def read_folds(path: Path, programme: Programme) -> dict[str, str]:
    """The fold of each line, by the line's own name, whichever of its names the file has."""
    line_of = line_namer(programme)
    mapped = read_mapped(Source(path), {"fold": ("fold", "folds", "cvfold"), "germplasm": LINE}, ["fold", "germplasm"])
    folds: dict[str, str] = {}
    problems = []
    for row in mapped.table:
        written, fold = mapped.cell(row.cells, "germplasm"), parse_label(mapped.cell(row.cells, "fold"))
        name = line_of(written) or written
        if row.fault:
            problems.append(Problem(row.fault, row.number))
        elif folds.setdefault(name, fold) != fold:
            problems.append(Problem(f"{name} is in another fold in an earlier row", row.number, mapped.heading("fold")))
    if problems:
        raise BadFile(path.name, problems)
    return folds


def validate_step(plans: list[TraitPlan], validations: list[Step]) -> Step:
    traits = [plan.trait for plan in plans]
    spatial = spatial_step(traits, [plan.blues for plan in plans])
    return Step(Validate, f"Validation for {listed(traits)}", seed=validations[0].seed, needs=[spatial, *validations])


def _validations(run: Run) -> list[Run]:
    return list(run.tree(CrossValidationStage.name).order_by("trait__name", "parameters__model", "parameters__scheme"))


def _which(stage: Run) -> tuple[str, str, str]:
    return str(stage.trait), stage.parameters["model"], stage.parameters["scheme"]


def _accuracies(run: Run) -> Iterator[tuple[Any, ...]]:
    return ((*_which(stage), *(stage.summary.get(name) for name in _FIGURES)) for stage in _validations(run))


def _folds(run: Run) -> Iterator[tuple[Any, ...]]:
    for stage in _validations(run):
        yield from ((*_which(stage), *(fold[name] for name in _FOLD_FIGURES)) for fold in stage.summary["folds"])


def _predictions(run: Run) -> Iterator[tuple[Any, ...]]:
    for stage in map(Stored, _validations(run)):
        names = dict(zip(stage.snapshot["germplasm"].tolist(), stage.snapshot["line_name"].tolist(), strict=True))
        columns = (stage.output[name].tolist() for name in ("germplasm", "fold", "observed", "predicted"))
        yield from ((*_which(stage.run), names[line], *rest) for line, *rest in zip(*columns, strict=True))


class Validate(Analysis):
    """Measure how well a model predicts lines whose phenotypes it has not seen."""

    name = "validate"
    label = "Validation"
    options = ValidateOptions
    tables = (
        ResultTable("accuracy", (*_WHICH, *_FIGURES), _accuracies),
        ResultTable("folds", (*_WHICH, *_FOLD_FIGURES), _folds),
        ResultTable("predictions", (*_WHICH, "germplasm", "fold", "blue", "predicted"), _predictions),
    )

    def plan(self, programme: Programme, options: ValidateOptions) -> Step:
        folds = read_folds(options.folds, programme) if options.folds else None
        models = [ModelSettings.from_options(method, options) for method in sorted(options.model)]
        trials, samples = options.trials(programme), options.samples(options.call_set(programme))
        plans = [TraitPlan.of(trait, trials, samples, options) for trait in options.traits(programme)]
        validations = [
            plan_cross_validation(plan.trait, plan.blues, plan.tested, settings, scheme, folds)
            for plan in plans
            for settings in models
            for scheme in sorted(options.scheme)
        ]
        return validate_step(plans, validations)

    def headline(self, run: Run) -> list[Section]:
        return [accuracy.table(_validations(run))]

    def report(self, run: Run, query: Mapping[str, str]) -> list[Section]:
        return [*self.headline(run), accuracy.scatter_plots(_validations(run))]
