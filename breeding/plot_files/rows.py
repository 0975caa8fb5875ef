"""The rows of a plot file, as plots with their values."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from breeding.plot_files.cells import Cells, read_cells
from breeding.plot_files.options import TrialOptions
from breeding.plot_files.series import is_long
from breeding.plot_files.values import RowValues
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.tables.columns import MappedTable
from core.tables.numbers import is_unnamed
from core.tables.reader import Row
from core.text import counted, fold, some, tidy


class TrialKey(NamedTuple):
    label: str
    location: str
    year: int | None


class Layout(NamedTuple):
    """Where a plot is and what grew in it. What is not given is empty or None."""

    germplasm: str
    number: str
    rep: str
    block: str
    row: int | None
    column: int | None
    treatment: str
    entry_type: str | None
    discarded: bool | None

    @property
    def is_placed(self) -> bool:
        return bool(self.number) or None not in (self.row, self.column)


class Value(NamedTuple):
    number: float
    row: int


@dataclass
class FilePlot:
    trial: TrialKey
    layout: Layout
    rows: list[int]
    values: dict[tuple[int, int], Value] = field(default_factory=dict)
    """By the trait's place among the trait columns, and the subsample."""

    def drop_rows(self, bad_rows: Container[int | None]) -> bool:
        """Forget these rows and their values. Returns whether any of the plot is left."""
        self.rows = [row for row in self.rows if row not in bad_rows]
        self.values = {key: value for key, value in self.values.items() if value.row not in bad_rows}
        return bool(self.rows)


class _Entry(NamedTuple):
    row: Row
    trial: TrialKey
    layout: Layout
    subsample: int | None


def read_plots(
    load: Load, mapped: MappedTable, rows: Sequence[Row], values: RowValues, options: TrialOptions
) -> list[FilePlot]:
    """Rows that give the same plot number or position for the same line are subsamples of one plot."""
    entries = [
        _Entry(row, _trial_key(load, mapped, row, cells, options), _layout(mapped, row, cells), cells.get("subsample"))
        for row, cells in _sown(load, mapped, rows, values)
    ]
    _refuse_merged_cells(load, mapped, entries)
    groups: dict[object, list[_Entry]] = defaultdict(list)
    for entry in entries:
        shares_plot = entry.layout.is_placed or entry.subsample or is_long(mapped)
        groups[(entry.trial, entry.layout) if shares_plot else entry.row.number].append(entry)

    # Where plots have subsamples, two equal rows are two equal measurements. Elsewhere a row was pasted twice.
    has_subsamples = any(_measured_twice(_distinct(group), values) for group in groups.values())
    plots, repeated, subsampled = [], set(), set()
    for group in groups.values():
        first = group[0]
        kept = _distinct(group) if first.layout.is_placed and (first.subsample or not has_subsamples) else group
        repeated |= {entry.row.number for entry in group} - {entry.row.number for entry in kept}
        plots.append(FilePlot(first.trial, first.layout, [entry.row.number for entry in kept]))
        for entry in kept:
            if _add_values(load, plots[-1], entry, values[entry.row.number]):
                subsampled.add(entry.row.number)
    _warn(load, sorted(repeated), "repeating an earlier row exactly, read once")
    _warn(load, sorted(subsampled), "giving a plot a further value, kept as subsamples")
    return plots


def _sown(load: Load, mapped: MappedTable, rows: Sequence[Row], values: RowValues) -> list[tuple[Row, Cells]]:
    """The rows in which a line grew, with their cells read."""
    sown, unsown, doubtful = [], [], []
    for row in rows:
        name = mapped.cell(row.cells, "germplasm")
        if not is_unnamed(name):
            sown.append(row)
        elif not values[row.number]:
            unsown.append(row.number)
        elif name:
            sown.append(row)
            doubtful.append(row.number)
        else:
            cause = "there is a value but no line; if cells were merged, fill them in"
            load.problem(cause, row.number, mapped.heading("germplasm"))
    _warn(load, unsown, "with no line and no value, left out")
    _warn(load, doubtful, "whose line has a name like a code for missing, kept under that name")
    if fold(mapped.heading("germplasm")) == "entry" and all(mapped.cell(r.cells, "germplasm").isdigit() for r in sown):
        load.warnings.append("Entry numbers were taken as line names, so entry 1 is the same line in every trial.")
    return list(zip(sown, read_cells(load, mapped, sown), strict=True))


def _layout(mapped: MappedTable, row: Row, cells: Cells) -> Layout:
    return Layout(
        germplasm=mapped.cell(row.cells, "germplasm"),
        number=cells.get("plot", ""),
        rep=cells.get("rep", ""),
        block=cells.get("block", ""),
        row=cells.get("row"),
        column=cells.get("column"),
        treatment=cells.get("treatment", ""),
        entry_type=cells.get("entry_type"),
        discarded=cells.get("discard"),
    )


def _trial_key(load: Load, mapped: MappedTable, row: Row, cells: Cells, options: TrialOptions) -> TrialKey:
    """Without a name of its own, a trial is a location in a year, or else the file."""
    location, year = cells.get("location", ""), cells.get("year")
    label = cells.get("trial") or tidy(options.trial or "")
    if not label:
        for role in ("trial",) if "trial" in mapped.places else ("location", "year"):
            if role in cells and not cells[role]:
                cause = f"the {role} is empty, so the plot's trial is unknown; if cells were merged, fill them in"
                load.problem(cause, row.number, mapped.heading(role))
        label = "_".join(str(part) for part in (location or tidy(load.source.stem), year) if part)
    return TrialKey(label[:NAME_LENGTH], location, year)


def _refuse_merged_cells(load: Load, mapped: MappedTable, entries: Sequence[_Entry]) -> None:
    """A label that is written only where it changes is what merged cells leave. Blank could also mean unknown."""
    by_trial = defaultdict(list)
    for entry in entries:
        by_trial[entry.trial].append(entry.row)
    for rows in by_trial.values():
        for role in ("rep", "block", "treatment", "row", "column"):
            texts = [mapped.cell(row.cells, role) for row in rows]
            labels = list(filter(None, texts))
            if (
                texts[0]
                and not texts[-1]
                and 2 * len(labels) <= len(texts)
                and all(a != b for a, b in pairwise(labels))
            ):
                cause = f"the {role} is empty, as under a merged cell; fill it in, or write NA if it is unknown"
                for row, text in zip(rows, texts, strict=True):
                    if not text:
                        load.problem(cause, row.number, mapped.heading(role))


def _distinct(group: list[_Entry]) -> list[_Entry]:
    first: dict[tuple[str, ...], _Entry] = {}
    for entry in group:
        first.setdefault(tuple(entry.row.cells), entry)
    return list(first.values())


def _measured_twice(group: list[_Entry], values: RowValues) -> bool:
    traits = [trait for entry in group for trait in values[entry.row.number]]
    return len(traits) > len(set(traits))


def _add_values(load: Load, plot: FilePlot, entry: _Entry, measured: dict[int, float]) -> bool:
    """Returns whether a value became a further subsample without the file saying so."""
    further = False
    for trait, number in measured.items():
        subsample = entry.subsample or 1
        while not entry.subsample and plot.layout.is_placed and (trait, subsample) in plot.values:
            subsample, further = subsample + 1, True
        if earlier := plot.values.get((trait, subsample)):
            for here, there in ((entry.row.number, earlier.row), (earlier.row, entry.row.number)):
                cause = f"row {there} has the same plot, trait and subsample; add plot or subsample numbers"
                load.problem(cause, here)
        plot.values[trait, subsample] = Value(number, entry.row.number)
    return further


def _warn(load: Load, rows: list[int], what: str) -> None:
    if rows:
        load.warnings.append(f"{counted(len(rows), 'row')} {what}: {some(rows)}.")
