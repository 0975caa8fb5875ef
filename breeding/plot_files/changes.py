"""What a file would change in stored plots, and the warnings that a trial's layout deserves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from breeding.models import Plot, Trial
from breeding.models.trials import EntryType
from breeding.plot_files.matching import StoredPlot
from breeding.plot_files.rows import FilePlot, Layout
from breeding.plot_files.trait_columns import TraitColumn
from core.importing import Load
from core.tables.columns import MappedTable
from core.text import counted, some

_ROLES = {"number": "plot", "discarded": "discard"}
_UNSET = (None, "", EntryType.TEST.value)


def layout_changes(given: Layout, stored: Layout) -> dict[str, object]:
    """An empty cell never erases what is stored."""
    pairs = zip(Layout._fields, given, stored, strict=True)
    return {name: new for name, new, old in pairs if new not in (None, "") and new != old}


def same_value(given: float, stored: float) -> bool:
    """Spreadsheets keep 15 digits, so a file that was merely saved again must not count as changed."""
    return abs(given - stored) <= 1e-13 * abs(stored)


def refuse_overwrites(
    load: Load, mapped: MappedTable, columns: Sequence[TraitColumn], plot: FilePlot, stored: StoredPlot
) -> None:
    advice = "--overwrite would replace it"
    for name, new in layout_changes(plot.layout, stored.layout).items():
        old, role = getattr(stored.layout, name), _ROLES.get(name, name)
        if old not in _UNSET and old is not False:
            for row in plot.rows:
                load.problem(f"the stored plot has {role} {old}, not {new}; {advice}", row, mapped.heading(role))
    for (place, subsample), value in plot.values.items():
        earlier = stored.values.get((columns[place].trait.pk, subsample))
        if earlier and not same_value(value.number, earlier[1]):
            cause = f"the stored value is {earlier[1]:.10g}, not {value.number:.10g}; {advice}"
            load.problem(cause, value.row, columns[place].heading)


def warn_of_clashes(load: Load, trials: Iterable[Trial]) -> None:
    """Every plot is kept, but a manager should know where numbers or positions repeat."""
    names = {trial.pk: trial.name for trial in trials}
    positions: dict[int, Counter[str]] = defaultdict(Counter)
    numbers: dict[int, Counter[str]] = defaultdict(Counter)
    plots = Plot.objects.filter(trial__in=names).values_list("trial", "rep", "number", "row", "column")
    for trial, rep, number, row, column in plots:
        if row is not None and column is not None:
            positions[trial][f"row {row} column {column}"] += 1
        if number:
            numbers[trial][f"plot {number}" + (f" of replicate {rep}" if rep else "")] += 1
    for trial, name in names.items():
        for uses, what, effect in (
            (positions[trial], "position", " No spatial model is fitted to stacked plots."),
            (numbers[trial], "plot number", ""),
        ):
            if clashes := [place for place, times in uses.items() if times > 1]:
                load.warnings.append(
                    f"{name}: {counted(len(clashes), what)} used more than once ({some(clashes, 2)}). "
                    f"All plots are kept.{effect}"
                )
