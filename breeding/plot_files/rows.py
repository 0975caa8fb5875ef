"""The rows of a plot file, gathered into plots with their values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from breeding.plot_files.entries import Entry, warn_of_rows
from breeding.plot_files.plots import FilePlot, Reading
from breeding.plot_files.series import is_long
from breeding.plot_files.values import RowValues
from core.importing import Load
from core.tables.columns import MappedTable


def gather_plots(load: Load, mapped: MappedTable, entries: Sequence[Entry], values: RowValues) -> list[FilePlot]:
    """Rows that give the same plot number or position for the same line are subsamples or dates of one plot."""
    groups = list(_groups(load, mapped, entries))
    plots = [_plot_without_rivals(group, values) for group in groups]
    # Where plots have subsamples, two equal rows are two equal measurements. Elsewhere a row was pasted twice.
    crowded = {place: _distinct(group) for place, group in enumerate(groups) if not plots[place]}
    has_subsamples = any(_measured_twice(distinct, values) for distinct in crowded.values())
    repeated: set[int] = set()
    subsampled = set()
    for place, distinct in crowded.items():
        group, first = groups[place], distinct[0]
        if first.layout.is_placed and (first.subsample or not has_subsamples):
            repeated |= {entry.row.number for entry in group} - {entry.row.number for entry in distinct}
            group = distinct
        plots[place] = plot = FilePlot(first.trial, first.layout, [e.row.number for e in group], {}, first.stored_id)
        for entry in group:
            if _add_values(load, plot, entry, values[entry.row.number]):
                subsampled.add(entry.row.number)
    warn_of_rows(load, sorted(repeated), "repeating an earlier row exactly, read once")
    warn_of_rows(load, sorted(subsampled), "giving a plot a further value, kept as subsamples")
    return [plot for plot in plots if plot]


def _plot_without_rivals(group: list[Entry], values: RowValues) -> FilePlot | None:
    """The plot, unless two of its rows claim one slot. Few do, and only those need a closer look."""
    first, rows = group[0], [entry.row.number for entry in group]
    found = {
        (trait, entry.subsample or 1, entry.day): (reading, row)
        for entry, row in zip(group, rows, strict=True)
        for trait, reading in values[row].items()
    }
    if len(found) < sum(map(len, map(values.__getitem__, rows))):
        return None
    return FilePlot(first.trial, first.layout, rows, found, first.stored_id)


def _groups(load: Load, mapped: MappedTable, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """The rows of each plot. In a wide table without numbers or positions, rows of one date are different plots."""
    alike: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[entry.trial, entry.layout, entry.copy, entry.stored_id].append(entry)
    by_date = []
    for group in alike.values():
        first = group[0]
        if len(group) == 1 or first.layout.is_placed or first.stored_id or first.copy or is_long(mapped):
            yield group
            continue
        numbered, loose = ([entry for entry in group if bool(entry.subsample) is has] for has in (True, False))
        days = {entry.day for entry in loose}
        if len(days) == len(loose) > 1 and None not in days:
            by_date += [entry.row.number for entry in loose]
            yield group
            continue
        if len(days - {None}) > 1:
            cause = f"{first.layout.germplasm} has several plots on several dates; add plot numbers or replicates"
            for entry in loose:
                load.problem(cause, entry.row.number, mapped.heading("date"))
        yield from filter(None, [numbered, *([entry] for entry in loose)])
    warn_of_rows(load, sorted(by_date), "alike but for the date, taken for repeated measures of a plot")


def _distinct(group: list[Entry]) -> list[Entry]:
    first: dict[tuple[str, ...], Entry] = {}
    for entry in group:
        first.setdefault(tuple(entry.row.cells), entry)
    return list(first.values())


def _measured_twice(group: list[Entry], values: RowValues) -> bool:
    slots = [(trait, entry.subsample or 1, entry.day) for entry in group for trait in values[entry.row.number]]
    return len(slots) > len(set(slots))


def _add_values(load: Load, plot: FilePlot, entry: Entry, measured: dict[int, Reading]) -> bool:
    """Returns whether a value became a further subsample without the file saying so."""
    further, number = False, entry.row.number
    for trait, reading in measured.items():
        slot = (trait, entry.subsample or 1, entry.day)
        while slot in plot.values and not entry.subsample and (plot.layout.is_placed or entry.copy):
            slot, further = (trait, slot[1] + 1, entry.day), True
        if earlier := plot.values.get(slot):
            for here, there in ((number, earlier[1]), (earlier[1], number)):
                cause = f"row {there} has the same plot, trait and subsample; add plot or subsample numbers"
                load.problem(cause, here)
        plot.values[slot] = (reading, number)
    return further
