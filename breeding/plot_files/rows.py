"""The rows of a plot file, as plots with their values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from breeding.models.trials import EntryType
from breeding.plot_files.options import TrialOptions
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.tables.columns import MappedTable
from core.tables.numbers import NotANumber, is_missing, parse_label, parse_whole
from core.tables.reader import Row
from core.text import counted, some, tidy

YES = {"yes", "y", "true", "t", "1", "x"}
NO = {"no", "n", "false", "f", "0"}
ENTRY_TYPES = {
    **dict.fromkeys(YES | {"check", "c", "control", "local check"}, EntryType.CHECK.value),
    **dict.fromkeys(NO | {"test", "t", "entry", "new"}, EntryType.TEST.value),
    **dict.fromkeys(("filler", "fill", "border", "buffer"), EntryType.FILLER.value),
}
DISCARDS = dict.fromkeys(YES | {"discard", "discarded"}, True) | dict.fromkeys(NO, False)
WHOLE_NUMBERS = {"year": (1800, 2200), "row": (-(10**6), 10**6), "column": (-(10**6), 10**6), "subsample": (1, 10**6)}
NAMES = ("trial", "location", "germplasm", "treatment")
LABELS = ("plot", "rep", "block")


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


def read_plots(
    load: Load, mapped: MappedTable, rows: Sequence[Row], values: list[list[float | None]], options: TrialOptions
) -> list[FilePlot]:
    """Rows that give the same plot number or position for the same line are subsamples of one plot."""
    plots: dict[object, FilePlot] = {}
    seen: set[tuple[str, ...]] = set()
    repeated, unsown, subsampled = [], [], []
    for place, row in enumerate(rows):
        measured = {trait: number for trait, column in enumerate(values) if (number := column[place]) is not None}
        name = mapped.cell(row.cells, "germplasm")
        if not measured and is_missing(name):
            unsown.append(row.number)
            continue
        if not name:
            load.problem("there is a value but no line", row.number, mapped.heading("germplasm"))
        cell = {role: _parse(load, mapped, row, role) for role in mapped.places}
        trial = _trial_key(load, mapped, row, cell, options)
        layout = Layout(
            name,
            *(cell.get(role, "") for role in LABELS),  # type: ignore[call-arg]
            row=cell.get("row"),
            column=cell.get("column"),
            treatment=cell.get("treatment", ""),
            entry_type=cell.get("entry_type"),
            discarded=cell.get("discard"),
        )
        identified = layout.number or None not in (layout.row, layout.column) or cell.get("subsample")
        if identified and tuple(row.cells) in seen:
            repeated.append(row.number)
            continue
        seen.add(tuple(row.cells))
        plot = plots.setdefault((trial, layout) if identified else row.number, FilePlot(trial, layout, []))
        plot.rows.append(row.number)
        for trait, number in measured.items():
            subsample = cell.get("subsample") or 1 + sum(key[0] == trait for key in plot.values)
            if earlier := plot.values.get((trait, subsample)):
                load.problem(
                    f"row {earlier.row} has the same plot and subsample", row.number, mapped.heading("subsample")
                )
            elif subsample > 1 and not cell.get("subsample"):
                subsampled.append(row.number)
            plot.values[trait, subsample] = Value(number, row.number)

    for numbers, what in (
        (unsown, "with no line and no value, left out"),
        (repeated, "repeating an earlier row exactly, read once"),
        (sorted(set(subsampled)), "giving a plot a further value, kept as subsamples"),
    ):
        if numbers:
            load.warnings.append(f"{counted(len(numbers), 'row')} {what}: {some(numbers)}.")
    return list(plots.values())


def _parse(load: Load, mapped: MappedTable, row: Row, role: str) -> Any:
    text = mapped.cell(row.cells, role)
    try:
        if role in NAMES or role in LABELS:
            if len(text) > NAME_LENGTH:
                raise NotANumber(f"a name may have {NAME_LENGTH} characters, and this has {len(text):,}")
            return text if role in NAMES else parse_label(text)
        if role == "discard" and is_missing(text):
            return False
        if is_missing(text):
            return None
        if role in WHOLE_NUMBERS:
            return parse_whole(text, *WHOLE_NUMBERS[role])
        words = DISCARDS if role == "discard" else ENTRY_TYPES
        if text.lower() not in words:
            raise NotANumber(f'"{text}" is not {"yes or no" if role == "discard" else "test, check or filler"}')
        return words[text.lower()]
    except NotANumber as error:
        load.problem(str(error), row.number, mapped.heading(role))
        return "" if role in NAMES or role in LABELS else None


def _trial_key(load: Load, mapped: MappedTable, row: Row, cell: dict[str, Any], options: TrialOptions) -> TrialKey:
    """Without a name of its own, a trial is a location in a year, or else the file."""
    location, year = cell.get("location", ""), cell.get("year")
    location = "" if is_missing(location) else location
    label = cell.get("trial") or tidy(options.trial or "")
    if not label:
        for role, given in (("trial", ""), ("location", location), ("year", mapped.cell(row.cells, "year"))):
            if role in mapped.places and is_missing(given):
                load.problem(f"the {role} is empty, so the plot's trial is unknown", row.number, mapped.heading(role))
        label = "_".join(str(part) for part in (location or tidy(load.source.stem), year) if part)
    return TrialKey(label[:NAME_LENGTH], location, year)
