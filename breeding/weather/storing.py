"""Laying a file's days over the stored ones, value by value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

from breeding.models import WeatherDay
from breeding.models.environments import describe_origin
from breeding.weather.coverage import COMPLETE, describe_gaps
from breeding.weather.formats.days import CROSSED
from breeding.weather.formats.records import Day
from breeding.weather.formats.variables import ESSENTIAL, MAXIMUM, MINIMUM, VARIABLES, label
from core.importing import Load
from core.text import counted, some

NOUN = "days of weather"
_MERGED = (*VARIABLES, "extras", "codes", "flagged", "other_origins")
_LONGEST_GAP = 60
"""A longer stretch with no record at all is taken for the time between two seasons."""


@dataclass(frozen=True)
class Policy:
    """What to do where the file and the store both have a value, and they differ."""

    overwrite: bool
    keep_stored: bool


class LocationDays:
    """A file's days for one location."""

    def __init__(self, load: Load, name: str, location_id: int | None, days: Sequence[Day]) -> None:
        self._load, self.name, self._days = load, name, days
        span = min(day.date for day in days), max(day.date for day in days)
        stored = WeatherDay.objects.filter(location=location_id, date__range=span) if location_id else ()
        self._stored = {day.date: day for day in stored}

    def check(self, policy: Policy) -> None:
        """Report the days that contradict the store, or each other."""
        earlier: dict[date, list[Day]] = {}
        for day in self._days:
            for other in earlier.setdefault(day.date, []):
                if name := next((n for n, v in day.values.items() if _differ(other.values.get(n), v)), None):
                    for here, there in ((day, other), (other, day)):
                        cause = f"row {there.row} gives another {label(name)} for {self.name} on {day.date}"
                        self._load.problem(cause, here.row)
            earlier[day.date].append(day)
            stored = None if policy.overwrite or policy.keep_stored else self._stored.get(day.date)
            if stored and (clashes := list(_clashes(stored, day))):
                advice = "--overwrite would replace what is stored, and --fill-gaps would keep it"
                self._load.problem(f"{self.name} on {day.date} has {some(clashes, 3)}; {advice}", day.row)

    def drop(self, bad_rows: set[int | None]) -> bool:
        """Leave out the days of these rows, and say whether any remain."""
        self._days = [day for day in self._days if day.row not in bad_rows]
        return bool(self._days)

    def store(self, location_id: int, policy: Policy) -> None:
        new: dict[date, WeatherDay] = {}
        changed = {}
        for day in self._days:
            if stored := self._stored.get(day.date):
                if _merge(stored, day, policy.overwrite):
                    changed[day.date] = stored
                continue
            if day.date not in new:
                provenance = {"origin": day.origin, "extracted_on": day.extracted_on, "source": self._load.record}
                new[day.date] = WeatherDay(location_id=location_id, date=day.date, **provenance)
            _merge(new[day.date], day, overwrite=False)
        WeatherDay.objects.bulk_create(new.values(), batch_size=2000)
        # Every row conflicts, so this is an UPDATE, and much quicker than the CASE expressions of `bulk_update`.
        WeatherDay.objects.bulk_create(
            changed.values(), batch_size=2000, update_conflicts=True, update_fields=_MERGED, unique_fields=["id"]
        )
        dates = {day.date for day in self._days}
        self._load.added[NOUN] += len(new)
        self._load.changed[NOUN] += len(changed)
        self._load.unchanged[NOUN] += len(dates) - len(new) - len(changed)
        self._warn_of_flags([*new.values(), *changed.values()])
        self._warn_of_gaps(location_id, sorted(dates))

    def _warn_of_flags(self, days: Sequence[WeatherDay]) -> None:
        flags = [(day.date, name, flag) for day in days for name, flag in day.flagged.items()]
        if flags:
            listed = some(f"{label(name)} {flag['value']:g} on {when} ({flag['reason']})" for when, name, flag in flags)
            count = counted(len(flags), "impossible value")
            self._load.warnings.append(f"{self.name}: {count}, kept on record but not used: {listed}.")

    def _warn_of_gaps(self, location_id: int, dates: list[date]) -> None:
        expected = {dates[-1]}
        for day, following in pairwise(dates):
            last = following.toordinal() if (following - day).days <= _LONGEST_GAP else day.toordinal() + 1
            expected.update(map(date.fromordinal, range(day.toordinal(), last)))
        complete = WeatherDay.objects.filter(COMPLETE, location=location_id, date__range=(dates[0], dates[-1]))
        if missing := expected - set(complete.values_list("date", flat=True)):
            lacking = f"{', '.join(map(label, ESSENTIAL[:-1]))} or {label(ESSENTIAL[-1])}"
            count = counted(len(missing), "day")
            self._load.warnings.append(f"{self.name}: {count} without {lacking}: {describe_gaps(missing)}.")


def _differ(stored: Any, given: float | str) -> bool:
    if stored is None or isinstance(stored, str) or isinstance(given, str):
        return stored not in (None, given)
    return not math.isclose(stored, given, abs_tol=1e-6)


def _clashes(stored: WeatherDay, day: Day) -> Iterator[str]:
    for name, value in (day.values | day.extras).items():
        if _differ(stored.value_of(name), value):
            yield f"{label(name)} {stored.value_of(name)}, not {value}"


def _merge(stored: WeatherDay, day: Day, overwrite: bool) -> bool:
    """Give the stored day the file's values, each with its code and origin, and say whether anything changed."""
    given: Mapping[str, float | str] = day.values | day.extras
    taken = {
        name: value
        for name, value in given.items()
        if (before := stored.value_of(name)) is None or (overwrite and _differ(before, value))
    }
    flagged = dict(day.flagged)
    low, high = (taken.get(name, stored.value_of(name)) for name in (MINIMUM, MAXIMUM))
    if low is not None and high is not None and float(low) > float(high):
        flagged |= {name: {"value": taken.pop(name), "reason": CROSSED} for name in (MINIMUM, MAXIMUM) if name in taken}
    flagged = {name: flag for name, flag in flagged.items() if name not in stored.flagged}
    stored.flagged |= flagged
    own, usual = describe_origin(day.origin, day.extracted_on), describe_origin(stored.origin, stored.extracted_on)
    for name, value in taken.items():
        if name in VARIABLES:
            setattr(stored, name, value)
        else:
            stored.extras[name] = value
    for name in [*taken, *(name for name in flagged if stored.value_of(name) is None)]:
        origin = day.other_origins.get(name, own)
        _set(stored.other_origins, name, "" if origin == usual else origin)
        _set(stored.codes, name, day.codes.get(name, ""))
    return bool(taken or flagged)


def _set(entries: dict[str, str], name: str, text: str) -> None:
    if text:
        entries[name] = text
    else:
        entries.pop(name, None)
