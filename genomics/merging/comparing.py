"""What the calls of two batches say about each other, where allele letters cannot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genomics.calls import in_pieces, read_calls
from genomics.formats.batch import Calls
from genomics.merging.strands import CannotMerge, Comparison
from genomics.models import CallSet

_SAMPLES_COMPARED, _LINES_COMPARED = 200, 50
_LARGE_BATCH = 30
_CLEAR_OF_HALF = 0.25
_FEWEST_CLEAR_MARKERS = 20
_MOST_MIRRORED = 0.25


@dataclass(frozen=True)
class Side:
    lines: Sequence[str]
    """The name of each sample's line."""
    read: Callable[[Sequence[int], NDArray[np.int64]], Calls]
    """The calls of the samples at these places, at these columns."""

    @classmethod
    def stored(cls, call_set: CallSet) -> "Side":
        samples = list(call_set.samples().order_by("pk").values_list("pk", "germplasm__name"))
        return cls(
            [line for _, line in samples],
            lambda places, columns: read_calls(call_set.pk, [samples[place][0] for place in places], columns),
        )

    def pieces(self, places: Sequence[int], columns: NDArray[np.int64]) -> Iterator[Calls]:
        return (self.read(places[part], columns) for part in in_pieces(len(places), len(columns)))

    def frequencies(self, columns: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """With the calls that each rests on. Samples are taken at even steps, since the first may be one family."""
        by_name = sorted(range(len(self.lines)), key=self.lines.__getitem__)
        copies, called = np.zeros((2, len(columns)), dtype=np.int64)
        for calls in self.pieces(by_name[:: len(by_name) // _SAMPLES_COMPARED + 1], columns):
            copies += np.maximum(calls, 0).sum(axis=0)
            called += (calls >= 0).sum(axis=0)
        return np.where(called > 0, copies / np.maximum(2 * called, 1), 0.5), called


def compare(given: Side, known: Side, columns: NDArray[np.int64], known_columns: NDArray[np.int64]) -> Comparison:
    now, called = given.frequencies(columns)
    before, called_before = known.frequencies(known_columns)
    own, other = ({line: place for place, line in enumerate(side.lines)} for side in (given, known))
    both = sorted(own.keys() & other.keys())[:_LINES_COMPARED]
    agreeing, opposed = np.zeros((2, len(columns)), dtype=np.int64)
    for first, second in zip(
        given.pieces([own[line] for line in both], columns),
        known.pieces([other[line] for line in both], known_columns),
        strict=True,
    ):
        homozygous = (first | second) & 1 == 0
        agreeing += (homozygous & (first == second)).sum(axis=0)
        opposed += (homozygous & (first != second)).sum(axis=0)
    return Comparison(now, before, np.minimum(called, called_before), agreeing, opposed)


def check_counted_alleles(seen: Comparison, n_samples: int) -> int:
    """Refuse a batch without allele letters that seems to count other alleles; else count the markers in doubt.

    `n_samples` is the size of the smaller side.
    """
    before, now = seen.known_frequency - 0.5, seen.given_frequency - 0.5
    clear = (np.abs(before) > _CLEAR_OF_HALF) & (np.abs(now) > _CLEAR_OF_HALF)
    mirrored = int((before * now < 0)[clear].sum())
    # One line, or one family, can carry rare alleles at many markers; a large batch cannot.
    large = n_samples >= _LARGE_BATCH
    if clear.sum() >= _FEWEST_CLEAR_MARKERS and mirrored > (1 if large else 2) * _MOST_MIRRORED * clear.sum():
        raise CannotMerge(
            f"at {mirrored:,} of {clear.sum():,} markers with a clear major allele, its own is the panel's minor "
            "one, so it seems to count other alleles"
        )
    return mirrored if large else 0
