"""One forward-backward pass over a sample's two haplotypes, which improves its phase as it goes.

Backward probabilities are kept only at the ends of blocks and are computed again inside each, so the working set stays
in cache however long the chromosome is.
"""

from typing import Any, NamedTuple

import numpy as np

from analysis.methods.imputation.nearest import Array, kernel, step

WORD = 32
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
UNSURE = np.float32(0.001)
"""In a prediction, donors that lack the call count for so little that the next best decide."""
TIE = 1.001
"""Likelihoods closer than this are equal, so that rounding settles no phase."""

Pair = tuple[Any, Any]
Move = tuple[Any, Any, Any]
"""Over a gap, a weight is multiplied by the first or second, for its haplotype, and gains the third."""


class Donors(NamedTuple):
    """Haplotypes as bits, blocks x haplotypes. Where one's allele is unknown, the marker's frequency stands in."""

    words: Array
    unknown: Array
    frequency: Array


class Chain(NamedTuple):
    """The chances of a switch along the typed markers, and on either side of each untyped one."""

    switch: Array  # since the previous typed marker
    passed: Array  # how many untyped markers lie before each typed one
    left: Array
    right: Array
    error: np.float32


class Work(NamedTuple):
    """Probabilities lack a factor, which is carried beside them, so that each marker takes one loop over the slots."""

    ends: Array  # blocks x 2 x slots: the backward probabilities at each block's last marker
    backward: Array  # markers of a block x 2 x slots
    alleles: Array  # markers of a block x slots
    forward: Array  # 2 x slots
    ahead: Array  # 2 x slots: backward probabilities times the emission
    bits: Array  # 2 x slots: the words and unknown bits of the donors in the slots


@step
def _gather(donors: Donors, block: int, slots: Array, bits: Array) -> None:
    for k in range(len(slots)):
        bits[0, k], bits[1, k] = donors.words[block, slots[k]], donors.unknown[block, slots[k]]


@step
def _decode(bits: Array, bit: int, frequency: float, alleles: Array) -> None:
    mask = np.uint32(1 << bit)
    for k in range(len(alleles)):
        known = ONE if np.uint32(bits[0, k] & mask) else ZERO
        alleles[k] = frequency if np.uint32(bits[1, k] & mask) else known


@step
def _emission(allele: int, error: float) -> Pair:
    """The chance of an allele (negative: not seen) as intercept and slope on the donor's."""
    base = HALF if allele < 0 else error if allele else ONE - error
    return base, ONE - base - base


@step
def _moving(switch: float, totals: Pair, slots: int) -> Move:
    return (ONE - switch) / totals[0], (ONE - switch) / totals[1], switch / np.float32(slots)


@step
def _advance(weights: Array, move: Move, alleles: Array, seen: Array, error: float, moved: Array) -> Pair:
    """Take both haplotypes' weights over a gap, which leaves `moved`, and through a marker. Return their new sums."""
    (base, slope), (other_base, other_slope) = _emission(seen[0], error), _emission(seen[1], error)
    total, other_total = ZERO, ZERO
    for k in range(len(alleles)):
        first, second, allele = weights[0, k] * move[0] + move[2], weights[1, k] * move[1] + move[2], alleles[k]
        moved[0, k], moved[1, k] = first, second
        first, second = first * (base + slope * allele), second * (other_base + other_slope * allele)
        weights[0, k], weights[1, k] = first, second
        total, other_total = total + first, other_total + second
    return total, other_total


@step
def _forget(weights: Array, slots: Array, others: Array) -> None:
    """A donor that is new to its slot can be reached only by a switch."""
    for k in range(len(slots)):
        if slots[k] != others[k]:
            weights[0, k] = weights[1, k] = ZERO


@step
def _copy(weights: Array, move: Move, out: Array) -> None:
    for k in range(weights.shape[1]):
        out[0, k], out[1, k] = weights[0, k] * move[0] + move[2], weights[1, k] * move[1] + move[2]


@step
def _back(donors: Donors, chain: Chain, slots: Array, sample: Array, block: int, work: Work) -> None:
    width, count = work.alleles.shape
    _gather(donors, block, slots[block], work.bits)
    move = ONE, ONE, ZERO
    _copy(work.ends[block], move, work.ahead)
    for bit in range(width - 1, -1, -1):
        marker = block * width + bit
        _decode(work.bits, bit, donors.frequency[marker], work.alleles[bit])
        totals = _advance(work.ahead, move, work.alleles[bit], sample[marker], chain.error, work.backward[bit])
        move = _moving(chain.switch[marker], totals, count)
    if block:
        _forget(work.ahead, slots[block], slots[block - 1])
        _copy(work.ahead, move, work.ends[block - 1])


@step
def _expected(forward: Array, stay: float, arrive: float, backward: Array, alleles: Array, unsure: float) -> Pair:
    """The weight of the paths through a marker, and their chance of ALT. `unsure` weighs donors without a call."""
    total, alt = ZERO, ZERO
    for k in range(len(alleles)):
        weight = (forward[k] * stay + arrive) * backward[k] * (unsure if alleles[k] * (ONE - alleles[k]) else ONE)
        total, alt = total + weight, alt + weight * alleles[k]
    return total, alt / total


@step
def _orient(forward: Array, move: Move, backward: Array, alleles: Array, error: float, crossed: int) -> tuple[int, int]:
    """At a heterozygous call: the likeliest allele of the first haplotype, and which remainder it goes on with."""
    best, choice = -1.0, (0, crossed)
    for onward in (crossed, 1 - crossed):
        weight, first = _expected(forward[0], move[0], move[2], backward[onward], alleles, ONE)
        other_weight, second = _expected(forward[1], move[1], move[2], backward[1 - onward], alleles, ONE)
        first, second = error + first * (ONE - error - error), error + second * (ONE - error - error)
        alt_first, alt_second = first * (ONE - second), second * (ONE - first)
        likelihood = np.float64(weight) * other_weight * max(alt_first, alt_second)
        if likelihood > best * TIE:
            best, choice = likelihood, (1 if alt_first > alt_second * TIE else 0, onward)
    return choice


@step
def _between(
    donors: Donors, chain: Chain, slots: Array, start: int, stop: int, totals: Pair, work: Work, out: Array
) -> None:
    """The chance of ALT at the untyped markers between two typed ones. `work.ahead` sums to one."""
    for marker in range(start, stop):
        if marker == start or marker % WORD == 0:
            _gather(donors, marker // WORD, slots, work.bits)
        left = _moving(chain.left[marker], totals, len(slots))
        right = _moving(chain.right[marker], (ONE, ONE), len(slots))
        mask, frequency = np.uint32(1 << marker % WORD), donors.frequency[marker]
        total, alt, other_total, other_alt = ZERO, ZERO, ZERO, ZERO
        for k in range(len(slots)):
            known = ONE if np.uint32(work.bits[0, k] & mask) else ZERO
            allele = frequency if np.uint32(work.bits[1, k] & mask) else known
            first = (work.forward[0, k] * left[0] + left[2]) * (work.ahead[0, k] * right[0] + right[2])
            second = (work.forward[1, k] * left[1] + left[2]) * (work.ahead[1, k] * right[1] + right[2])
            total, alt = total + first, alt + first * allele
            other_total, other_alt = other_total + second, other_alt + second * allele
        out[0, marker], out[1, marker] = alt / total, other_alt / other_total


@step
def _emit(backward: Array, alleles: Array, allele: int, error: float, out: Array) -> None:
    (base, slope), total = _emission(allele, error), ZERO
    for k in range(len(out)):
        total += backward[k] * (base + slope * alleles[k])
    for k in range(len(out)):
        out[k] = backward[k] * (base + slope * alleles[k]) * (ONE / total)


@step
def _switched(forward: Array, stay: float, arrive: float, backward: Array, alleles: Array, emission: Pair) -> Any:
    """The chance, given all the calls, that a haplotype switched donor in the gap before this marker."""
    stayed, arrived = ZERO, ZERO
    for k in range(len(alleles)):
        ahead = backward[k] * (emission[0] + emission[1] * alleles[k])
        stayed, arrived = stayed + forward[k] * ahead, arrived + ahead
    return arrived * arrive / (arrived * arrive + stayed * stay)


@kernel
def sweep(
    typed: Donors,
    untyped: Donors,
    chain: Chain,
    slots: Array,
    calls: Array,
    sample: Array,
    work: Work,
    at_typed: Array,
    at_untyped: Array,
) -> float:
    """Phase `sample` (typed markers x 2; negative where unknown or not yet phased) again, and predict its alleles.

    `at_typed` gets each haplotype's chance of ALT given all the other markers, whether this one was called or not.
    With empty arrays for the predictions, it returns instead how many switches within chromosomes it found.
    """
    blocks, (width, count) = len(slots), work.alleles.shape
    for block in range(blocks - 1, 0, -1):
        _back(typed, chain, slots, sample, block, work)
    crossed, done, totals, switches = 0, 0, (ONE, ONE), 0.0
    for block in range(blocks):
        _back(typed, chain, slots, sample, block, work)
        _forget(work.forward, slots[block], slots[max(block - 1, 0)])
        for bit in range(width):
            marker = block * width + bit
            alleles, backward, seen = work.alleles[bit], work.backward[bit], sample[marker]
            move = _moving(chain.switch[marker], totals, count)
            if calls[marker] == 1:
                first, crossed = _orient(work.forward, move, backward, alleles, chain.error, crossed)
                seen[0], seen[1] = first, 1 - first
            if at_untyped.size and chain.passed[marker] > done:
                for side in range(2):
                    _emit(backward[side ^ crossed], alleles, seen[side], chain.error, work.ahead[side])
                _between(untyped, chain, slots[block], done, chain.passed[marker], totals, work, at_untyped)
                done = chain.passed[marker]
            for side in range(2):
                forward, stay, onward = work.forward[side], move[1] if side else move[0], backward[side ^ crossed]
                if at_typed.size:
                    at_typed[side, marker] = _expected(forward, stay, move[2], onward, alleles, UNSURE)[1]
                elif stay > ZERO:
                    switches += _switched(forward, stay, move[2], onward, alleles, _emission(seen[side], chain.error))
            totals = _advance(work.forward, move, alleles, seen, chain.error, backward)
    return switches
