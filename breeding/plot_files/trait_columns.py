"""Which columns of a plot file hold traits, and the values in them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from breeding.headings import NEVER_TRAITS
from breeding.models import Trait
from breeding.plot_files.options import TrialOptions
from core.errors import Refusal
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.tables.columns import MappedTable, find_column
from core.tables.numbers import NotANumber, decimal_marks, is_missing, looks_numeric, parse_number
from core.tables.reader import Row
from core.text import counted, fold, some, tidy

_NAME_AND_UNIT = re.compile(r"(?P<name>.+?) ?[\[(](?P<unit>[^\[\]()]+)[\])]")
_SENTINELS = {-9.0, -99.0, -999.0, -9999.0, -99999.0, -99.9, -999.9}


@dataclass(frozen=True)
class TraitColumn:
    trait: Trait
    """Not yet saved, if it is new."""
    place: int
    heading: str


def named_traits(options: TrialOptions) -> dict[str, str]:
    """The heading of each trait that the user asked for."""
    named: dict[str, str] = {}
    for choice in options.trait:
        name, _, heading = (tidy(part) for part in choice.partition("="))
        if not 0 < len(name) <= NAME_LENGTH:
            raise Refusal(f'--trait takes NAME or NAME=HEADER, not "{choice}".')
        if name.lower() in map(str.lower, named):
            raise Refusal(f"--trait names {name} twice.")
        named[name] = heading or name
    return named


def find_trait_columns(
    load: Load, mapped: MappedTable, rows: Sequence[Row], options: TrialOptions
) -> list[TraitColumn]:
    """The columns that the user named; or else those of known traits, and other numeric ones if they may be created."""
    table = mapped.table
    known = {trait.name.lower(): trait for trait in Trait.objects.filter(programme=load.programme)}
    columns = []
    for name, heading in named_traits(options).items():
        place = find_column(table, heading)
        if name.lower() not in known and not options.create_missing:
            load.problem(f'unknown trait "{name}"; --create-missing would register it', column=heading)
        column = TraitColumn(known.get(name.lower()) or _new_trait(load, name, heading), place, table.header[place])
        if clash := _unit_clash(column):
            load.warnings.append(f'Column "{column.heading}": {clash}. The values were not converted.')
        columns.append(column)
    if options.trait:
        return columns

    by_folded_name = {fold(trait.name): trait for trait in known.values()}
    unknown, ignored = [], []
    for place, heading in enumerate(table.header):
        texts = {row.cells[place] for row in rows}
        if place in mapped.places.values() or (not heading and all(map(is_missing, texts))):
            continue
        stem = parts["name"] if (parts := _NAME_AND_UNIT.fullmatch(heading)) else heading
        trait = known.get(heading.lower()) or by_folded_name.get(fold(heading)) or by_folded_name.get(fold(stem))
        if trait:
            columns.append(TraitColumn(trait, place, heading))
            if clash := _unit_clash(columns[-1]):
                load.problem(f"{clash}; convert it, or if they are the same use --trait NAME=HEADER", column=heading)
        elif not _could_be_trait(heading, [row.cells[place] for row in rows], options):
            ignored.append(f'"{heading}"' if heading else f"column {place + 1}")
        elif options.create_missing:
            columns.append(TraitColumn(_new_trait(load, heading, heading), place, heading))
        else:
            unknown.append(f'"{heading}"')

    for name, times in Counter(column.trait.name.lower() for column in columns).items():
        if times > 1:
            load.problem(f"{times} columns hold the trait {name}; rename all but one")
    if unknown:
        advice = f"{some(unknown, 20)} name no known trait; --create-missing would register them"
        load.warnings.append(f"Not loaded: {advice}.") if columns else load.problem(advice)
    elif not columns:
        load.warnings.append("No column holds a trait, so only the layout was loaded.")
    if ignored:
        load.notes.append(f"Not read: {some(ignored, 20)}.")
    return columns


def read_values(
    load: Load, columns: Sequence[TraitColumn], rows: Sequence[Row], options: TrialOptions
) -> list[list[float | None]]:
    """Each column's value in each row, or None where it is missing or bad."""
    texts = [[row.cells[column.place] for row in rows] for column in columns]
    marks = [decimal_marks(column) for column in texts]
    chosen = {"point": {"."}, "comma": {","}}.get(options.decimal or "")
    in_file = set().union(*marks)
    return [
        _read_column(load, column, cells, rows, chosen or own_marks or in_file, options)
        for column, cells, own_marks in zip(columns, texts, marks, strict=True)
    ]


def _read_column(
    load: Load, column: TraitColumn, cells: list[str], rows: Sequence[Row], marks: set[str], options: TrialOptions
) -> list[float | None]:
    numbers: dict[str, float] = {}
    faults: dict[str, str] = {}
    for text in set(cells):
        if not _is_absent(text, options):
            try:
                numbers[text] = parse_number(_without_unit(text, column.trait), marks)
            except NotANumber as error:
                faults[text] = str(error)

    # -999 among values that are never negative is a code, not a measurement.
    may_be_negative = column.trait.minimum is not None and column.trait.minimum < 0
    negatives = {text for text, value in numbers.items() if value < 0}
    if negatives and not may_be_negative and all(numbers[text] in _SENTINELS for text in negatives):
        times = counted(sum(cell in negatives for cell in cells), "cell")
        load.warnings.append(f'Column "{column.heading}": {some(sorted(negatives))} was read as missing, in {times}.')
        numbers = {text: value for text, value in numbers.items() if text not in negatives}

    faults |= {text: fault for text, value in numbers.items() if (fault := column.trait.range_fault(value))}
    for row, text in zip(rows, cells, strict=True):
        if text in faults:
            load.problem(faults[text], row.number, column.heading)
    return [numbers.get(text) for text in cells]


def _is_absent(text: str, options: TrialOptions) -> bool:
    return is_missing(text) or text in options.missing


def _without_unit(text: str, trait: Trait) -> str:
    return text.removesuffix(trait.unit).rstrip() if trait.unit and not trait.unit[0].isdigit() else text


def _could_be_trait(heading: str, cells: list[str], options: TrialOptions) -> bool:
    """Mostly numbers is enough: a typing slip must be reported, not turn the column into text that is ignored."""
    if not 0 < len(heading) <= NAME_LENGTH or fold(heading) in NEVER_TRAITS:
        return False
    filled = [cell for cell in cells if not _is_absent(cell, options)]
    return bool(filled) and 2 * sum(map(looks_numeric, filled)) >= len(filled)


def _unit_in(heading: str) -> str:
    parts = _NAME_AND_UNIT.fullmatch(heading)
    return parts["unit"][:NAME_LENGTH] if parts else ""


def _new_trait(load: Load, name: str, heading: str) -> Trait:
    return Trait(programme=load.programme, name=name, unit=_unit_in(heading), source=load.record)


def _unit_clash(column: TraitColumn) -> str:
    written, trait = _unit_in(column.heading), column.trait
    if written and trait.unit and fold(written) != fold(trait.unit) and fold(column.heading) != fold(trait.name):
        return f"the heading says {written}, but {trait} is kept in {trait.unit}"
    return ""
