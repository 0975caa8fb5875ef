"""Linkage disequilibrium, as tables and plots."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.engine.stage import Stored
from analysis.methods.common import Ints
from analysis.methods.prediction.markers import blocks
from analysis.methods.quality.statistics import COMMON, share
from analysis.reports.listings import Listing, Row
from analysis.stages.genotypes import call_set_in
from analysis.stages.linkage import DecayStage, RegionStage
from core.figures import figure, numbers, plain
from core.sections import Figure, Section
from genomics.columns import each_marker

_CELLS, _TICKS, _STRONGEST = 120, 5, 15


def _decay(stage: Stored) -> Iterator[Row]:
    return zip(*(stage.output[name].tolist() for name in ("distance", "pairs", "r2")), strict=True)


def _pairs_at(region: Stored, pairs: Ints) -> Iterator[Row]:
    output = region.output
    markers, places = np.unique([output["first"][pairs], output["second"][pairs]], return_inverse=True)
    names = [marker.name for marker in each_marker(call_set_in(region.snapshot), output["column"][markers])]
    position = [at if at >= 0 else None for at in output["position"][markers].tolist()]
    for a, b, r2 in zip(*places.reshape(2, -1).tolist(), output["r2"][pairs].tolist(), strict=True):
        distance = None if position[a] is None or position[b] is None else position[b] - position[a]
        yield names[a], names[b], position[a], position[b], distance, r2


def _pairs(region: Stored) -> Iterator[Row]:
    for part in blocks(len(region.output["r2"]), len(PAIRS.columns)):
        yield from _pairs_at(region, np.arange(part.start, part.stop))


DECAY = Listing("ld_decay", ("distance", "pairs", "r2"), DecayStage.name, _decay)
PAIRS = Listing(
    "pairs", ("marker_a", "marker_b", "position_a", "position_b", "distance", "r2"), RegionStage.name, _pairs
)


def decay_section(stage: Stored) -> Section:
    output = stage.output
    if not len(output["r2"]):
        return Section("LD decay", f"Too few markers have a position and a MAF of at least {COMMON}.")
    curve = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": numbers(output["distance"] / 1000),
        "y": numbers(output["r2"]),
    }
    curve["text"] = [f"{pairs:,} pairs" for pairs in output["pairs"].tolist()]
    axes = {"xaxis": {"type": "log", "dtick": 1}, "yaxis": {"rangemode": "tozero"}}
    plot = figure("Mean r\u00b2 by distance", [curve], "Kilobases", "r\u00b2", **axes)
    text = f"From {stage.run.summary['markers']:,} markers with a position and a MAF of at least {COMMON}."
    return Section("LD decay", text, figures=[plot])


def strongest(region: Stored) -> Section:
    summary, r2 = region.run.summary, region.output["r2"]
    text = (
        f"{summary['pairs']:,} pairs of {summary['markers']:,} markers in {summary['lines']:,} lines have a mean "
        f"r\u00b2 of {summary['mean_r2']:.3f}. Markers left out as constant or rare: {summary['left_out']:,}."
    )
    top = np.argsort(-r2, kind="stable")[: min(_STRONGEST, np.isfinite(r2).sum())]
    records = replace(PAIRS, read=lambda stage: _pairs_at(stage, top)).records(region)
    return PAIRS.section("The strongest pairs", text, records)


def heat_map(region: Stored) -> Figure:
    """Markers in map order, evenly spaced. Where there are many, a cell is the mean of a few neighbours' pairs."""
    output, known = region.output, np.isfinite(region.output["r2"])
    each = -(-len(output["column"]) // _CELLS)
    starts = np.arange(0, len(output["column"]), each)
    size = len(starts)
    cell = (output["first"] // each * size + output["second"] // each)[known]
    mean = share(np.bincount(cell, output["r2"][known], size**2), np.bincount(cell, minlength=size**2)).reshape(
        size, -1
    )
    names = [plain(marker.name) for marker in each_marker(call_set_in(region.snapshot), output["column"][starts])]
    cells = {
        **{"type": "heatmap", "x": names, "y": names, "z": [numbers(row.round(3)) for row in np.fmax(mean, mean.T)]},
        **{"zmin": 0, "zmax": 1 if each == 1 else None, "colorscale": "Viridis", "colorbar": {"thickness": 10}},
        **{"hoverongaps": False, "hovertemplate": "%{x}<br>%{y}<br>r\u00b2 %{z}<extra></extra>"},
    }
    position = output["position"][starts]
    ticks = [tick for tick in np.unique(np.linspace(0, size - 1, _TICKS, dtype=int)).tolist() if position[tick] >= 0]
    axis = {"type": "category", "showgrid": False, "tickvals": ticks}
    axis["ticktext"] = [f"{position[tick] / 1e6:,.3f}".rstrip("0").rstrip(".") for tick in ticks]
    title = "r\u00b2" if each == 1 else f"Mean r\u00b2, {each:,} markers to a cell"
    label = "Markers in map order" + " (Mb)" * bool(ticks)
    return figure(title, [cells], label, "", xaxis=axis, yaxis=axis | {"autorange": "reversed"})
