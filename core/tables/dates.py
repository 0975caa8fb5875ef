"""Dates as people write them. The order of day and month is settled by the whole column, or else asked for."""

import calendar
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta

from core.tables.numbers import is_missing

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = {
    **{name.lower(): number for number, name in enumerate(calendar.month_name) if name},
    **{name.lower(): number for number, name in enumerate(calendar.month_abbr) if name},
    "sept": 9,
}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(t|,? (at )?|_)[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? ?([ap]\.?m\.?)? ?(z|utc|gmt)? ?([+-][0-9:]{2,5})?$"
)
_SUFFIX = re.compile(r"(?<=[0-9])(st|nd|rd|th)\b( of)?")
_PART = r"([0-9]{1,4}|[a-z]{3,9})"
_PARTS = re.compile(rf"{_PART}([-/., ]*){_PART}[-/., ']*{_PART}\.?")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)

Readings = dict[str, date]
"""What a text would be in each order. A text that says its own order reads the same in all."""


def read_dates(texts: Iterable[str], order: str | None = None) -> tuple[dict[str, date], dict[str, str]]:
    """The date that each text stands for, and what is wrong with the others. Missing values are in neither."""
    readings = {text: _readings(text) for text in set(texts) if not is_missing(text)}
    possible = {order} if order else set(ORDERS).intersection(*(own for own in readings.values() if own))
    dates, faults = {}, {}
    for text, own in readings.items():
        # Where the column fits no one order, it mixes them, and no text that could go either way can be trusted.
        candidates = sorted({day for name, day in own.items() if name in possible or not possible})
        if len(candidates) == 1:
            dates[text] = candidates[0]
        elif candidates:
            days = " or ".join(f"{day.day} {day:%B %Y}" for day in candidates)
            flags = " or ".join(f"--dates {name}" for name in own)
            faults[text] = f'"{text}" could be {days}; say which with {flags}'
        else:
            faults[text] = f'"{text}" is not a date' + (f" in the order {order}" if own else "")
    return dates, faults


def looks_like_date(text: str) -> bool:
    """Bare numbers do not, although in a column of dates they are read as such."""
    return not re.fullmatch(r"[0-9.,]{1,7}|[0-9]+", text) and bool(_readings(text))


def _readings(text: str) -> Readings:
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2013", "-")
    text = _SUFFIX.sub("", _CLOCK.sub("", _WEEKDAY.sub("", text)))
    if re.fullmatch(r"[2-6][0-9]{4}([.,][0-9]+)?", text):
        return dict.fromkeys(ORDERS, _SPREADSHEET_DAY_ZERO + timedelta(int(text[:5])))
    if packed := re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})(\.0)?", text):
        return _in_any_order(_date(*packed.groups()[:3]))
    if not (parts := _PARTS.fullmatch(text)) or len(re.findall("[0-9]+|[a-z]+", text)) != 3:
        return {}
    first, mark, second, third = parts.groups()
    if len(first) == 4 and first.isdigit():
        return _in_any_order(_date(first, second, third))
    if first.isalpha():
        return _in_any_order(_date(third, first, second))
    if second.isalpha():
        return _in_any_order(_date(third, second, first))
    orders = {"dmy": _date(third, second, first), "mdy": _date(third, first, second)}
    if mark == "-" and len(first) == len(third) == 2:
        orders["ymd"] = _date(first, second, third)
    return {name: day for name, day in orders.items() if day}


def _in_any_order(day: date | None) -> Readings:
    return dict.fromkeys(ORDERS, day) if day else {}


def _date(year: str, month: str, day: str) -> date | None:
    try:
        # As POSIX has it, 68 is 2068 and 69 is 1969.
        full_year = int(year) + ((2000 if int(year) < 69 else 1900) if len(year) == 2 else 0)
        return date(full_year, _MONTHS.get(month) or int(month), int(day)) if 1800 <= full_year <= 2200 else None
    except ValueError:
        return None
