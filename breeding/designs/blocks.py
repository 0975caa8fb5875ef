"""Designs that need only shuffling."""

import numpy as np

from breeding.designs.layout import Layout, Unit, check_size
from core.errors import Refusal

ADVISED_ERROR_DF = 10


def crd(entries: int, reps: int, seed: int) -> Layout:
    """Completely randomised. Its plots have no replicate, which an analysis would take for a block."""
    check_size(entries, entries * reps)
    order = np.random.default_rng(seed).permutation(np.repeat(np.arange(entries), reps))
    return Layout([Unit(entry) for entry in order.tolist()], error_notes(entries * (reps - 1)))


def rcbd(entries: int, reps: int, seed: int) -> Layout:
    """Randomised complete blocks."""
    check_size(entries, entries * reps)
    rng = np.random.default_rng(seed)
    units = [Unit(entry, rep, rep) for rep in range(1, reps + 1) for entry in rng.permutation(entries).tolist()]
    return Layout(units, error_notes((entries - 1) * (reps - 1)))


def augmented(tests: int, checks: int, blocks: int, seed: int) -> Layout:
    """Every check once in every block, and each test entry once in the trial."""
    check_size(tests + checks, tests + checks * blocks)
    if not checks:
        raise Refusal("An augmented design needs checks, since only they are repeated.")
    if blocks > tests:
        raise Refusal(f"{blocks} blocks are too many for {tests} test lines.")
    rng = np.random.default_rng(seed)
    shares = np.array_split(rng.permutation(tests), blocks)
    units = [
        Unit(entry, None, block)
        for block, share in enumerate(shares, start=1)
        for entry in rng.permutation([*share, *range(tests, tests + checks)]).tolist()
    ]
    return Layout(units, error_notes((checks - 1) * (blocks - 1)))


def error_notes(degrees: int) -> tuple[str, ...]:
    note = f"The degrees of freedom for error are only {degrees}; at least {ADVISED_ERROR_DF} are advisable."
    return (note,) if degrees < ADVISED_ERROR_DF else ()
