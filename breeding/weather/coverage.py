"""A trial's season, and which of its days lack weather."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.utils import timezone

from breeding.models import Location, Trial, WeatherDay
from breeding.weather.formats.coordinates import has_position
from breeding.weather.formats.variables import ESSENTIAL
from core.text import some

SEASON_DAYS = 240
"""Assumed where only one end of a season is known."""
COMPLETE = Q(**{f"{name}__isnull": False for name in ESSENTIAL})
FLAGGED = ~Q(flagged={})
_DAY = timedelta(1)


@dataclass(frozen=True)
class Span:
    first: date
    last: date

    def __str__(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"

    def __len__(self) -> int:
        return max(0, (self.last - self.first).days + 1)

    def days(self) -> list[date]:
        return [self.first + _DAY * step for step in range(len(self))]


@dataclass(frozen=True)
class Coverage:
    trial: Trial
    season: Span | None
    """Up to yesterday. None if no date or year is known, and empty if it has yet to begin."""
    assumption: str
    missing: Sequence[date]
    flagged: Sequence[date]

    @property
    def can_be_fetched(self) -> bool:
        return bool(self.missing and self.trial.location and position_of(self.trial))

    @property
    def season_text(self) -> str:
        if not self.season:
            return self.assumption if self.season is None else "not begun"
        return f"{self.season} ({self.assumption})" if self.assumption else str(self.season)


def season_of(trial: Trial) -> tuple[Span | None, str]:
    """From planting to harvest, and what had to be assumed."""
    planted, harvested, length = trial.planted_on, trial.harvested_on, _DAY * (SEASON_DAYS - 1)
    if planted and harvested:
        if harvested < planted:
            return None, "harvested before it was planted"
        first, last, assumption = planted, harvested, ""
    elif planted:
        first, last, assumption = planted, min(planted, date.max - length) + length, f"{SEASON_DAYS} days from planting"
    elif harvested:
        first, last, assumption = (
            max(harvested, date.min + length) - length,
            harvested,
            f"{SEASON_DAYS} days to harvest",
        )
    elif trial.year and trial.year <= date.max.year:
        first, last, assumption = date(trial.year, 1, 1), date(trial.year, 12, 31), "the calendar year"
    else:
        return None, "no planting date or year"
    return Span(first, min(last, timezone.localdate() - _DAY)), assumption and f"assumed: {assumption}"


def position_of(trial: Trial) -> Trial | Location | None:
    """Whichever has the field's coordinates."""
    return next((place for place in (trial, trial.location) if place and has_position(place)), None)


def field_trials(trials: QuerySet[Trial]) -> QuerySet[Trial]:
    return trials.filter(kind=Trial.Kind.FIELD).exclude(status=Trial.Status.EXCLUDED).select_related("location")


def coverage_of(trials: Iterable[Trial]) -> list[Coverage]:
    """With one query for the weather of all the trials."""
    seasons = [(trial, *season_of(trial)) for trial in trials]
    spans = [season for _, season, _ in seasons if season]
    complete, flagged = defaultdict(set), defaultdict(set)
    if spans:
        days = WeatherDay.objects.filter(
            location__in={trial.location_id for trial, _, _ in seasons},
            date__range=(min(span.first for span in spans), max(span.last for span in spans)),
        )
        tests = (ExpressionWrapper(test, BooleanField()) for test in (COMPLETE, FLAGGED))
        for location, day, is_complete, is_flagged in days.order_by().values_list("location", "date", *tests):
            complete[location].update([day] if is_complete else [])
            flagged[location].update([day] if is_flagged else [])
    found = []
    for trial, season, assumption in seasons:
        dates = season.days() if season else []
        missing = [day for day in dates if day not in complete[trial.location_id]]
        found.append(Coverage(trial, season, assumption, missing, sorted(flagged[trial.location_id] & set(dates))))
    return found


def runs(days: Iterable[date]) -> list[Span]:
    """Consecutive days, joined."""
    spans: list[Span] = []
    for day in sorted(days):
        first = spans.pop().first if spans and spans[-1].last + _DAY == day else day
        spans.append(Span(first, day))
    return spans


def describe_gaps(days: Iterable[date], shown: int = 3) -> str:
    return some(runs(days), shown)
