"""The columns in which Winnow's own export says where values came from, and which were flagged."""

import json
import math
from collections.abc import Callable
from typing import Any

from breeding.weather.formats.records import Day, Grid, Weather
from breeding.weather.formats.stamps import Stamp
from core.tables.dates import read_dates

COLUMNS = ("origin", "extracted_on", "other_origins", "codes", "flagged")


def take_columns(grid: Grid) -> None:
    if set(COLUMNS) <= {grid.header[place] for place in grid.others}:
        for name in COLUMNS:
            grid.places[name] = grid.header.index(name)
            grid.others.remove(grid.places[name])


def add_provenance(grid: Grid, stamps: dict[int, Stamp], weather: Weather) -> None:
    days = {(site, day.date): day for site, own in weather.days.items() for day in own}
    for day in days.values():
        day.origin, day.extracted_on = grid.origin, grid.extracted_on
    if "flagged" not in grid.places:
        return
    weather.uses |= dict.fromkeys(COLUMNS, "provenance")
    dates, faults = read_dates(grid.cell(row, "extracted_on") for row in grid.rows)
    for row in (row for row in grid.rows if row.number in stamps):
        site, when = stamps[row.number][:2]
        if (site, when) not in days:  # all its values are flagged, or it has none
            days[site, when] = Day(when, row.number)
            weather.days.setdefault(site, []).append(days[site, when])
        day = days[site, when]
        extracted = grid.cell(row, "extracted_on")
        day.origin, day.extracted_on = grid.cell(row, "origin"), dates.get(extracted)
        if extracted in faults:
            weather.problem(faults[extracted], row.number, "extracted_on")
        for name, is_entry in (("other_origins", _is_text), ("codes", _is_text), ("flagged", _is_flag)):
            if (entries := _entries(grid.cell(row, name), is_entry)) is None:
                weather.problem("this is not as Winnow exported it; restore or empty the cell", row.number, name)
            else:
                setattr(day, name, entries | getattr(day, name))


def _entries(text: str, is_entry: Callable[[Any], bool]) -> dict[str, Any] | None:
    try:
        entries = json.loads(text or "{}", parse_int=float)
    except ValueError:
        return None
    return (
        entries
        if isinstance(entries, dict) and "\\u0000" not in text and all(map(is_entry, entries.values()))
        else None
    )


def _is_text(entry: Any) -> bool:
    return isinstance(entry, str)


def _is_flag(entry: Any) -> bool:
    if not isinstance(entry, dict) or entry.keys() != {"value", "reason"}:
        return False
    return isinstance(entry["value"], float) and math.isfinite(entry["value"]) and _is_text(entry["reason"])
