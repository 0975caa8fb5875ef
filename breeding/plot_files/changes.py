"""What a file would change in stored plots."""

from collections.abc import Sequence

from breeding.models.trials import EntryType
from breeding.plot_files.matching import StoredPlot, same_value
from breeding.plot_files.rows import FilePlot, Layout
from breeding.plot_files.trait_columns import TraitColumn
from core.importing import Load
from core.tables.columns import MappedTable

_ROLES = {"number": "plot", "discarded": "discard"}
_DEFAULTS = {"entry_type": EntryType.TEST.value, "discarded": False}


def layout_changes(given: Layout, stored: Layout) -> dict[str, object]:
    """An empty cell never erases what is stored."""
    pairs = zip(Layout._fields, given, stored, strict=True)
    return {name: new for name, new, old in pairs if new not in (None, "") and new != old}


def refuse_overwrites(
    load: Load, mapped: MappedTable, columns: Sequence[TraitColumn], plot: FilePlot, stored: StoredPlot
) -> None:
    advice = "--overwrite would replace it"
    for name, new in layout_changes(plot.layout, stored.layout).items():
        old, role = getattr(stored.layout, name), _ROLES.get(name, name)
        if old not in (None, "", _DEFAULTS.get(name)):
            for row in plot.rows:
                load.problem(f"the stored plot has {role} {old}, not {new}; {advice}", row, mapped.heading(role))
    for (place, subsample), value in plot.values.items():
        earlier = stored.values.get((columns[place].trait.pk, subsample))
        if earlier and not same_value(value.number, earlier[1]):
            cause = f"the stored value is {earlier[1]:.15g}, not {value.number:.15g}; {advice}"
            load.problem(cause, value.row, columns[place].heading)


def emptied_rows(columns: Sequence[TraitColumn], plot: FilePlot, stored: StoredPlot) -> list[int]:
    """The plot's rows that have an empty cell where a value is stored."""
    given = {place for place, _ in plot.values}
    held = {trait_id for trait_id, _ in stored.values}
    emptied = [column for place, column in enumerate(columns) if place not in given and column.trait.pk in held]
    return [row for row in plot.rows if any(row in column.series.cells for column in emptied)]
