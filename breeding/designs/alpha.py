"""Resolvable incomplete blocks: a cyclic alpha design, improved by swapping entries between blocks."""

import numpy as np
from numpy.typing import NDArray

from breeding.designs.blocks import error_notes
from breeding.designs.interchange import Interchange, efficiency_factor
from breeding.designs.layout import Layout, Unit, check_size
from core.errors import Refusal

MAX_BLOCKS = 1500
GENERATORS_TRIED = 200


def alpha(entries: int, reps: int, block_size: int, seed: int, effort: float = 1.0) -> Layout:
    """Blocks hold at most `block_size` plots, and differ by at most one. `effort` scales the length of the search."""
    check_size(entries, entries * reps)
    per_rep = -(-entries // block_size)
    if per_rep < 2:
        raise Refusal(f"A block of {block_size} holds all {entries} lines. Use smaller blocks, or an RCBD.")
    if entries < 2 * per_rep:
        raise Refusal(f"{entries} lines in blocks of {block_size} leave a block of one plot. Use larger blocks.")
    if per_rep * reps > MAX_BLOCKS:
        raise Refusal(f"That makes {per_rep * reps:,} blocks, and there can be {MAX_BLOCKS:,}. Use larger blocks.")
    rng = np.random.default_rng(seed)
    bound = efficiency_bound(entries, reps, per_rep)
    blocks = Interchange(_cyclic_start(entries, reps, per_rep, bound, rng)).search(bound, rng, effort)

    line_of = rng.permutation(entries)
    units = [
        Unit(entry, rep, block)
        for rep, block_of in enumerate(rng.permutation(blocks), start=1)
        for block, label in enumerate(rng.permutation(np.unique(block_of)), start=1)
        for entry in rng.permutation(line_of[block_of == label]).tolist()
    ]
    sizes = " or ".join(map(str, sorted({entries // per_rep, -(-entries // per_rep)})))
    efficiency = efficiency_factor(blocks)
    note = (
        f"Each replicate has {per_rep} blocks of {sizes} plots. The efficiency factor is {efficiency:.4f}, which is "
        f"{efficiency / bound:.1%} of the upper bound of {bound:.4f}."
    )
    return Layout(units, (note, *error_notes(entries * reps - entries - per_rep * reps + 1)))


def efficiency_bound(entries: int, reps: int, per_rep: int) -> float:
    """Patterson and Williams's bound, or that of a balanced design where it is lower. Often no design reaches it."""
    within = (entries - 1) * (reps - 1)
    return min(within / (within + reps * (per_rep - 1)), (entries - per_rep) / (entries - 1))


def _cyclic_start(entries: int, reps: int, per_rep: int, bound: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """The best of some generating arrays. The first gives a lattice where the blocks of a replicate are prime."""
    row, column = np.divmod(np.arange(entries), per_rep)
    best, most = np.empty(0, dtype=np.int64), -1.0
    generator = np.outer(np.arange(reps), np.arange(row.max() + 1))
    for _ in range(1 + min(GENERATORS_TRIED, 10**8 // (reps * per_rep) ** 3)):
        blocks = (column + generator[:, row]) % per_rep
        if entries == per_rep**2 and reps > per_rep:  # the last replicate of a balanced lattice is not cyclic
            blocks[per_rep] = row
        blocks += per_rep * np.arange(reps)[:, None]
        if (efficiency := round(efficiency_factor(blocks), 9)) > most:
            best, most = blocks, efficiency
        if most > bound - 1e-8:
            break
        generator = rng.integers(per_rep, size=generator.shape)
    return best
