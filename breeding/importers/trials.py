from collections import defaultdict
from collections.abc import Callable, Sequence

from breeding.headings import PLOT_ROLES
from breeding.models import Germplasm, Location
from breeding.names import Mentions, Registry
from breeding.plot_files.changes import refuse_overwrites, warn_of_clashes
from breeding.plot_files.matching import find_trials, match_plots, stored_plots
from breeding.plot_files.options import TrialOptions
from breeding.plot_files.rows import FilePlot, TrialKey, read_plots
from breeding.plot_files.storing import Pair, store_observations, store_plots, store_trials
from breeding.plot_files.trait_columns import TraitColumn, find_trait_columns, named_traits, read_values
from core.importing import Load, importer
from core.tables.columns import MappedTable, read_mapped


@importer("trials", TrialOptions)
def load_trials(load: Load, options: TrialOptions) -> None:
    """Plots and their values, from a table with a row for each plot and a column for each trait."""
    mapped, columns, plots = _read(load, options)
    lines, locations = Registry(load, Germplasm), Registry(load, Location)
    lines.check(_mentions(mapped, plots, "germplasm", lambda plot: plot.layout.germplasm), options.create_missing)
    locations.check(_mentions(mapped, plots, "location", lambda plot: plot.trial.location), options.create_missing)

    by_trial: dict[TrialKey, list[FilePlot]] = defaultdict(list)
    for plot in plots:
        by_trial[plot.trial].append(plot)
    trials = find_trials(load, {key: [row for plot in own for row in plot.rows] for key, own in by_trial.items()})
    stored = stored_plots(trials.values())
    pairs: list[Pair] = []
    for key, own in by_trial.items():
        matches = match_plots(load, own, stored[trials[key].pk], [column.trait.pk for column in columns])
        pairs += zip(own, matches, strict=True)
    for plot, match in pairs:
        if match and not options.overwrite:
            refuse_overwrites(load, mapped, columns, plot, match)
    load.settle()

    pairs = _without_bad_rows(load, pairs)
    trials = {plot.trial: trials[plot.trial] for plot, _ in pairs}
    lines.register({plot.layout.germplasm for plot, _ in pairs})
    locations.register({key.location for key in trials if key.location})
    for column in columns:
        if column.trait.pk is None:
            column.trait.save()
            load.added["traits"] += 1
    store_trials(load, trials, locations.ids, options.draft)
    plot_ids = store_plots(load, pairs, trials, lines.ids)
    store_observations(load, pairs, plot_ids, [column.trait.pk for column in columns])
    warn_of_clashes(load, trials.values())


def _read(load: Load, options: TrialOptions) -> tuple[MappedTable, list[TraitColumn], list[FilePlot]]:
    mapped = read_mapped(load.source, PLOT_ROLES, ["germplasm"], options.column, list(named_traits(options).values()))
    if options.trial and "trial" in mapped.places:
        cause = "--trial is for files without a trial column; drop it, or add --column trial= to ignore the column"
        raise load.source.refuse(cause, mapped.table.header_row, mapped.heading("trial"))
    rows = []
    for row in mapped.table:
        if row.fault:
            load.problem(row.fault, row.number)
        else:
            rows.append(row)
    columns = find_trait_columns(load, mapped, rows, options)
    plots = read_plots(load, mapped, rows, read_values(load, columns, rows, options), options)
    if not plots and not load.problems:
        raise load.source.refuse("there are no plots below the header", mapped.table.header_row)
    traits = "".join(f', trait {column.trait} from "{column.heading}"' for column in columns)
    load.notes.insert(0, f"Read {mapped.describe()}{traits}.")
    return mapped, columns, plots


def _mentions(
    mapped: MappedTable, plots: Sequence[FilePlot], role: str, name_of: Callable[[FilePlot], str]
) -> Mentions:
    mentions: dict[str, list[tuple[int | None, str | None]]] = defaultdict(list)
    for plot in plots:
        if name := name_of(plot):
            mentions[name] += ((row, mapped.heading(role)) for row in plot.rows)
    return mentions


def _without_bad_rows(load: Load, pairs: list[Pair]) -> list[Pair]:
    bad_rows = load.bad_rows
    for plot, _ in pairs:
        plot.values = {key: value for key, value in plot.values.items() if value.row not in bad_rows}
    return [(plot, match) for plot, match in pairs if not bad_rows.issuperset(plot.rows)]
