"""A panel's calls as a table that loads back to the same calls."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from genomics.calls import read_calls
from genomics.models import Panel

NAME_HEADING = "germplasm"

_SAMPLES_AT_ONCE = 64
_CELLS = np.array([0, 1, 2, None])


def dosage_table(panel: Panel) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
    """A row for each sample that is not excluded. A line's second sample is named `line#2`."""
    markers = list(panel.markers.values_list("name", flat=True))
    samples = list(
        panel.samples.filter(excluded=False).order_by("germplasm__name", "pk").values_list("pk", "germplasm__name")
    )
    call_set = panel.observed_calls().pk
    names = _unique([name for _, name in samples])

    def rows() -> Iterator[list[Any]]:
        for first in range(0, len(samples), _SAMPLES_AT_ONCE):
            part = slice(first, first + _SAMPLES_AT_ONCE)
            calls = read_calls(call_set, [pk for pk, _ in samples[part]], len(markers))
            for name, row in zip(names[part], calls, strict=True):
                yield [name, *_CELLS[row].tolist()]

    return [NAME_HEADING, *markers], rows()


def _unique(names: list[str]) -> list[str]:
    """Repeats are numbered, passing over any number that would make another line's name."""
    taken, seen, unique = set(names), set(), []
    for name in names:
        if name in seen:
            name = next(numbered for number in count(2) if (numbered := f"{name}#{number}") not in taken)
            taken.add(name)
        seen.add(name)
        unique.append(name)
    return unique
