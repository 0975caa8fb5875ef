"""What a field map's colours stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from breeding.models import Plot, Trait
from breeding.models.trials import EntryType
from core.figures import COLOURS, plain
from core.sections import shown
from core.text import natural_key

_PALETTE = [*COLOURS, "#F0E442", "#332288", "#88CCAA", "#882255", "#999933", "#664400", "#FFAABB"]
_DIVERGING = [[0, "#2166AC"], [0.5, "#FFFBEA"], [1, "#B2182B"]]  # Plotly's own is grey at zero, like an empty plot
_PALE = ["#A6CEE3", "#D3E7F1", "#B2DF8A", "#D9EFC5", "#CAB2D6", "#E5D9EB"]
"""In pairs of shades, for the odd and even blocks of a replicate."""


@dataclass(frozen=True)
class Colouring:
    title: str
    level: Mapping[int, float]
    """By plot id. A plot that is absent is drawn grey."""
    label: Mapping[int, str]
    style: Mapping[str, Any]
    """The heat map's colour settings, with both ends of the scale, so that all panels share it."""
    names_lines: bool = False
    """Whether cells show their line instead of their label."""
    caption_from: int = 0
    """Where in a label the text of its cell starts. A date's year would not fit."""


def by_trait(trait: Trait, values: Mapping[int, Any]) -> Colouring:
    title = f"{trait} ({trait.unit})" if trait.unit else trait.name
    if trait.kind == Trait.Kind.TEXT:
        return Colouring(title, dict.fromkeys(values, 0), values, _steps(["has a text"], _PALE))
    if not trait.has_numbers:
        place = {code: place for place, code in enumerate(trait.meanings())}
        codes = sorted(set(values.values()), key=lambda code: (place.get(code, len(place)), natural_key(code)))
        names = {code: trait.describe(None, code) for code in codes}
        level = {code: place for place, code in enumerate(codes)}
        style = _steps(list(names.values()), _PALETTE)
        labels = {plot: names[code] for plot, code in values.items()}
        return Colouring(title, {plot: level[code] for plot, code in values.items()}, labels, style)
    low, high = min(values.values(), default=0), max(values.values(), default=0)
    style = {"colorscale": "Viridis", "zmin": low, "zmax": high if high > low else low + 1, "colorbar": {}}
    if trait.is_date:
        days = np.unique(np.linspace(low, high, 5).round()).tolist()
        style["colorbar"] = {"tickvals": days, "ticktext": [trait.show(day) for day in days]}
    labels = {
        value: trait.describe(value if trait.is_date else float(f"{value:.6g}")) for value in set(values.values())
    }
    return Colouring(
        title,
        values,
        {plot: labels[value] for plot, value in values.items()},
        style,
        caption_from=len("2024-") if trait.is_date else 0,
    )


def about_zero(title: str, values: Mapping[int, float], reach: float | None = None) -> Colouring:
    """Colours are at their fullest from `reach` on, or else at the largest value."""
    reach = reach or max(map(abs, values.values()), default=0) or 1
    labels = {plot: shown(value) if abs(value) >= 100 else f"{value:.2f}" for plot, value in values.items()}
    return Colouring(title, values, labels, {"colorscale": _DIVERGING, "zmin": -reach, "zmax": reach, "colorbar": {}})


def by_layout(plots: Sequence[Plot]) -> Colouring:
    """A colour for each replicate, with alternate blocks paler, and checks set apart."""
    blocks = sorted({(plot.rep, plot.block) for plot in plots}, key=lambda pair: [natural_key(part) for part in pair])
    reps = {rep: place for place, rep in enumerate(dict.fromkeys(rep for rep, _ in blocks))}
    shade = {pair: (2 * reps[pair[0]] + place % 2) % len(_PALE) for place, pair in enumerate(blocks)}
    level = {
        plot.pk: len(_PALE) if plot.entry_type == EntryType.CHECK else shade[plot.rep, plot.block] for plot in plots
    }
    colours = [*_PALE, COLOURS[1]]
    style = _steps(colours, colours) | {"showscale": False}
    title = "Layout: replicates by colour, blocks by shade, checks in orange"
    return Colouring(title, level, {plot.pk: plot.entry_type for plot in plots}, style, names_lines=True)


def _steps(names: Sequence[str], palette: Sequence[str]) -> dict[str, Any]:
    count = max(len(names), 1)
    scale = [[(step + end) / count, palette[step % len(palette)]] for step in range(count) for end in (0, 1)]
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name[:30]) for name in names]}
    return {"colorscale": scale, "zmin": -0.5, "zmax": count - 0.5, "colorbar": ticks}
