"""When and where each row's values were taken."""

import re
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from breeding.weather.formats.coordinates import parse_degrees
from breeding.weather.formats.headings import DATE_PARTS
from breeding.weather.formats.records import Choices, Grid, Site, Weather
from core.tables.dates import ORDERS, read_dates
from core.tables.numbers import NotANumber, is_missing, is_unnamed, parse_label, parse_number, parse_whole
from core.tables.reader import Row
from core.text import fold, some

_CLOCK = re.compile(r"[0-9]{1,2}:[0-9]{2}.*")
_PLACE_ROLES = ("location", "trial", "station", "latitude", "longitude", "elevation")


class Stamp(NamedTuple):
    site: Site
    date: date
    time: str
    logger: str


class _Fault(Exception):
    """Its arguments are the cause and the role of the column at fault, which is empty if the whole file is."""


def read_stamps(grid: Grid, choices: Choices, weather: Weather) -> dict[int, Stamp]:
    """By row number. A row whose date or place cannot be read is reported and left out."""
    if "date" not in grid.places and not ("year" in grid.places and {"day", "day_of_year"} & grid.places.keys()):
        cause = f"no date among {some(grid.header, 12)}; name it with --column date=HEADER, or else name the year"
        weather.problem(f"{cause} with the day_of_year, or with the month and day")
        return {}
    day_alone = grid.places.keys() & {"date", "day", "month", "day_of_year"} == {"day"}
    if day_alone and all(parse_label(grid.cell(row, "day")).zfill(3) <= "031" for row in grid.rows):
        cause = "these could be days of a month; name its column with --column month=HEADER, or else use --column"
        weather.problem(f"{cause} day_of_year={grid.heading('day')}", None, grid.heading("day"))
        return {}
    dates, faults = _dates(grid, choices.date_order) if "date" in grid.places else ({}, {})
    site_of = cache(lambda cells: _site(grid.site, *cells))
    latest = date.today() + timedelta(1)  # it is tomorrow somewhere
    stamps = {}
    for row in grid.rows:
        text = grid.cell(row, "date")
        try:
            day = dates.get(text) if "date" in grid.places else _from_parts(grid, row)
            if day is None:
                raise _Fault(faults.get(text, "the date is missing"), "date")
            if day > latest:
                raise _Fault(f"{day} lies in the future", "date" if text else "year")
            site = site_of(tuple(grid.cell(row, role) for role in _PLACE_ROLES))
        except _Fault as fault:
            cause, role = fault.args
            if not role:
                weather.problem(cause)
                return {}
            weather.problem(cause, row.number, grid.heading(role))
            continue
        clock = grid.cell(row, "time") or "".join(_CLOCK.findall(text))
        stamps[row.number] = Stamp(site, day, "" if is_missing(clock) else clock, grid.cell(row, "logger"))
    return stamps


def _dates(grid: Grid, order: str | None) -> tuple[dict[str, date], dict[str, str]]:
    """Where the order of day and month is open, a column of months settles it."""
    texts = [grid.cell(row, "date") for row in grid.rows]
    dates, faults = read_dates(texts, order)
    months = [place for place, heading in enumerate(grid.header) if fold(heading) in DATE_PARTS["month"]]
    for trial_order in ORDERS[:2] if faults and months and not order else ():
        ordered, _ = read_dates(texts, trial_order)
        written = (parse_label(row.cells[months[0]]) for row in grid.rows)
        if all(
            text in ordered and str(ordered[text].month) == month for text, month in zip(texts, written, strict=True)
        ):
            return ordered, {}
    return dates, faults


def _from_parts(grid: Grid, row: Row) -> date:
    def whole(role: str, low: int, high: int) -> int:
        try:
            return parse_whole(grid.cell(row, role), low, high)
        except NotANumber as error:
            raise _Fault(str(error), role) from None

    year = whole("year", 1800, 2200)
    if {"month", "day"} <= grid.places.keys():
        month = grid.cell(row, "month")
        text = f"{year}-{month if month.isalpha() else whole('month', 1, 12)}-{whole('day', 1, 31)}"
        dates, faults = read_dates([text])
        if faults:
            raise _Fault(faults[text], "day")
        return dates[text]
    role = "day_of_year" if "day_of_year" in grid.places else "day"
    return date(year, 1, 1) + timedelta(whole(role, 1, date(year, 12, 31).timetuple().tm_yday) - 1)


def _site(stated: Site, *cells: str) -> Site:
    location, trial, station, latitude, longitude, elevation = ("" if is_unnamed(cell) else cell for cell in cells)
    numbers = {"latitude": stated.latitude, "longitude": stated.longitude, "elevation": stated.elevation}
    for role, text in zip(numbers, (latitude, longitude, elevation), strict=True):
        try:
            if text:
                numbers[role] = parse_number(text, {"."}) if role == "elevation" else parse_degrees(text, role)
        except NotANumber as error:
            raise _Fault(str(error), role) from None
    for role, limit in (("latitude", 90), ("longitude", 180)):
        if abs(numbers[role] or 0) > limit:
            raise _Fault(f"the file's {role}, {numbers[role]}, is outside -{limit} to {limit}", "")
    if numbers["latitude"] == numbers["longitude"] == 0:  # open sea, so a placeholder
        numbers["latitude"] = numbers["longitude"] = None
    return Site(location, trial, stated.station or parse_label(station), stated.station_name, **numbers)
