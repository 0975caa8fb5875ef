"""The weather parts of the pages of trials, locations and days. Callers pass rows that the user may view."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from django.db.models import Count, Max, Min

from breeding.models import Location, Trial, WeatherDay
from breeding.weather.charts import weather_figures
from breeding.weather.coverage import (
    FLAGGED,
    SEASON_DAYS,
    Coverage,
    Span,
    coverage_of,
    describe_gaps,
    position_of,
    runs,
)
from breeding.weather.formats.coordinates import has_position, position_text
from breeding.weather.formats.variables import VARIABLES, label
from core.sections import Chooser, Link, Section
from core.text import counted, some

COVERAGE_COLUMNS = ("Trial", "Location", "Season", "Days", "Missing", "Flagged", "Gaps")
_FLAGS_SHOWN = 20
_LONGEST_PLOT = 5 * 366
_GAP = (
    "A gap is a day without a minimum temperature, a maximum temperature or rain. A season with one known end is "
    f"assumed to last {SEASON_DAYS} days, and one with none to be the trial's calendar year."
)


def trial_weather(trial: Trial) -> list[Section]:
    """The season's weather. A glasshouse or laboratory experiment has none."""
    if trial.kind != Trial.Kind.FIELD:
        return []
    if not trial.location:
        return [Section("Weather", "Give the trial a location to see its weather.")]
    (coverage,) = coverage_of([trial])
    season, links = coverage.season, [Link.to(trial.location, f"Weather at {trial.location}")]
    if not season:
        return [Section("Weather", f"No season to show: {coverage.season_text}.", links=links)]
    days = list(trial.location.weather.filter(date__range=(season.first, season.last)))
    facts: list[tuple[str, Any]] = [("Season", coverage.season_text), *_totals(days, len(season))]
    warnings = []
    if coverage.missing:
        count = f"{len(coverage.missing):,} of {counted(len(season), 'day')}"
        advice = "`winnow weather fetch` can fill them." if position_of(trial) else "To fetch them, give coordinates."
        warnings.append(f"Temperature or rain is missing on {count}: {describe_gaps(coverage.missing)}. {advice}")
    figures = weather_figures(days, season) if days and len(season) <= _LONGEST_PLOT else []
    return [Section("Weather", facts=facts, warnings=warnings, figures=figures, links=links), *_flags(days)]


def location_sections(location: Location, chosen_year: str) -> list[Section]:
    weather = location.weather.order_by()
    counts = {"days": Count("pk"), "flags": Count("pk", filter=FLAGGED)}
    by_year = weather.values("date__year").annotate(first=Min("date"), last=Max("date"), **counts)
    years: list[Any] = list(by_year.order_by("first"))
    trials = list(location.trials.select_related("location"))
    facts: list[tuple[str, Any]] = [
        ("Coordinates", position_text(location) if has_position(location) else None),
        ("Elevation", None if location.elevation is None else f"{location.elevation:g} m"),
        ("Trials", len(trials)),
        ("Weather", str(Span(years[0]["first"], years[-1]["last"])) if years else None),
        *((title, sum(year[key] for year in years)) for title, key in (("Days", "days"), ("With flags", "flags"))),
    ]
    links = [Link.to_list("All its days", WeatherDay, location__id__exact=location.pk)] if years else []
    sections = [Section(facts=facts, links=links)]
    if trials:
        rows = [_trial_row(coverage) for coverage in coverage_of(trials)]
        columns = ("Trial", "Own coordinates", *COVERAGE_COLUMNS[2:])
        sections.append(Section("Trials", _GAP, columns=columns, rows=rows))
    if years:
        year = next((year for year in years if str(year["date__year"]) == chosen_year), years[-1])
        choices = [(own["date__year"], f"{own['date__year']} ({counted(own['days'], 'day')})") for own in years]
        span = Span(year["first"], year["last"])
        days = list(location.weather.filter(date__range=(span.first, span.last)))
        whole = {day.date for day in days if None not in (day.temperature_min, day.temperature_max, day.rain)}
        missing = [day for day in span.days() if day not in whole]
        sections.append(
            Section(
                "Weather",
                chooser=Chooser("year", choices, year["date__year"]),
                facts=[("Recorded", str(span)), *_totals(days, len(span))],
                warnings=[f"{counted(len(runs(missing)), 'gap')}: {describe_gaps(missing, 10)}."] if missing else [],
                figures=weather_figures(days, span),
            )
        )
        sections += _flags(location.weather.filter(FLAGGED)[: _FLAGS_SHOWN + 1])
    return sections


def day_sections(day: WeatherDay) -> list[Section]:
    names = [name for name in (*VARIABLES, *sorted(day.extras)) if day.value_of(name) is not None]
    rows = [
        (label(name), f"{day.value_of(name)} {_unit(name)}", day.origin_of(name) or None, day.codes.get(name))
        for name in names
    ]
    columns = ("Variable", "Value", "From", "Source code")
    return [Section("Where the values came from", columns=columns, rows=rows), *_flags([day])]


def gap_section(coverages: Sequence[Coverage]) -> Section:
    """The trials with gaps, flagged values or no known season."""
    rows = [_coverage_row(own) for own in coverages if own.missing or own.flagged or own.season is None]
    text = f"Field trials with gaps, flagged days or no season: {len(rows):,} of {len(coverages):,}. {_GAP}"
    return Section("Gaps in the weather", text, columns=COVERAGE_COLUMNS, rows=rows)


def _coverage_row(coverage: Coverage) -> list[Any]:
    """As `COVERAGE_COLUMNS`."""
    trial, season = coverage.trial, coverage.season
    counts = [len(season), len(coverage.missing), len(coverage.flagged)] if season else [None] * 3
    location = Link.to(trial.location) if trial.location else None
    dates = f"{season} (assumed)" if season and coverage.assumption else coverage.season_text
    gaps = "all" if season and len(coverage.missing) == len(season) else describe_gaps(coverage.missing, 2)
    return [Link.to(trial), location, dates, *counts, gaps or None]


def _trial_row(coverage: Coverage) -> list[Any]:
    trial, row = coverage.trial, _coverage_row(coverage)
    row[1] = position_text(trial) if has_position(trial) else None
    return row if trial.kind == Trial.Kind.FIELD else [*row[:2], trial.kind, None, None, None, None]


def _totals(days: Sequence[WeatherDay], expected: int) -> list[tuple[str, Any]]:
    """A total or mean over part of the days says so."""
    facts = []
    for title, name, combine in (
        ("Rain", "rain", sum),
        ("Mean minimum", "temperature_min", fmean),
        ("Mean maximum", "temperature_max", fmean),
    ):
        if values := [value for day in days if (value := getattr(day, name)) is not None]:
            part = f" (over {len(values):,} of {expected:,} days)" if len(values) < expected else ""
            facts.append((title, f"{combine(values):,.1f} {_unit(name)}{part}"))
    origins = {origin for day in days for origin in (day.origin, *day.other_origins.values())}
    named = sorted({origin.partition(", extracted ")[0] for origin in origins if origin})
    return [*facts, ("From", some(named, 3))] if named else facts


def _flags(days: Iterable[WeatherDay]) -> list[Section]:
    flags = [(day, name, flag) for day in days for name, flag in day.flagged.items()]
    if not flags:
        return []
    rows = [
        (Link.to(day, str(day.date)), label(name), flag["value"], flag["reason"], day.value_of(name))
        for day, name, flag in flags[:_FLAGS_SHOWN]
    ]
    everything = Link.to_list("All flagged days", WeatherDay, location__id__exact=flags[0][0].location_id, has="flags")
    text = "These values cannot be right, so they are not used. Other readings or another file may fill their place."
    columns = ("Date", "Variable", "Value given", "Why", "Value used")
    links = [everything] if len(flags) > _FLAGS_SHOWN else []
    return [Section("Flagged weather", text, columns=columns, rows=rows, links=links)]


def _unit(name: str) -> str:
    return VARIABLES[name].unit if name in VARIABLES else ""
