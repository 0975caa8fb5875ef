"""Plots of daily weather. A missing day is a break in the line."""

from collections.abc import Sequence
from typing import Any

from breeding.models import WeatherDay
from breeding.weather.coverage import Span, runs
from breeding.weather.formats.variables import MAXIMUM, MEAN, MINIMUM
from core.sections import Figure

_WARM, _COOL, _BAND, _GAP = "#D55E00", "#0072B2", "rgba(230,159,0,0.2)", "rgba(128,128,128,0.18)"
_DAY_MILLISECONDS = 86_400_000


def weather_figures(days: Sequence[WeatherDay], span: Span) -> list[Figure]:
    by_date = {day.date: day for day in days}
    dates = span.days()

    def values(name: str) -> dict[str, Any]:
        y = [getattr(by_date.get(day), name, None) for day in dates]
        return {"x0": f"{span.first}", "dx": _DAY_MILLISECONDS, "y": y}

    def gaps(*names: str) -> list[Span]:
        return runs(day for day in dates if any(getattr(by_date.get(day), name, None) is None for name in names))

    def line(name: str, label: str, colour: str) -> dict[str, Any]:
        style = {"mode": "lines+markers", "line": {"color": colour, "width": 1}, "marker": {"size": 2}}
        return {"type": "scatter", "name": label, **style, **values(name)}

    # Plotly would fill across a break, so each unbroken run is an outline of its own.
    band = []
    for run in runs(day.date for day in days if None not in (day.temperature_min, day.temperature_max)):
        own = [by_date[day] for day in run.days()]
        outline = [(day.date, day.temperature_max) for day in own] + [(d.date, d.temperature_min) for d in own[::-1]]
        band += [(f"{when}", degrees) for when, degrees in outline] + [(None, None)]
    filled = {"type": "scatter", "mode": "none", "fill": "toself", "fillcolor": _BAND, "hoverinfo": "skip"}
    temperature = [
        filled | {"x": [when for when, _ in band], "y": [degrees for _, degrees in band]},
        line(MAXIMUM, "Maximum", _WARM),
        line(MINIMUM, "Minimum", _COOL) if band or _has(days, MINIMUM) else line(MEAN, "Mean", _COOL),
    ]
    rain = [{"type": "bar", "name": "Rain", "marker": {"color": _COOL}, **values("rain")}]
    return [
        _figure("Daily temperature", "°C", temperature, span, gaps(MINIMUM, MAXIMUM)),
        _figure("Daily rain", "mm", rain, span, gaps("rain"), rangemode="nonnegative"),
    ]


def _has(days: Sequence[WeatherDay], name: str) -> bool:
    return any(getattr(day, name) is not None for day in days)


def _figure(title: str, unit: str, traces: list[dict[str, Any]], span: Span, gaps: list[Span], **y: str) -> Figure:
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": _GAP, "line": {"width": 0}}
    layout = {
        "title": {"text": f"{title} (grey: no value)" if gaps else title, "font": {"size": 14}, "x": 0.02},
        "xaxis": {"type": "date", "range": _edges(span), "automargin": True},
        "yaxis": {"title": {"text": unit, "standoff": 8}, "zeroline": False, "automargin": True, **y},
        "shapes": [shade | dict(zip(("x0", "x1"), _edges(gap), strict=True)) for gap in gaps],
        "showlegend": False,
        "hovermode": "x unified",
    }
    return {"data": traces, "layout": layout}


def _edges(span: Span) -> list[str]:
    """A day's mark stands at its midnight, so its share of the axis runs from noon to noon."""
    return [f"{span.first.fromordinal(max(1, span.first.toordinal() - 1))} 12:00", f"{span.last} 12:00"]
