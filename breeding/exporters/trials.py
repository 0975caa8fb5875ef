"""Plots and their values, in the shapes that `winnow load trials` reads back."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from breeding.models import Observation, Plot, Trait
from core.exporting import exporter
from core.tables.writer import Rows

_PLOT_COLUMNS = {
    **{"trial": "trial__name", "location": "trial__location__name", "year": "trial__year"},
    **{"plot": "number", "rep": "rep", "block": "block", "row": "row", "column": "column"},
    **{"germplasm": "germplasm__name", "entry_type": "entry_type", "treatment": "treatment", "discard": "discarded"},
}


@exporter("observations", Observation)
def observation_table(observations: "QuerySet[Observation]") -> Rows:
    """A row for each observation."""
    columns = {name: f"plot__{path}" for name, path in _PLOT_COLUMNS.items()}
    columns |= {"trait": "trait__name", "subsample": "subsample", "value": "value"}
    order = ("trial", "rep", "plot", "row", "column", "germplasm", "trait", "subsample", "value")
    ordered = observations.filter(retracted_by=None).order_by(*(columns[name] for name in order))
    return list(columns), ordered.values_list(*columns.values()).iterator(chunk_size=10_000)
