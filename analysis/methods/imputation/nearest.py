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
    return highest


@step
def _replace_dearest(total: Array, held: Array, is_held: Array, ranks: Array) -> None:
    """A slot's rank is its donor's cost in the high byte and its own number in the low."""
    for slot in range(len(held)):
        ranks[slot] = total[held[slot]] << 8 | slot
    limit, slot = divmod(_highest(ranks), 256)
    for donor in range(len(total)):
        if total[donor] | is_held[donor] < limit:
            is_held[held[slot]], is_held[donor], held[slot], ranks[slot] = 0, BARRED, donor, total[donor] << 8 | slot
            limit, slot = divmod(_highest(ranks), 256)


@kernel
def choose_donors(
    words: Array, unknown: Array, target: Array, barred: Array, held: Array, ranks: Array, work: Array, chosen: Array
) -> None:
    """Fill `chosen` (blocks x slots), starting from the donors in `held`. Its last column gets the best of them.

    `target` has a haplotype's alleles and where they are known, as words. A donor keeps its slot while it stays among
    the nearest. `work` is zeroed bytes, 2 x (blocks + 2) x donors.
    """
    blocks = len(words)
    own, before = work[0], work[1]
    for block in range(blocks):
        _own_costs(words[block], unknown[block], target[0, block], target[1, block], own[block])
        _carry(before[block], own[block], barred, before[block + 1])

    total, after, onward, is_held = own[blocks], own[blocks + 1], before[blocks], before[blocks + 1]
    for donor in held:
        is_held[donor] = BARRED
    best = held[0]
    for block in range(blocks - 1, -1, -1):
        _totals(before[block], own[block], after, barred, words[block], total)
        _replace_dearest(total, held, is_held, ranks)
        for slot in range(len(held)):
            chosen[block, slot] = held[slot]
            if total[held[slot]] < total[best]:
                best = held[slot]
        chosen[block, len(held)] = best
        _carry(after, own[block], barred, onward)
        after, onward = onward, after
