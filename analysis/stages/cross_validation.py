"""How well one model predicts lines whose phenotypes it has not seen."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analysis.engine.artifacts import texts
from analysis.engine.stage import Output, Stage, Step, Stored
from analysis.methods.accuracy import Accuracy, accuracy_within, families, mean_of_folds
from analysis.methods.common import DataError, Floats, Ints, Progress, no_progress
from analysis.methods.prediction import Training, assign_folds, cross_validate
from analysis.stages.genomic_model import ModelSettings
from analysis.stages.genotypes import TrainingSet, calls_in, known, places_of
from analysis.stages.line_blues import Records
from breeding.models import Parentage, Trait, Trial
from core.errors import Refusal
from core.text import natural_key
from genomics.samples import Samples

FIVE_FOLD, LEAVE_YEAR_OUT, FORWARD = SCHEMES = ("five-fold", "leave-year-out", "forward")
FEWEST_NEW_LINES = 20
_NO_YEAR = -1


def plan_cross_validation(
    trait: Trait,
    blues: Step,
    tested: Samples,
    settings: ModelSettings,
    scheme: str,
    folds: Mapping[str, str] | None = None,
) -> Step:
    """`folds` gives the fold of each line by name; lines that it leaves out always train."""
    snapshot = tested.snapshot()
    ids, trial_ids = snapshot["germplasm"].tolist(), blues.snapshot["trial"].tolist()
    links = Parentage.objects.filter(germplasm__in=ids).order_by().values_list("germplasm", "female", "male")
    parents = {line: (female or -1, male or -1) for line, female, male in links}
    years = dict(Trial.objects.filter(pk__in=trial_ids).values_list("pk", "year"))
    snapshot["parents"] = np.array([parents.get(line, (-1, -1)) for line in ids])
    snapshot["trial_year"] = np.array([years[trial] or _NO_YEAR for trial in trial_ids])
    if folds is not None and scheme == FIVE_FOLD:
        snapshot["fold"] = texts(folds.get(name, "") for name in snapshot["line_name"].tolist())
        if not any(snapshot["fold"]):
            raise Refusal(f"The folds name none of the lines that have genotypes and values for {trait}.")
    return Step(
        CrossValidationStage,
        f"Validating {settings.label} for {trait}, {scheme}",
        settings.parameters() | {"scheme": scheme},
        seed=settings.sampling.seed,
        snapshot=snapshot,
        needs=[blues],
        trait_id=trait.pk,
        import_ids=tested.import_ids,
    )


@dataclass(frozen=True)
class _Fold:
    label: str
    lines: Ints
    """Places in the training set."""
    observed: Floats
    predicted: Floats
    group: Ints
    fault: str = ""

    @classmethod
    def not_computable(cls, label: str, fault: str) -> "_Fold":
        return cls(label, np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0, np.int64), fault)

    def accuracy(self) -> Accuracy:
        return accuracy_within(self.observed, self.predicted, self.group)


class CrossValidationStage(Stage):
    """Pooled accuracy flatters, so a five-fold run also gives the within-family figure and the latest forward one."""

    name = "cross-validation"

    def compute(self, task: Stored, progress: Progress) -> Output:
        settings, snapshot, scheme = ModelSettings.of(task), task.snapshot, task.run.parameters["scheme"]
        chosen = TrainingSet.of(snapshot, calls_in(snapshot).calls, task.needs[0].output, settings.filters)
        by_year = _by_year(task, chosen, settings, forward=scheme != LEAVE_YEAR_OUT, progress=progress)
        folds = list(_random_folds(snapshot, chosen, settings, progress) if scheme == FIVE_FOLD else by_year)
        if not folds:
            raise DataError(f"The {scheme} scheme needs trials of at least two known years.")
        folds.sort(key=lambda fold: natural_key(fold.label))

        lines, observed, predicted, group = (
            np.concatenate([getattr(fold, name) for fold in folds])
            for name in ("lines", "observed", "predicted", "group")
        )
        labels = texts(fold.label for fold in folds for _ in fold.lines)
        if scheme != FIVE_FOLD:  # each year's BLUEs have a level of their own
            group = np.unique(np.char.add(labels, np.char.mod(" %d", group)), return_inverse=True)[1]
        family = families(*snapshot["parents"][chosen.lines].T)[lines]
        sibs, cells = family >= 0, family * (group.max(initial=0) + 1) + group
        summary: dict[str, Any] = asdict(mean_of_folds([fold.accuracy() for fold in folds if not fold.fault]))
        summary["pooled"] = accuracy_within(observed, predicted, group).accuracy
        summary["within_family"] = accuracy_within(observed[sibs], predicted[sibs], cells[sibs]).accuracy
        summary["folds"] = [{"fold": f.label, **asdict(f.accuracy()), "note": f.fault} for f in folds]
        if scheme == FIVE_FOLD and (latest := next((fold for fold in by_year if not fold.fault), None)):
            summary |= {"forward": latest.accuracy().accuracy, "forward_year": int(latest.label)}
        germplasm = snapshot["germplasm"][chosen.lines][lines]
        arrays = {"germplasm": germplasm, "fold": labels, "observed": observed, "predicted": predicted}
        return Output(arrays, summary, [f"{fold.label} is {fold.fault}." for fold in folds if fold.fault])


def _random_folds(
    snapshot: dict[str, Any], chosen: TrainingSet, settings: ModelSettings, progress: Progress
) -> Iterator[_Fold]:
    training = chosen.training
    if "fold" in snapshot:
        given = snapshot["fold"][chosen.lines]
        labels, folds = np.unique(given, return_inverse=True)
        folds[given == ""] = -1
    else:
        labels, folds = texts("12345"), assign_folds(len(chosen.lines), 5, settings.sampling.seed)
    predicted = cross_validate(training, folds, settings.method, settings.sampling, progress)
    assert training.group is not None
    for fold in np.unique(folds[folds >= 0]):
        lines = np.flatnonzero(folds == fold)
        yield _Fold(str(labels[fold]), lines, training.value[lines], predicted[lines], training.group[lines])


def _by_year(
    task: Stored, chosen: TrainingSet, settings: ModelSettings, forward: bool, progress: Progress = no_progress
) -> Iterator[_Fold]:
    """Predict each year's new lines, latest year first, from BLUEs that are recomputed without that year's trials."""
    blues = task.needs[0]
    records = Records.of(blues)
    year = task.snapshot["trial_year"][records.trial]
    years = np.unique(year[year != _NO_YEAR])
    # Where each line of the second stage is in the training set.
    row = places_of(blues.snapshot["germplasm"], task.snapshot["germplasm"][chosen.lines])
    for test_year in years[1 if forward or len(years) == 1 else 0 :][::-1].tolist():
        seen = (year != _NO_YEAR) & (year < test_year if forward else year != test_year)
        n_new = np.sum(row[np.setdiff1d(records.line[year == test_year], records.line[seen])] >= 0)
        if n_new < FEWEST_NEW_LINES:
            fault = f"not computable: {n_new} of its genotyped lines are new, and {FEWEST_NEW_LINES} are needed"
            yield _Fold.not_computable(str(test_year), fault)
            continue
        try:
            past, test = records.combined(seen), records.combined(year == test_year)
            old, new = row[past.genotype] >= 0, (row[test.genotype] >= 0) & ~np.isin(test.genotype, past.genotype)
            padding = (0, int(new.sum()))
            training = Training(
                chosen.training.dosages[np.concatenate([row[past.genotype[old]], row[test.genotype[new]]])],
                np.pad(past.blue[old], padding),
                known(np.pad(past.error_variance[old], padding)),
                np.pad(past.group[old], padding),
            )
            folds = np.pad(np.full(old.sum(), -1), padding)
            predicted = cross_validate(training, folds, settings.method, settings.sampling, progress)[folds == 0]
        except DataError as error:
            yield _Fold.not_computable(str(test_year), f"not computable: {str(error).rstrip('.')}")
        else:
            yield _Fold(str(test_year), row[test.genotype[new]], test.blue[new], predicted, test.group[new])
