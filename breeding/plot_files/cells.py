"""The cells of a plot file that say where a plot is and what grew in it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from breeding.models import Location, Plot, Trial
from breeding.models.trials import EntryType
from breeding.names import respellings
from core.importing import Load, NumberOptions
from core.models.fields import NAME_LENGTH
from core.tables.columns import MappedTable
from core.tables.dates import read_dates
from core.tables.numbers import is_missing, is_unnamed, parse_label, parse_whole
from core.tables.reader import Row
from core.text import fold, some

_YES = {"yes", "y", "true", "t", "1", "x"}
_NO = {"no", "n", "false", "f", "0"}
_DISCARDS = dict.fromkeys(_YES | {"discard", "discarded"}, True) | dict.fromkeys(_NO, False)
_ENTRY_TYPES = {
    **dict.fromkeys(_YES | {"check", "c", "control", "local check"}, EntryType.CHECK.value),
    **dict.fromkeys(_NO | {"test", "entry", "new"}, EntryType.TEST.value),
    **dict.fromkeys(("filler", "fill", "border", "buffer"), EntryType.FILLER.value),
}
_COORDINATES = re.compile(r"-?[0-9]+\.[0-9]+ ?[;,] ?-?[0-9]+\.[0-9]+")

Cells = dict[str, list[Any]]
"""For each role, what each row says. Where the file has no such column, or a cell cannot be read, it is as if empty."""


def read_cells(load: Load, mapped: MappedTable, rows: Sequence[Row], options: NumberOptions) -> Cells:
    cells: Cells = {}
    for role, parse in _parsers(mapped, rows).items():
        if role not in mapped.places:
            cells[role] = [parse("")] * len(rows)
            continue
        texts = mapped.column(rows, role)
        values: dict[str, Any]
        values, faults = read_dates(texts, options.dates) if role == "date" else _read(load, mapped, role, texts, parse)
        for row, text in zip(rows, texts, strict=True) if faults else ():
            if text in faults:
                load.problem(faults[text], row.number, mapped.heading(role))
        empty = parse("")
        cells[role] = [values.get(text, empty) for text in texts]
    return cells


def _read(
    load: Load, mapped: MappedTable, role: str, texts: list[str], parse: Callable[[str], Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    respelled = _respelled(load, mapped, role, texts)
    values, faults = {}, {}
    for text in set(texts):
        try:
            values[text] = parse(respelled.get(text, text))
        except ValueError as error:
            faults[text] = str(error)
    return values, faults


def _parsers(mapped: MappedTable, rows: Sequence[Row]) -> dict[str, Callable[[str], Any]]:
    return {
        "trial": _name,
        "location": _location,
        "year": partial(_whole, 1800, 2200),
        "treatment": _name,
        "plot_id": _name,
        **dict.fromkeys(("plot", "plot_copy", "rep", "block"), lambda text: parse_label(_name(text))),
        **dict.fromkeys(("row", "column"), partial(_whole, -(10**6), 10**6)),
        "subsample": partial(_whole, 1, 10**6),
        "date": lambda text: None,
        "entry_type": partial(_word, _entry_types(mapped, rows), "test, check or filler"),
        "filler": lambda text: text.lower() in {"filler", "fill", *_YES},  # people write remarks there too
        "discard": partial(_discard, "discard" in mapped.places),
    }


def _name(text: str) -> str:
    if len(text) > NAME_LENGTH:
        raise ValueError(f"a name may have {NAME_LENGTH} characters, and this has {len(text):,}")
    return "" if is_unnamed(text) else text


def _location(text: str) -> str:
    if _COORDINATES.fullmatch(text):
        raise ValueError(f'"{text}" is a GPS reading, not the name of a site; --column location= ignores the column')
    return _name(text)


def _whole(low: int, high: int, text: str) -> int | None:
    return None if is_missing(text) else parse_whole(text, low, high)


def _discard(has_column: bool, text: str) -> bool | None:
    """Under such a heading, an empty cell means no."""
    return bool(_word(_DISCARDS, "yes or no", text)) if has_column else None


def _word(words: dict[str, Any], expected: str, text: str) -> Any:
    word = parse_label(text).lower()
    if not is_missing(word) and word not in words:
        raise ValueError(f'"{text}" is not {expected}')
    return words.get(word)


def _entry_types(mapped: MappedTable, rows: Sequence[Row]) -> dict[str, str]:
    """T is "true" beside F or under a heading such as `is_check`, and otherwise "test"."""
    used = {text.lower() for text in set(mapped.column(rows, "entry_type"))}
    asks_yes_or_no = "t" in used and re.search("check|control", fold(mapped.heading("entry_type")))
    is_true = "c" not in used and ("f" in used or asks_yes_or_no)
    return _ENTRY_TYPES if is_true else _ENTRY_TYPES | {"t": EntryType.TEST.value}


def _respelled(load: Load, mapped: MappedTable, role: str, texts: list[str]) -> dict[str, str]:
    """A slip of case in one of these columns would split a trial or a replicate in two."""
    trials = Trial.objects.filter(programme=load.programme)
    if role == "trial":
        stored = {name for names in trials.values_list("name", "label") for name in names}
    elif role == "location":
        stored = set(Location.objects.filter(programme=load.programme).values_list("name", flat=True))
    elif role == "rep":
        stored = set(Plot.objects.filter(trial__in=trials).order_by().values_list("rep", flat=True).distinct())
    else:
        return {}
    unnamed = set(filter(is_unnamed, set(texts)))
    respelled = respellings((text for text in texts if text not in unnamed), stored)
    if respelled:
        pairs = some(f'"{written}" as "{usual}"' for written, usual in respelled.items())
        load.warnings.append(f'Column "{mapped.heading(role)}": read {pairs}.')
    return respelled | load.renames if role == "trial" else respelled
