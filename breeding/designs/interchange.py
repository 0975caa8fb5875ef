"""Raising the efficiency factor of a resolvable design by swapping entries within replicates.

A design is an array of replicates x entries that holds block numbers, which run on through the replicates. The work is
done on the dual design, whose matrices have a row for each block. With N the incidence of entries in blocks, K the
block sizes and G the inverse of K - N'N / r (made regular), the reciprocals of the canonical efficiency factors sum
to tr(K G) + entries - blocks - 1. A swap changes N'N by wd' + dw', so Woodbury's identity prices it without inverting.
"""

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int64]
_Floats = NDArray[np.float64]
SWAPS_PRICED = 4000
"""In each step."""
STEPS, WORK = 2000, 4e8
"""Counts limit the search, and not the clock, so that a seed gives the same design on any machine."""
UPDATES_BETWEEN_INVERSIONS = 20
"""Rounding errors grow with each update."""


def _information(blocks: _Ints) -> tuple[_Floats, _Floats]:
    sizes = np.bincount(blocks.ravel()).astype(float)
    shared = np.bincount((blocks[:, None] * len(sizes) + blocks).ravel(), minlength=len(sizes) ** 2)
    return sizes, np.diag(sizes) - shared.reshape(len(sizes), -1) / len(blocks) + np.outer(sizes, sizes) / blocks.size


def efficiency_factor(blocks: _Ints) -> float:
    """The harmonic mean of the canonical efficiency factors; 0 if some entries cannot be compared within blocks."""
    sizes, information = _information(blocks)
    factors = np.linalg.eigvalsh(information / np.sqrt(np.outer(sizes, sizes)))
    entries = blocks.shape[1]
    return 0.0 if factors[0] < 1e-9 else float((entries - 1) / ((1 / factors).sum() + entries - len(sizes) - 1))


class Interchange:
    def __init__(self, blocks: _Ints) -> None:
        self.reps, self.entries = blocks.shape
        self._start_from(blocks)

    def _start_from(self, blocks: _Ints) -> None:
        self.blocks, self.updates = blocks.copy(), 0
        self.sizes, information = _information(blocks)
        self.inverse = np.linalg.inv(information).astype(np.float64, copy=False)
        self.squared = self.inverse * self.sizes @ self.inverse

    @property
    def efficiency(self) -> float:
        return float((self.entries - 1) / (self.sizes @ self.inverse.diagonal() + self.entries - len(self.sizes) - 1))

    def search(self, bound: float, rng: np.random.Generator, effort: float) -> _Ints:
        """Tabu search: make the best swap among some, even a bad one, and leave those entries alone for a while."""
        best, most = self.blocks.copy(), self.efficiency
        rested_at = np.zeros(self.blocks.shape, dtype=int)
        work = len(self.sizes) ** 2 + 4 * self.reps**2 * self.entries
        for step in range(int(effort * min(STEPS, WORK / work))):
            if most > bound - 1e-9:
                break
            rep = step % self.reps
            some = rng.permutation(self.entries)[: max(1, SWAPS_PRICED // self.entries)]
            cost = self._prices(rep, some)
            resting = rested_at[rep] > step
            cost[resting[some][:, None] | resting] = np.inf
            first, second = np.unravel_index(np.argmin(cost), cost.shape)
            # With only a few of its swaps priced, a large design has better steps to try than a bad one.
            if cost[first, second] < (np.inf if 4 * len(some) >= self.entries else 0):
                self._swap(rep, some[first], second)
                rested_at[rep, [some[first], second]] = step + self.reps * rng.integers(2, 5)
                if self.efficiency > most + 1e-9:
                    best, most = self.blocks.copy(), self.efficiency
        return best

    def _forms(self, matrix: _Floats, rep: int, some: _Ints) -> tuple[_Floats, _Floats, _Floats]:
        """w'Mw, w'Md and d'Md for the swap of each of some entries with every entry."""
        own, others = self.blocks[[rep]], np.delete(self.blocks, rep, axis=0)

        def between_differences(left: _Ints, right: _Ints) -> _Floats:
            alone = matrix[left[:, None], right].sum(axis=(0, 1))
            across = matrix[left[:, some]].sum(axis=0)[:, right].sum(axis=1)
            back = across if left is right else matrix[right[:, some]].sum(axis=0)[:, left].sum(axis=1)
            return alone[some, None] + alone - across - back

        return between_differences(others, others), -between_differences(others, own), between_differences(own, own)

    def _prices(self, rep: int, some: _Ints) -> _Floats:
        """The rise in tr(K G), or infinity for a swap that changes nothing or would split the design in two."""
        ww, wd, dd = self._forms(self.inverse, rep, some)
        ww2, wd2, dd2 = self._forms(self.squared, rep, some)
        determinant = (self.reps - wd) ** 2 - ww * dd
        possible = (determinant > 1e-6) & (ww > 1e-9) & (dd > 1e-9)
        rise = (dd * ww2 + 2 * (self.reps - wd) * wd2 + ww * dd2) / np.where(possible, determinant, 1)
        return np.where(possible, rise.round(8), np.inf)  # rounded, so that ties fall the same way everywhere

    def _swap(self, rep: int, first: np.integer, second: np.integer) -> None:
        change = np.zeros((len(self.sizes), 2))
        others = np.delete(self.blocks, rep, axis=0)
        change[others[:, first], 0] += 1
        change[others[:, second], 0] -= 1
        change[self.blocks[rep, [first, second]], 1] = -1, 1
        once, twice = self.inverse @ change, self.squared @ change
        scaled = once @ np.linalg.inv(np.array([[0, self.reps], [self.reps, 0]]) - change.T @ once)
        half = twice + scaled @ (once.T * self.sizes @ once) / 2
        self.inverse += scaled @ once.T
        self.squared += np.hstack([scaled, half]) @ np.hstack([half, scaled]).T
        self.blocks[rep, [first, second]] = self.blocks[rep, [second, first]]
        self.updates += 1
        if self.updates == UPDATES_BETWEEN_INVERSIONS:
            self._start_from(self.blocks)
