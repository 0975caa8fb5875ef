"""Choosing, block by block, the few donor haplotypes that the model will consider.

It is the copying model in coarse form: a step is a block of markers held in one word, and costs are small integers.
Every donor gets the cost of the cheapest mosaic that passes through it, so long matches win over short ones.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

Array = np.ndarray

# A mismatch costs 4 and a donor's unknown allele 1, so a block costs at most 128 and every total fits a byte.
MISMATCH = 4
SWITCH = 20
COPY = 4
BARRED = 255

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath=True, _nrt=False, no_cfunc_wrapper=True)
step = njit(error_model="numpy", fastmath=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@intrinsic
def _count_bits(context: Any, word: Any) -> Any:
    return types.uint32(types.uint32), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@step
def _own_costs(words: Array, unknown: Array, alleles: int, called: int, out: Array) -> None:
    for donor in range(len(out)):
        differing = _count_bits(np.uint32((words[donor] ^ alleles) & called & ~unknown[donor]))
        out[donor] = MISMATCH * differing + _count_bits(unknown[donor])


@step
def _carry(carried: Array, own: Array, barred: Array, onward: Array) -> None:
    """The cost of reaching each donor in the next block: by staying on it, or by a switch from the best."""
    least = np.uint8(BARRED)
    for donor in range(len(own)):
        least = min(least, np.uint8((carried[donor] + own[donor]) | barred[donor]))
    for donor in range(len(own)):
        onward[donor] = min(np.uint8(carried[donor] + own[donor] - least), np.uint8(SWITCH))


@step
def _totals(before: Array, own: Array, after: Array, barred: Array, words: Array, out: Array) -> None:
    for donor in range(len(out)):
        out[donor] = (before[donor] + own[donor] + after[donor]) | barred[donor]
    # An inbred's second haplotype would spend a slot on a copy of its first.
    samples = len(out) // 2
    second, second_words = out[samples:], words[samples:]
    for sample in range(samples):
        same = (out[sample] == second[sample]) & (words[sample] == second_words[sample])
        second[sample] |= (BARRED - 1) * same


@step
def _highest(ranks: Array) -> Any:
    highest = np.uint16(0)
    for slot in range(len(ranks)):
        highest = max(highest, ranks[slot])
    return np.int64(highest)


@step
def _kind(words: Array, total: Array, donor: int) -> Any:
    """One of 256 numbers, shared by the donors that have the same alleles in a block and the same cost."""
    return np.uint8(((np.int64(words[donor]) * 0x1E3779B1) >> 24) + total[donor])


@step
def _replace_dearest(total: Array, words: Array, held: Array, is_held: Array, ranks: Array, copies: Array) -> None:
    """Let nearer donors take the slots of the farthest. A rank is a cost in the high byte and a slot in the low.

    Each further donor of a kind costs more. Otherwise the many descendants of one parent would fill every slot,
    and leave none for the donor on the other side of a crossover.
    """
    for kind in range(len(copies)):
        copies[kind] = 0
    for slot in range(len(held)):
        kind = _kind(words, total, held[slot])
        ranks[slot] = min(total[held[slot]] + COPY * copies[kind], BARRED - 1) << 8 | slot
        copies[kind] += 1
    limit, slot = divmod(_highest(ranks), 256)
    for donor in range(len(total)):
        if total[donor] | is_held[donor] < limit:
            kind = _kind(words, total, donor)
            cost = total[donor] + COPY * copies[kind]
            if cost < limit:
                copies[_kind(words, total, held[slot])] -= 1
                copies[kind] += 1
                is_held[held[slot]], is_held[donor], held[slot], ranks[slot] = 0, BARRED, donor, cost << 8 | slot
                limit, slot = divmod(_highest(ranks), 256)


@kernel
def choose_donors(
    words: Array, unknown: Array, target: Array, barred: Array, held: Array, spare: Array, work: Array, chosen: Array
) -> None:
    """Fill `chosen` (blocks x slots), starting from the donors in `held`. Its last column gets the best of them.

    `target` has a haplotype's alleles and where they are known, as words. A donor keeps its slot while it stays among
    the nearest. `work` is zeroed bytes, 2 x (blocks + 2) x donors, and `spare` is 2 x 256 of uint16.
    """
    blocks = len(words)
    own, before = work[0], work[1]
    for block in range(blocks):
        _own_costs(words[block], unknown[block], target[0, block], target[1, block], own[block])
        _carry(before[block], own[block], barred, before[block + 1])

    total, after, onward, is_held = own[blocks], own[blocks + 1], before[blocks], before[blocks + 1]
    for donor in held:
        is_held[donor] = BARRED
    best, ranks, copies = held[0], spare[0, : len(held)], spare[1]
    for block in range(blocks - 1, -1, -1):
        _totals(before[block], own[block], after, barred, words[block], total)
        _replace_dearest(total, words[block], held, is_held, ranks, copies)
        for slot in range(len(held)):
            chosen[block, slot] = held[slot]
            if total[held[slot]] < total[best]:
                best = held[slot]
        chosen[block, len(held)] = best
        _carry(after, own[block], barred, onward)
        after, onward = onward, after
