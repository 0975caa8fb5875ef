"""What a manager should know about trials once they are stored."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from django.db.models import Count, F, FloatField, Max, Min, Sum

from breeding.models import Observation, Plot, Trial
from breeding.plot_files.plots import Pair, TrialKey
from core.importing import Load
from core.text import counted, some

_FEWEST_VALUES_COMPARED = 4


def warn_of_growth(load: Load, trials: Mapping[TrialKey, Trial], pairs: Sequence[Pair]) -> None:
    for key, added in Counter(plot.trial for plot, match in pairs if not match and trials[plot.trial].pk).items():
        load.warnings.append(f"{counted(added, 'new plot')} joined the stored trial {trials[key]}.")
    if unused := [trial for trial in trials.values() if trial.pk and trial.status != Trial.Status.APPROVED]:
        load.warnings.append(f"These trials are not approved, so no model uses their values: {some(unused)}.")


def warn_of_clashes(load: Load, trials: Iterable[Trial]) -> None:
    """Every plot is kept, but a manager should know where numbers or positions repeat."""
    names = {trial.pk: trial.name for trial in trials}
    positions: dict[int, Counter[str]] = defaultdict(Counter)
    numbers: dict[int, Counter[str]] = defaultdict(Counter)
    ids: dict[int, Counter[str]] = defaultdict(Counter)
    plots = Plot.objects.filter(trial__in=names).values_list("trial", "name", "rep", "number", "row", "column")
    for trial, plot_id, rep, number, row, column in plots:
        if plot_id and plot_id != number:
            ids[trial][plot_id] += 1
        if row is not None and column is not None:
            positions[trial][f"row {row} column {column}"] += 1
        if number:
            numbers[trial][f"plot {number}" + (f" of replicate {rep}" if rep else "")] += 1
    for trial, name in names.items():
        for uses, what, effect in (
            (positions[trial], "position", " No spatial model is fitted to stacked plots."),
            (numbers[trial], "plot number", ""),
            (ids[trial], "plot id", " Is a line's name mistyped in one row?"),
        ):
            if clashes := [place for place, times in uses.items() if times > 1]:
                load.warnings.append(
                    f"{name}: {counted(len(clashes), what)} used more than once ({some(clashes, 2)}). "
                    f"All plots are kept.{effect}"
                )


def warn_of_copies(load: Load, new_trials: Collection[Trial], trait_ids: Collection[int]) -> None:
    """A file saved under another name makes a second trial, whose values would then count twice."""
    if not new_trials:
        return
    totals = (
        Observation.objects.filter(trait__in=trait_ids, retracted_by=None, value__isnull=False)
        .values("plot__trial__name", "trait")
        .annotate(
            size=Count("pk"),
            low=Min("value"),
            high=Max("value"),
            checksum=Sum(F("value") * F("plot__germplasm"), output_field=FloatField()),
        )
        .filter(size__gte=_FEWEST_VALUES_COMPARED, low__lt=F("high"))
        .order_by("plot__trial__name", "trait")
    )
    contents = defaultdict(list)
    for total in totals:
        summary = (total["trait"], total["size"], total["low"], total["high"], f"{total['checksum']:.10g}")
        contents[total["plot__trial__name"]].append(summary)
    for trial in new_trials:
        own = contents.get(trial.name)
        if twins := [name for name, content in contents.items() if content == own and name != trial.name]:
            load.warnings.append(f"{trial} has the same values as {some(twins)}. If it is a copy, exclude it.")
