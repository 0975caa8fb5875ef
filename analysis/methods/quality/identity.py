"""How alike samples are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.methods.common import Dosages, Floats, Ints, map_on_cores
from analysis.methods.quality.kernels import Planes, fill_differences, planes_of
from analysis.methods.quality.statistics import COMMON, MarkerStatistics, share

FEWEST_SHARED = 30
"""On fewer markers, sibs are often alike by chance."""
_FEWEST_FOR_FREQUENCIES = 20
_ROWS = 32


def usual_difference(error_rate: float, markers: int) -> float:
    """Two samples of one line differ at about twice the error rate, and on a small panel by a call or two more."""
    return round(3 * error_rate + 2 / max(markers, 100), 3)


class Differences(NamedTuple):
    """Counts of markers for each pair of samples. Those of further markers can be added to them."""

    shared: NDArray[np.int32]
    different: NDArray[np.int32]
    opposite: NDArray[np.int32]

    @classmethod
    def between(cls, first: Planes, second: Planes) -> "Differences":
        counts = np.empty((3, len(first), len(second)), dtype=np.int32)
        fill_differences(first, second, counts)
        return cls(*counts)

    @property
    def distance(self) -> Floats:
        """Half the mean difference in dosage, which is one minus identity by state."""
        return share(self.different + self.opposite, 2 * self.shared)


@dataclass(frozen=True)
class NearIdentical:
    """Pairs of samples, the most alike first."""

    first: Ints
    second: Ints
    shared: Ints
    different: Ints
    unjudged: int
    """How many pairs have too few calls in common."""

    @classmethod
    def among(cls, calls: Dosages, line: Ints, max_difference: float) -> "NearIdentical":
        """Samples of different lines whose calls differ at no more than this share of the markers called in both."""
        if len(calls) >= _FEWEST_FOR_FREQUENCIES:  # at rare variants, any two samples are alike
            calls = calls.compress(MarkerStatistics.of(calls).maf >= COMMON, axis=1)
        planes = planes_of(calls)

        def search(start: int) -> tuple[Ints, int]:
            shared, different, _ = Differences.between(planes[start : start + _ROWS], planes[start:])
            wanted = np.triu(line[start : start + _ROWS, None] != line[start:])
            judged = wanted & (shared >= FEWEST_SHARED)
            x, y = np.nonzero(judged & (share(different, shared) <= max_difference))
            return np.stack([start + x, start + y, shared[x, y], different[x, y]]), int(wanted.sum() - judged.sum())

        found, unjudged = zip(*map_on_cores(search, range(0, len(planes), _ROWS)), strict=True)
        pairs = np.concatenate(found, axis=1)
        first, second, shared, different = pairs[:, np.argsort(pairs[3] / pairs[2], kind="stable")]
        return cls(first, second, shared, different, sum(unjudged))
