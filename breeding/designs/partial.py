"""Partially replicated (p-rep) designs."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from breeding.designs.blocks import error_notes
from breeding.designs.layout import Layout, Unit, check_size, serpentine
from core.errors import Refusal

SWEEPS, PLACES_TRIED = 10, 40
_Ints = NDArray[np.int64]


def p_rep(tests: int, checks: int, repeated: int | Sequence[int], reps: int, columns: int, seed: int) -> Layout:
    """The field is cut into `reps` blocks. Checks and repeated entries stand once in each, and the others once in all.

    `repeated` gives the test entries to repeat, or how many to draw.
    """
    rng = np.random.default_rng(seed)
    chosen = rng.choice(tests, repeated, replace=False).tolist() if isinstance(repeated, int) else list(repeated)
    if not (several := [*chosen, *range(tests, tests + checks)]):
        raise Refusal("A p-rep design needs some repeated lines or checks.")
    single = rng.permutation(np.setdiff1d(np.arange(tests), chosen))
    check_size(tests + checks, len(single) + reps * len(several))
    blocks = [rng.permutation([*share, *several]) for share in np.array_split(single, reps)]
    entry = np.concatenate(blocks)
    block = np.repeat(np.arange(reps), [len(members) for members in blocks])
    position = np.array([serpentine(place, columns) for place in range(len(entry))])

    _spread(entry, block, position, several, rng)
    pairs = [pair for one in several for pair in combinations(position[entry == one], 2)]
    nearest = min(int(np.abs(first - second).max()) for first, second in pairs)
    notes = (
        f"{len(chosen):,} of {tests:,} test lines are repeated. The nearest two plots of one line are "
        + ("neighbours." if nearest == 1 else f"{nearest} rows or columns apart."),
        *error_notes((len(several) - 1) * (reps - 1)),
    )
    return Layout([Unit(e, None, b + 1) for e, b in zip(entry.tolist(), block.tolist(), strict=True)], notes)


def _spread(entry: _Ints, block: _Ints, position: _Ints, several: list[int], rng: np.random.Generator) -> None:
    """Swap plots within blocks until no entry's plots are close, or share a row or column, where that can be had.

    Plots that are far enough apart are left alone, so the layout stays as random as the rule allows.
    """
    far_enough = max(2, np.ptp(position, axis=0).max() // (2 * (block.max() + 1)) + 1)
    places = {one: np.flatnonzero(entry == one) for one in several}
    in_block = [np.flatnonzero(block == number) for number in range(block.max() + 1)]

    def crowding(one: int, place: int) -> int:
        """How badly an entry would sit at a place, given its plots in the other blocks."""
        if one not in places:
            return 0
        gaps = np.abs(position[np.delete(places[one], block[place])] - position[place])
        return int(10 * (np.maximum(far_enough - gaps.max(axis=1), 0) ** 2).sum() + (gaps == 0).sum())

    for _ in range(SWEEPS):
        moved = False
        for here in rng.permutation(np.concatenate(list(places.values()))).tolist():
            if not (before := crowding(one := entry[here], here)):
                continue
            for there in rng.choice(in_block[block[here]], PLACES_TRIED).tolist():
                other = entry[there]
                if crowding(one, there) + crowding(other, here) < before + crowding(other, there):
                    entry[here], entry[there], moved = other, one, True
                    places[one][block[here]] = there
                    if other in places:
                        places[other][block[here]] = here
                    break
        if not moved:
            break
