"""The plots as they lie. One that cannot be drawn in a place of its own is listed, so that none vanishes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from breeding.models import Plot
from breeding.trial_page.colouring import Colouring
from core.figures import figure, plain
from core.sections import Figure, Link, Section
from core.text import counted, natural_key

MAX_PANELS, MAX_CELLS, MAX_LISTED = 12, 250_000, 200
_GREY = "rgba(128,128,128,0.22)"
Cells = dict[tuple[Any, Any], list[Plot]]


class FieldMap:
    def __init__(self, plots: Sequence[Plot]) -> None:
        placed = [plot for plot in plots if plot.row is not None and plot.column is not None]
        self.warnings = []
        if len({plot.row for plot in placed}) * len({plot.column for plot in placed}) > MAX_CELLS:
            self.warnings.append("The rows and columns span too large a grid to draw.")
            placed = []
        elif unplaced := len(plots) - len(placed):
            self.warnings.append(f"Not on the map, for lack of a row or column: {counted(unplaced, 'plot')}.")
        self.panels = {"": _cells(placed)} if placed else {}
        if placed and _stacked(self.panels) and len(reps := {plot.rep for plot in placed}) <= MAX_PANELS:
            apart = {rep: _cells([p for p in placed if p.rep == rep]) for rep in sorted(reps, key=natural_key)}
            if 2 * len(_stacked(apart)) < len(_stacked(self.panels)) > len(placed) / 2:
                self.panels = {f", replicate {rep or 'unknown'}": cells for rep, cells in apart.items()}
                self.warnings.append(
                    "Rows and columns start again in each replicate, so each has its own map. A spatial model needs "
                    "them to run on through the field."
                )
        if stacked := _stacked(self.panels):
            self.warnings.append(
                f"{len(stacked):,} plots share a row and column with another. A cross marks the place."
            )
        drawn = {plot.pk for plot in placed} - {plot.pk for plot in stacked}
        self.undrawn = [plot for plot in plots if plot.pk not in drawn]

    def figures(self, colouring: Colouring) -> list[Figure]:
        return [_panel(colouring.title + suffix, cells, colouring) for suffix, cells in self.panels.items()]

    def listing(self, colourings: Sequence[Colouring]) -> Section:
        if not self.undrawn:
            return Section()
        shown = [colouring for colouring in colourings if not colouring.names_lines]
        rows = [
            (
                *(Link.to(plot, plot.number or f"#{plot.pk}"), plot.germplasm.name, plot.rep or None),
                *(plot.row, plot.column, *(colouring.label.get(plot.pk) for colouring in shown)),
            )
            for plot in self.undrawn[:MAX_LISTED]
        ]
        more = len(self.undrawn) > MAX_LISTED
        return Section(
            "Plots without a place of their own",
            f"The first {MAX_LISTED} of {len(self.undrawn):,}." if more else "",
            columns=("Plot", "Line", "Replicate", "Row", "Column", *(colouring.title for colouring in shown)),
            rows=rows,
            links=[Link.to_list("All plots of the trial", Plot, trial=self.undrawn[0].trial_id)] if more else [],
        )


def _cells(plots: Sequence[Plot]) -> Cells:
    cells = defaultdict(list)
    for plot in plots:
        cells[plot.row, plot.column].append(plot)
    return cells


def _stacked(panels: dict[str, Cells]) -> list[Plot]:
    return [plot for cells in panels.values() for plots in cells.values() if len(plots) > 1 for plot in plots]


def _panel(title: str, cells: Cells, colouring: Colouring) -> Figure:
    rows, columns = (_axis({place[axis] for place in cells}) for axis in (0, 1))

    def grid(content: Any, empty: Any = None) -> list[list[Any]]:
        return [[content(own) if (own := cells.get((row, column))) else empty for column in columns] for row in rows]

    def level(plots: list[Plot]) -> float | None:
        return colouring.level.get(plots[0].pk) if len(plots) == 1 else None

    def hover(plots: list[Plot]) -> str:
        about = [plain(_about(plot, colouring)) for plot in plots[:8]]
        return "<br>".join([f"Row {plots[0].row}, column {plots[0].column}", *about])

    def caption(plots: list[Plot]) -> str:
        text = (
            plots[0].germplasm.name
            if colouring.names_lines
            else colouring.label.get(plots[0].pk, "")[colouring.caption_from :]
        )
        text = "(" + text + ")" if plots[0].discarded and text else text
        return plain(text if len(text) <= 12 else f"{text[:11]}\u2026") if len(plots) == 1 else ""

    common = {"type": "heatmap", "x": list(map(str, columns)), "y": list(map(str, rows)), "xgap": 1, "ygap": 1}
    ground = {"z": grid(lambda plots: 0), "colorscale": [[0, _GREY], [1, _GREY]], "showscale": False}
    coloured = {"z": grid(level), **colouring.style, "colorbar": {"thickness": 10, **colouring.style["colorbar"]}}
    if len(columns) <= 16 and len(rows) <= 30:
        coloured |= {"text": grid(caption, ""), "texttemplate": "%{text}"}
        coloured |= {"textfont": {"size": 10}} if colouring.names_lines else {}
    coloured |= {"hovertext": grid(hover, ""), "hovertemplate": "%{hovertext}<extra></extra>"}
    traces = [common | ground | {"hoverinfo": "skip"}, common | coloured]
    if clashes := [place for place, plots in cells.items() if len(plots) > 1]:
        y, x = ([str(place[axis]) for place in clashes] for axis in (0, 1))
        marker = {"symbol": "x", "size": 11, "color": "#D55E00"}
        traces.append({"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hoverinfo": "skip"})
    axis = {"showgrid": False, "type": "category"}
    return figure(title, traces, "Column", "Row", xaxis=axis, yaxis=axis)


def _axis(used: set[int]) -> list[int]:
    """Gaps in the field show as gaps, unless the numbers are mostly gaps, as in rows 10, 20, 30."""
    whole = range(min(used), max(used) + 1)
    return list(whole) if len(whole) < 2 * len(used) else sorted(used)


def _about(plot: Plot, colouring: Colouring) -> str:
    labels = (("plot", plot.number), ("rep", plot.rep), ("block", plot.block))
    place = [f"{noun} {label}" for noun, label in labels if label] + ["discarded"] * plot.discarded
    return f"{', '.join([plot.germplasm.name, *place])}: {colouring.label.get(plot.pk, 'no value')[:80]}"
