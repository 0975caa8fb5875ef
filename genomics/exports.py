from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from genomics.calls import read_calls
from genomics.models import Panel

_SAMPLES_AT_ONCE = 64
_CELLS = np.array([0, 1, 2, None])


def dosage_table(panel: Panel) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
    """A row for each sample that is not excluded. A line's second sample is named `line#2`."""
    markers = list(panel.markers.values_list("name", flat=True))
    samples = list(
        panel.samples.filter(excluded=False).order_by("germplasm__name", "pk").values_list("pk", "germplasm__name")
    )
    call_set = panel.observed_calls().pk

    def rows() -> Iterator[list[Any]]:
        seen: Counter[str] = Counter()
        for first in range(0, len(samples), _SAMPLES_AT_ONCE):
            ids, names = zip(*samples[first : first + _SAMPLES_AT_ONCE], strict=True)
            for name, calls in zip(names, read_calls(call_set, ids, len(markers)), strict=True):
                seen[name] += 1
                yield [name if seen[name] == 1 else f"{name}#{seen[name]}", *_CELLS[calls]]

    return ["germplasm", *markers], rows()
