"""Graphical genotypes: a row of colours for each line, along a stretch of the genome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.figures import COLOURS, figure, plain
from core.sections import Figure
from genomics.formats.batch import MISSING, NO_POSITION, Calls, MarkerInfo
from genomics.formats.places import MEGABASE, shown_place
from genomics.genome import GenomeMap

_COLOURS = (COLOURS[0], "#BBBBBB", COLOURS[1])
_TICKS, _MOST_BORDERS = 10, 60


@dataclass(frozen=True)
class Painting:
    shades: Calls
    """Lines x markers: the place of each call's colour in `legend`, or MISSING."""
    legend: tuple[str, str, str]
    telling: NDArray[np.bool_]
    """The markers at which the colours mean anything."""

    def shares(self) -> NDArray[np.float64]:
        """For each line, the share of each colour among its calls at the telling markers, and the share not called."""
        counts = np.stack([((self.shades == shade) & self.telling).sum(axis=1) for shade in range(3)], axis=1)
        called = counts.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            return np.hstack([counts / called, 1 - called / self.telling.sum()])


def paint(calls: Calls, parents: Sequence[str]) -> Painting:
    """By allele, or by likeness to the one or two parents whose calls are the first rows."""
    if not parents:
        return Painting(calls, ("REF", "Heterozygous", "ALT"), np.ones(calls.shape[1], dtype=bool))
    shades = np.where((calls >= 0) & (calls[0] >= 0), np.abs(calls - calls[0]), MISSING).astype(np.int8)
    if len(parents) == 1:
        return Painting(shades, (f"As {parents[0]}", "One allele differs", "Both differ"), calls[0] >= 0)
    return Painting(shades, (f"As {parents[0]}", "Heterozygous", f"As {parents[1]}"), shades[1] == 2)


def region(genome: GenomeMap, chromosome: str, start: float | None, end: float | None) -> NDArray[np.int64]:
    """The columns of a chromosome, or of all, in genome order. The limits are in Mb, or in cM if it has no bp."""
    order = genome.order()
    if not chromosome:
        return order
    columns = order[genome.chromosome[order] == genome.chromosomes.tolist().index(chromosome)]
    position = genome.position[columns]
    is_physical = (position != NO_POSITION).any()
    places = (
        np.where(position == NO_POSITION, np.nan, position / MEGABASE) if is_physical else genome.centimorgans[columns]
    )
    inside = np.ones(len(columns), dtype=bool)
    if start is not None:
        inside &= places >= start
    if end is not None:
        inside &= places <= end
    return columns[inside]


def evenly(columns: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    return columns if len(columns) <= most else columns[np.linspace(0, len(columns) - 1, most).round().astype(int)]


def draw(
    lines: Sequence[str], markers: Sequence[MarkerInfo], calls: Calls, shades: Calls, legend: Sequence[str]
) -> Figure:
    """Markers are equally wide, so that none is hidden by its neighbours."""
    labels = [plain(f"{marker.name}, {shown_place(marker)}") for marker in markers]
    spelt = np.array([_letters(marker) for marker in markers], dtype=object)
    cells = {
        "type": "heatmap",
        "x": labels,
        "y": [plain(line) for line in lines],
        "z": np.where(shades < 0, None, shades.astype(object)).tolist(),  # type: ignore[call-overload]
        "text": spelt[np.arange(len(markers)), calls].tolist(),
        "hovertemplate": "%{y}: %{text}<br>%{x}<extra></extra>",
        "zmin": 0,
        "zmax": 2,
        "colorscale": [[shade / 2, colour] for shade, colour in enumerate(_COLOURS)],
        "showscale": False,
        "ygap": 2,
        "xgap": int(len(markers) <= 150),
    }
    keys = [
        {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": plain(name)}
        | {"marker": {"color": colour, "symbol": "square", "size": 12}}
        for name, colour in zip(legend, _COLOURS, strict=True)
    ]
    starts = [own for own, marker in enumerate(markers) if not own or marker.chromosome != markers[own - 1].chromosome]
    ticks, title = _ticks(markers, starts)
    borders = [
        {"type": "line", "x0": own - 0.5, "x1": own - 0.5, "yref": "paper", "y0": 0, "y1": 1} for own in starts[1:]
    ]
    axis: dict[str, Any] = {"type": "category", "showgrid": False}
    return figure(
        "",
        [cells, *keys],
        title,
        "",
        xaxis=axis | {"range": [-0.5, len(markers) - 0.5], "tickvals": list(ticks), "ticktext": list(ticks.values())},
        yaxis=axis | {"range": [len(lines) - 0.5, -0.5], "dtick": 1},
        shapes=borders if len(borders) <= _MOST_BORDERS else [],
        showlegend=True,
        legend={"orientation": "h", "yanchor": "bottom", "y": 1, "x": 0, "itemclick": False, "itemdoubleclick": False},
    )


def _letters(marker: MarkerInfo) -> list[str]:
    """For 0, 1 and 2 copies, and for no call."""
    ref, alt = plain(marker.ref or "REF"), plain(marker.alt or "ALT")
    return [f"{ref}/{ref}", f"{ref}/{alt}", f"{alt}/{alt}", "no call"]


def _ticks(markers: Sequence[MarkerInfo], starts: list[int]) -> tuple[dict[int, str], str]:
    """The labels under some of the markers, and the title of the axis."""
    if len(starts) > 1:
        middles = [(start + end - 1) // 2 for start, end in zip(starts, [*starts[1:], len(markers)], strict=True)]
        return {own: plain(markers[own].chromosome or "none") for own in middles}, "Chromosome"
    chosen = {own: markers[own] for own in evenly(np.arange(len(markers)), _TICKS).tolist()}
    title = f"Markers in order along chromosome {markers[0].chromosome}"
    if places := {own: marker.position / MEGABASE for own, marker in chosen.items() if marker.position}:
        decimals = 1 if max(places.values()) - min(places.values()) > _TICKS else 3
        return {own: f"{place:.{decimals}f}" for own, place in places.items()}, f"{title} (Mb)"
    if ticks := {own: f"{marker.centimorgans:g}" for own, marker in chosen.items() if marker.centimorgans is not None}:
        return ticks, f"{title} (cM)"
    return {own: plain(marker.name) for own, marker in chosen.items()}, "Markers"
