from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from breeding.headings import LINE_RIVALS, PLOT_ROLES
from breeding.models import Germplasm, Location, Trial
from breeding.names import Mentions, Registry
from breeding.plot_files.changes import emptied_rows, refuse_overwrites
from breeding.plot_files.matching import align_subsamples, match_plots, stored_plots
from breeding.plot_files.options import TrialOptions
from breeding.plot_files.review import warn_of_clashes, warn_of_copies
from breeding.plot_files.rows import FilePlot, TrialKey, read_plots
from breeding.plot_files.series import find_series
from breeding.plot_files.storing import Pair, store_observations, store_plots, store_trials
from breeding.plot_files.trait_columns import TraitColumn, find_trait_columns, named_traits
from breeding.plot_files.trial_keys import find_trials, refuse_gaps
from breeding.plot_files.values import read_values
from core.importing import Load, importer
from core.tables.columns import MappedTable, read_mapped
from core.text import counted, some


@importer("trials", TrialOptions)
def load_trials(load: Load, options: TrialOptions) -> None:
    """Plots and their values, from a table with a row for each plot, or for each value."""
    lines, locations = Registry(load, Germplasm), Registry(load, Location)
    mapped, columns, plots = _read(load, lines, options)
    lines.check(_mentions(mapped, plots, "germplasm", lambda plot: plot.layout.germplasm), options.create_missing)
    locations.check(_mentions(mapped, plots, "location", lambda plot: plot.trial.location), options.create_missing)
    refuse_gaps(load, plots)

    # A bad row has no say in which trials there are, but keeps its stored plot from being taken for another's.
    bad_rows = load.bad_rows
    keys = {plot.trial for plot in plots if plot.drop_rows(bad_rows)}
    trials, pairs = _match(load, mapped, columns, [plot for plot in plots if plot.trial in keys], options)
    _compare(load, mapped, columns, pairs, options.overwrite)
    load.settle()

    bad_rows = load.bad_rows
    pairs = [(plot, match) for plot, match in pairs if plot.drop_rows(bad_rows)]
    trials = {plot.trial: trials[plot.trial] for plot, _ in pairs}
    new_trials = [trial for trial in trials.values() if trial.pk is None]
    _note_growth(load, trials, pairs)
    lines.register({plot.layout.germplasm for plot, _ in pairs})
    locations.register({key.location for key in trials if key.location})
    for place in sorted({place for plot, _ in pairs for place, _ in plot.values}):
        if columns[place].trait.pk is None:
            columns[place].trait.save()
            load.added["traits"] += 1
    trait_ids = [column.trait.pk for column in columns]
    store_trials(load, trials, locations.ids, options.draft)
    store_observations(load, pairs, store_plots(load, pairs, trials, lines.ids), trait_ids)
    warn_of_clashes(load, trials.values())
    warn_of_copies(load, new_trials, [trait_id for trait_id in trait_ids if trait_id])


def _read(load: Load, lines: Registry, options: TrialOptions) -> tuple[MappedTable, list[TraitColumn], list[FilePlot]]:
    reserved = list(named_traits(options).values())
    mapped = read_mapped(load.source, PLOT_ROLES, ["germplasm"], options.column, reserved, LINE_RIVALS)
    if options.trial and "trial" in mapped.places:
        cause = "--trial is for files without a trial column; drop it, or add --column trial= to ignore the column"
        raise load.source.refuse(cause, mapped.table.header_row, mapped.heading("trial"))
    body = load.read_body(mapped, "germplasm", lambda row: mapped.cell(row.cells, "germplasm") in lines.ids)
    columns = find_trait_columns(load, find_series(load, mapped, body, bool(options.trait)), options)
    plots = read_plots(load, mapped, body.rows, read_values(load, columns, mapped.table.separator, options), options)
    if not plots and not load.problems:
        raise load.source.refuse("no row below the header names a line", mapped.table.header_row)
    traits = "".join(f', trait {column.trait} from "{column.series.name}"' for column in columns)
    load.notes.insert(0, f"Read {mapped.describe()}{traits}.")
    return mapped, columns, plots


def _match(
    load: Load, mapped: MappedTable, columns: Sequence[TraitColumn], plots: Sequence[FilePlot], options: TrialOptions
) -> tuple[dict[TrialKey, Trial], list[Pair]]:
    by_trial: dict[TrialKey, list[FilePlot]] = defaultdict(list)
    for plot in plots:
        by_trial[plot.trial].append(plot)
    named = bool(options.trial) or "trial" in mapped.places
    trials = find_trials(load, by_trial, named)
    stored = stored_plots(trials.values())
    trait_ids = [column.trait.pk or -1 - place for place, column in enumerate(columns)]
    pairs: list[Pair] = []
    for key, own in by_trial.items():
        earlier = stored[trials[key].pk]
        matches = match_plots(load, own, earlier, trait_ids)
        if earlier and not named and not key.location:
            # Unrelated files are often called the same, such as data.csv.
            shared_lines = {plot.layout.germplasm for plot in own} & {plot.layout.germplasm for plot in earlier}
            if not shared_lines or not any(matches):
                raise load.source.refuse(
                    f"another file of this name made the trial {trials[key]}, with other plots; "
                    f'add to it with --trial "{trials[key]}", or name a new trial with --trial NAME'
                )
        pairs += zip(own, matches, strict=True)
    for plot, match in pairs:
        if match and "subsample" not in mapped.places:
            align_subsamples(plot, match, trait_ids)
    return trials, pairs


def _compare(
    load: Load, mapped: MappedTable, columns: Sequence[TraitColumn], pairs: list[Pair], overwrite: bool
) -> None:
    matched = [(plot, match) for plot, match in pairs if match]
    if not overwrite:
        for plot, match in matched:
            refuse_overwrites(load, mapped, columns, plot, match)
    elif emptied := sorted(row for plot, match in matched for row in emptied_rows(columns, plot, match)):
        load.warnings.append(
            f"{counted(len(emptied), 'row')} with an empty cell where a stored value is kept: {some(emptied)}."
        )


def _note_growth(load: Load, trials: Mapping[TrialKey, Trial], pairs: list[Pair]) -> None:
    for key, added in Counter(plot.trial for plot, match in pairs if not match and trials[plot.trial].pk).items():
        load.warnings.append(f"{counted(added, 'new plot')} joined the stored trial {trials[key]}.")


def _mentions(
    mapped: MappedTable, plots: Sequence[FilePlot], role: str, name_of: Callable[[FilePlot], str]
) -> Mentions:
    mentions: dict[str, list[tuple[int | None, str | None]]] = defaultdict(list)
    for plot in plots:
        if name := name_of(plot):
            mentions[name] += ((row, mapped.heading(role)) for row in plot.rows)
    return mentions
