"""The runs of cells that may hold a trait: the columns of a wide table, or each trait's rows in a long one."""

import re
from dataclasses import dataclass

from core.importing import Load
from core.tables.body import Body
from core.tables.columns import MappedTable
from core.tables.numbers import is_missing
from core.text import fold, some

_NAME_AND_UNIT = re.compile(r"(?P<name>.+?) ?[\[(](?P<unit>[^\[\]()]+)[\])]")


@dataclass(frozen=True)
class Series:
    name: str
    heading: str
    """The column that messages point to."""
    cells: dict[int, str]
    """By row number."""
    stated_unit: str
    """From a row or column of units."""

    @property
    def bare_name(self) -> str:
        return parts["name"] if (parts := _NAME_AND_UNIT.fullmatch(self.name)) else self.name

    @property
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
    return [
        Series(name, name or f"column {place + 1}", {row.number: row.cells[place] for row in body.rows}, unit)
        for place, (name, unit) in enumerate(zip(mapped.table.header, body.units, strict=True))
        if place not in mapped.places.values() and (name or any(row.cells[place] for row in body.rows))
    ]


def _long_series(load: Load, mapped: MappedTable, body: Body) -> list[Series]:
    if "value" not in mapped.places:
        cause = "name the column of these traits' values with --column value=HEADER, or ignore it with --column trait="
        raise load.source.refuse(cause, mapped.table.header_row, mapped.heading("trait"))
    unit_places = [place for place, name in enumerate(mapped.table.header) if fold(name) in ("unit", "units")]
    names: dict[str, str] = {}
    cells: dict[str, dict[int, str]] = {}
    units: dict[str, set[str]] = {}
    for row in body.rows:
        name, text = mapped.cell(row.cells, "trait"), mapped.cell(row.cells, "value")
        if name:
            name = names.setdefault(name.lower(), name)
            cells.setdefault(name, {})[row.number] = text
            units.setdefault(name, set()).update(row.cells[place] for place in unit_places if row.cells[place])
        elif not is_missing(text):
            load.problem("there is a value but no trait", row.number, mapped.heading("trait"))
    for name, own in units.items():
        if len(own) > 1:
            load.problem(f"{name} is given in several units ({some(sorted(own))}); convert them to one")
    return [Series(name, mapped.heading("value"), cells[name], min(units[name], default="")) for name in cells]
