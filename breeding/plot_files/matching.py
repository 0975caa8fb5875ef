"""The keys by which a second file finds the trials and plots of the first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from breeding.models import Observation, Plot, Trial
from breeding.plot_files.rows import FilePlot, Layout, TrialKey
from core.importing import Load
from core.models.fields import NAME_LENGTH


@dataclass
class StoredPlot:
    id: int
    layout: Layout
    values: dict[tuple[int, int], tuple[int, float]] = field(default_factory=dict)
    """The id and value of each observation, by trait id and subsample."""


def find_trials(load: Load, rows: dict[TrialKey, list[int]]) -> dict[TrialKey, Trial]:
    """The stored trial for each key, or a new unsaved one.

    A trial is found by its name in files, or its own, unless location or year disagree. A label that serves several
    locations or years names several trials, and those get the location and year added to their names.
    """
    by_label = defaultdict(list)
    names = set()
    for trial in Trial.objects.filter(programme=load.programme).select_related("location"):
        names.add(trial.name)
        for label in {trial.label, trial.name}:
            by_label[label].append(trial)
    uses = Counter(key.label for key in rows)
    found: dict[TrialKey, Trial] = {}
    for key in rows:
        fitting = [trial for trial in by_label[key.label] if _fits(trial, key, exactly=uses[key.label] > 1)]
        if len(fitting) > 1:
            load.problem(f"{len(fitting)} trials are called {key.label}; add location and year columns")
        elif uses[key.label] > 1 and (gap := _gap(key, rows)):
            for row in rows[key]:
                load.problem(f"the {gap} is empty here, but given in other rows of the trial {key.label}", row, gap)
        if fitting:
            found[key] = fitting[0]
            continue
        name = key.label
        if uses[key.label] > 1 or by_label[key.label]:
            name = "_".join(str(part) for part in key if part)[:NAME_LENGTH]
        if name in names:
            load.problem(f"a trial at another location or in another year is already called {name}")
        names.add(name)
        found[key] = Trial(programme=load.programme, name=name, label=key.label, year=key.year, source=load.record)
    return found


def _fits(trial: Trial, key: TrialKey, exactly: bool) -> bool:
    pairs = ((trial.location.name if trial.location else "", key.location), (trial.year, key.year))
    return all(stored == given or not (exactly or (stored and given)) for stored, given in pairs)


def _gap(key: TrialKey, keys: Iterable[TrialKey]) -> str:
    others = [other for other in keys if other.label == key.label]
    gaps = (part for part in ("location", "year") if not getattr(key, part) and any(getattr(o, part) for o in others))
    return next(gaps, "")


def stored_plots(trials: Iterable[Trial]) -> dict[int, list[StoredPlot]]:
    """The plots of each stored trial, by its id, with their current values."""
    trial_ids = [trial.pk for trial in trials if trial.pk]
    by_trial: dict[int, list[StoredPlot]] = defaultdict(list)
    by_id = {}
    columns = ("pk", "trial_id", "germplasm__name", *Layout._fields[1:])
    for plot_id, trial_id, *layout in Plot.objects.filter(trial__in=trial_ids).values_list(*columns):
        by_id[plot_id] = StoredPlot(plot_id, Layout(*layout))
        by_trial[trial_id].append(by_id[plot_id])
    observations = Observation.objects.filter(plot__trial__in=trial_ids).current().order_by()
    for pk, plot_id, trait_id, subsample, value in observations.values_list(
        "pk", "plot", "trait", "subsample", "value"
    ):
        by_id[plot_id].values[trait_id, subsample] = (pk, value)
    return by_trial


def match_plots(
    load: Load, given: Sequence[FilePlot], stored: Sequence[StoredPlot], trait_ids: Sequence[int | None]
) -> list[StoredPlot | None]:
    """The stored plot that each of a trial's plots in the file is, or None for a new one.

    The key is replicate and plot number; without numbers, replicate and position; without either, replicate, block,
    treatment and line. Only columns that both sides have are compared. Plots that share a key are told apart by line,
    then by the rest of the layout, then by their values.
    """
    shared = [name for name in Layout._fields[:7] if _any_has(given, name) and _any_has(stored, name)]
    place = ["number"] if "number" in shared else ["row", "column"] if {"row", "column"} <= {*shared} else []
    context = [name for name in ("rep", "treatment") if name in shared]
    matches: list[StoredPlot | None] = [None] * len(given)
    free = {plot.id: plot for plot in stored}

    def agree(mine: FilePlot, theirs: StoredPlot) -> bool:
        pairs = (
            (theirs.values.get((trait_ids[trait] or 0, sub)), value) for (trait, sub), value in mine.values.items()
        )
        return all(old is not None and old[1] == value.number for old, value in pairs)

    def pair_up(fields: list[str], accept: Callable[[FilePlot, StoredPlot], bool] | None = None) -> None:
        """Pair the unmatched plots that agree in `fields`: those that `accept` allows, or else where it is certain."""
        mine, theirs = defaultdict(list), defaultdict(list)
        for index, plot in enumerate(given):
            if matches[index] is None:
                mine[tuple(getattr(plot.layout, name) for name in fields)].append(index)
        for other in free.values():
            theirs[tuple(getattr(other.layout, name) for name in fields)].append(other)
        for key, indexes in mine.items():
            candidates = theirs[key]
            certain = len(indexes) == len(candidates) == 1
            for index in indexes:
                if "germplasm" not in fields and _unplaced(given[index].layout, place):
                    continue
                fitting = (other for other in candidates if (accept(given[index], other) if accept else certain))
                if match := next(fitting, None):
                    matches[index] = free.pop(match.id)
                    candidates.remove(match)

    if stored:
        pair_up(shared, agree)
        pair_up(shared)
        pair_up([*context, *place, "germplasm"] if place else shared)
        if place:
            pair_up([*context, *place])  # the same plot with another line: a correction
        _refuse_uncertain(
            load, given, matches, list(free.values()), [*context, *place, "germplasm"] if place else shared
        )
    return matches


def _any_has(plots: Sequence[FilePlot] | Sequence[StoredPlot], name: str) -> bool:
    return any(getattr(plot.layout, name) not in (None, "") for plot in plots)


def _unplaced(layout: Layout, place: list[str]) -> bool:
    return any(getattr(layout, name) in (None, "") for name in place)


def _refuse_uncertain(
    load: Load, given: Sequence[FilePlot], matches: list[StoredPlot | None], free: list[StoredPlot], fields: list[str]
) -> None:
    """Row order is no evidence, so a row that fits several stored plots equally is not guessed."""
    left = Counter(tuple(getattr(plot.layout, name) for name in fields) for plot in free)
    for plot, match in zip(given, matches, strict=True):
        if match is None and left[tuple(getattr(plot.layout, name) for name in fields)]:
            cause = (
                f"cannot tell which plot of {plot.layout.germplasm} in {plot.trial.label} this is; add plot numbers, "
                "replicates or positions, or load the file as a trial of its own with --trial NAME"
            )
            for row in plot.rows:
                load.problem(cause, row)
