from collections.abc import Iterable, Sequence
from typing import Any

from breeding.models import Observation
from core.models import Programme

_COLUMNS = {
    **{"trial": "plot__trial__name", "location": "plot__trial__location__name", "year": "plot__trial__year"},
    **{"plot": "plot__number", **{name: f"plot__{name}" for name in ("rep", "block", "row", "column")}},
    **{"germplasm": "plot__germplasm__name", "entry_type": "plot__entry_type", "treatment": "plot__treatment"},
    **{"discard": "plot__discarded", "trait": "trait__name", "subsample": "subsample", "value": "value"},
}
_ORDER = ("trial", "rep", "plot", "row", "column", "germplasm", "trait", "subsample", "value")


def observation_table(programme: Programme) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
    """A row for each current observation."""
    observations = Observation.objects.filter(trait__programme=programme).current()
    ordered = observations.order_by(*(_COLUMNS[name] for name in _ORDER))
    return list(_COLUMNS), ordered.values_list(*_COLUMNS.values()).iterator(chunk_size=10_000)
