"""The runs of cells that may hold a trait: the columns of a wide table, or each trait's rows in a long one."""

import re
from dataclasses import dataclass
from functools import cached_property

from core.importing import Load
from core.tables.body import Body
from core.tables.columns import MappedTable
from core.tables.numbers import is_missing
from core.text import fold, some

_NAME_AND_UNIT = re.compile(r"(?P<name>.+?) ?[\[(](?P<unit>[^\[\]()]+)[\])]")
_NAME_AND_ID = re.compile(r"(?P<name>[^|]+?) ?\| ?(?P<id>[A-Za-z][A-Za-z0-9_]*:[0-9]+)")


@dataclass(frozen=True)
class Series:
    name: str
    heading: str
    """The column that messages point to."""
    cells: dict[int, str]
    """By row number."""
    stated_unit: str
    """From a row or column of units."""
    place: int = -1
    """The column, in a wide table."""

    @property
    def title(self) -> str:
        """The name without the ontology id that Breedbase adds to it."""
        return parts["name"] if (parts := _NAME_AND_ID.fullmatch(self.name)) else self.name

    @property
    def ontology_id(self) -> str:
        return parts["id"] if (parts := _NAME_AND_ID.fullmatch(self.name)) else ""

    @property
    def bare_name(self) -> str:
        return parts["name"] if (parts := _NAME_AND_UNIT.fullmatch(self.name)) else self.name

    @cached_property
    def unit(self) -> str:
        if parts := _NAME_AND_UNIT.fullmatch(self.name):
            return self.stated_unit or parts["unit"]
        return self.stated_unit or ("%" if any(text.endswith("%") for text in self.cells.values()) else "")


def is_long(mapped: MappedTable) -> bool:
    return "trait" in mapped.places


def find_series(load: Load, mapped: MappedTable, body: Body, traits_named: bool) -> list[Series]:
    if is_long(mapped):
        return _long_series(load, mapped, body)
    if "value" in mapped.places and not traits_named:
        cause = "these are values of which trait? Say so with --column trait=HEADER or --trait NAME=HEADER"
        raise load.source.refuse(cause, mapped.table.header_row, mapped.heading("value"))
    others = set(mapped.other_places())
    return [
        Series(name, name or f"column {place + 1}", {row.number: row.cells[place] for row in body.rows}, unit, place)
        for place, (name, unit) in enumerate(zip(mapped.table.header, body.units, strict=True))
        if place in others and (name or any(row.cells[place] for row in body.rows))
    ]


def _long_series(load: Load, mapped: MappedTable, body: Body) -> list[Series]:
    if "value" not in mapped.places:
        cause = "name the column of these traits' values with --column value=HEADER, or ignore it with --column trait="
        raise load.source.refuse(cause, mapped.table.header_row, mapped.heading("trait"))
    unit_places = [place for place, name in enumerate(mapped.table.header) if fold(name) in ("unit", "units")]
    written = mapped.column(body.rows, "trait")
    first: dict[str, str] = {}
    names = {name: first.setdefault(name.lower(), name) for name in dict.fromkeys(written) if name}
    cells: dict[str, dict[int, str]] = {name: {} for name in first.values()}
    units: dict[str, set[str]] = {name: set() for name in cells}
    for place in set(unit_places) - mapped.ignored:
        load.uses[mapped.table.header[place]] = "unit"
        for name, unit in set(zip(written, (row.cells[place] for row in body.rows), strict=True)):
            if name and unit:
                units[names[name]].add(unit)
    for row, name, text in zip(body.rows, written, mapped.column(body.rows, "value"), strict=True):
        if name:
            cells[names[name]][row.number] = text
        elif not is_missing(text):
            load.problem("there is a value but no trait", row.number, mapped.heading("trait"))
    for name, own in units.items():
        if len(own) > 1:
            load.problem(f"{name} is given in several units ({some(sorted(own))}); convert them to one")
    return [Series(name, mapped.heading("value"), cells[name], min(units[name], default="")) for name in cells]
