"""Trials, plots and values, in the shapes that `winnow load trials` reads back."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from breeding.models import Observation, Plot, Trait, Trial
from core.exporting import exporter
from core.tables.writer import Rows
from core.text import natural_key

_TRIAL_COLUMNS = {
    **{"trial": "name", "location": "location__name", "year": "year", "trial_kind": "kind", "trial_status": "status"},
    **{name: name for name in ("design", "planted_on", "harvested_on")},
    **{f"trial_{name}": name for name in ("latitude", "longitude", "notes")},
}
_PLOT_COLUMNS = {
    **{"trial": "trial__name", "location": "trial__location__name", "year": "trial__year"},
    **{"plot": "number", "rep": "rep", "block": "block", "row": "row", "column": "column"},
    **{"germplasm": "germplasm__name", "entry_type": "entry_type", "treatment": "treatment", "discard": "discarded"},
    **{"plot_id": "name", "trial_status": "trial__status"},
}
_PLOT_HEADER = (*_PLOT_COLUMNS, "plot_copy")
_PLOTS_AT_ONCE = 5000


@exporter("trials", Trial)
def trial_table(trials: "QuerySet[Trial]") -> Rows:
    """A row for each trial."""
    return list(_TRIAL_COLUMNS), trials.order_by("name").values_list(*_TRIAL_COLUMNS.values())


@exporter("plots", Plot)
def plot_table(plots: "QuerySet[Plot]") -> Rows:
    """A row for each plot, with its place in the design."""
    return _PLOT_HEADER, _plot_cells(plots).values()


@exporter("observations", Observation)
def observation_table(observations: "QuerySet[Observation]") -> Rows:
    """A row for each observation. One that is excluded has the reason."""
    current = observations.filter(retracted_by=None).order_by()
    plots = _plot_cells(Plot.objects.filter(pk__in=current.values("plot")))
    traits = Trait.objects.filter(pk__in=current.values("trait")).in_bulk()
    fields = ("plot", "trait", "subsample", "observed_on", "value", "text", "excluded_because")

    def rows() -> Iterator[tuple[Any, ...]]:
        places = {pk: place for place, pk in enumerate(plots)}
        ids = list(plots)
        for start in range(0, len(ids), _PLOTS_AT_ONCE):
            part = current.filter(plot__in=ids[start : start + _PLOTS_AT_ONCE]).order_by("subsample", "observed_on")
            ordered = sorted(part.values_list(*fields), key=lambda row: (places[row[0]], traits[row[1]].name))
            for plot, trait_id, subsample, day, value, text, reason in ordered:
                trait = traits[trait_id]
                cell = trait.show(value, text) if text or trait.is_date else value
                yield *plots[plot], trait.name, subsample, day, cell, trait.unit, reason

    return (*_PLOT_HEADER, "trait", "subsample", "observed_on", "value", "unit", "excluded_because"), rows()


@exporter("derived", Plot)
def derived_table(plots: "QuerySet[Plot]") -> Rows:
    """A row for each value of a derived trait, as computed now."""
    from breeding.values import derived_rows  # it brings pandas, which other exports need not wait for

    cells = _plot_cells(plots)
    places = {pk: place for place, pk in enumerate(cells)}
    found = sorted(derived_rows(plots), key=lambda row: (places[row[0]], row[1].name))
    rows = (
        (*cells[pk], trait.name, trait.show(value) if trait.is_date else value, trait.unit)
        for pk, trait, value in found
    )
    return (*_PLOT_HEADER, "trait", "value", "unit"), rows


def _plot_cells(plots: "QuerySet[Plot]") -> dict[int, tuple[Any, ...]]:
    """Each plot's cells, in an order that does not depend on that of the files. Plots that are alike get numbers."""
    found = list(plots.order_by("pk").values_list("pk", *_PLOT_COLUMNS.values()))
    order = [
        list(_PLOT_COLUMNS).index(name) + 1
        for name in ("trial", "rep", "plot", "row", "column", "germplasm", "plot_id")
    ]
    keys = {cell: natural_key(str(cell or "")) for row in found for cell in {row[place] for place in order}}
    found.sort(key=lambda row: [keys[row[place]] for place in order])
    alike, seen = Counter(row[1:] for row in found), Counter[tuple[Any, ...]]()
    cells = {}
    for row in found:
        seen[row[1:]] += 1
        cells[row[0]] = (*row[1:], seen[row[1:]] if alike[row[1:]] > 1 else None)
    return cells
