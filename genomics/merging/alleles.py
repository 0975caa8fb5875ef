"""How calls that count one pair of alleles become calls that count another."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genomics.formats.alphabet import complement
from genomics.formats.batch import DOSAGE_STEPS, MISSING, NO_DOSAGE, Loss, Typed
from genomics.formats.packing import ALT_FIRST, ALT_SECOND, UNPHASED

Pair = tuple[str, str]
"""REF and ALT. ALT is empty where only one allele has been seen, and both are where the letters are unknown."""

BASES = frozenset([*"ACGT", ""])
NO_FIT = -1
KEEP, SWAP, REF_AS_REF, REF_AS_ALT, ALT_AS_REF, ALT_AS_ALT, FOREIGN, UNSETTLED = range(8)
"""What to do at a marker. Where the sides share just one allele, only its homozygotes are kept."""

_ = MISSING
_BECOMES = np.array(
    [[0, 1, 2, _], [2, 1, 0, _], [0, _, _, _], [2, _, _, _], [_, _, 0, _], [_, _, 2, _], [_] * 4, [_] * 4], np.int8
)


class Fit(NamedTuple):
    direct: int
    flipped: int
    """KEEP, SWAP or NO_FIT, for the letters as they stand and as they are on the other strand."""
    partly: int
    """What can be kept if neither fits and the strands are known to be the same."""
    shows_strand: bool
    lettered: bool
    are_bases: bool
    mixes_codings: bool
    """One side has a chip's A and B, and the other has bases."""


@cache
def fit(given: Pair, known: Pair) -> Fit:
    if not (given[0] and known[0]):
        return Fit(KEEP, KEEP, KEEP, shows_strand=False, lettered=False, are_bases=False, mixes_codings=False)
    letters = {*given, *known}
    are_bases = letters <= BASES
    direct = _whole_fit(given, known)
    flipped = _whole_fit(other_strand(given), known) if are_bases else direct
    if given == known and not given[1]:  # one allele, the same on both sides, is no reason to doubt the strand
        flipped = direct
    shared = [(own, other) for own in (0, 1) for other in (0, 1) if given[own] and given[own] == known[other]]
    partly = REF_AS_REF + 2 * shared[0][0] + shared[0][1] if shared else FOREIGN
    shows_strand = "" not in letters and (direct == NO_FIT) != (flipped == NO_FIT)
    mixes = ("B" in given) != ("B" in known) and not letters.isdisjoint("CGT")
    return Fit(direct, flipped, partly, shows_strand, lettered=True, are_bases=are_bases, mixes_codings=mixes)


def _whole_fit(given: Pair, known: Pair) -> int:
    return NO_FIT if len({*given, *known} - {""}) > 2 else KEEP if given[0] == known[0] else SWAP


def other_strand(pair: Pair) -> Pair:
    return complement(pair[0]), complement(pair[1])


def completed(known: Pair, given: Pair) -> Pair:
    """The first letters seen for a marker are kept, so that later batches are joined by them."""
    if not known[0]:
        return given
    return known[0], known[1] or min({*given} - {known[0], ""}, default="")


class Recoding:
    """Applies one of the codes above at each marker."""

    def __init__(self, codes: NDArray[np.int8]) -> None:
        self._codes = codes
        self._swapped, self._lossy = np.flatnonzero(codes == SWAP), np.flatnonzero(codes > SWAP)

    @property
    def loses_calls(self) -> bool:
        return len(self._lossy) > 0

    def apply(self, typed: Typed) -> Typed:
        """Samples x markers. The arrays given are left as they are."""
        if not (len(self._swapped) or self.loses_calls):
            return typed
        changed, swapped = np.flatnonzero(self._codes), self._swapped
        calls = typed.calls.copy()
        dosages, phase = (None if plane is None else plane.copy() for plane in typed[1:])
        calls[:, changed] = _BECOMES[self._codes[changed], calls[:, changed]]
        if dosages is not None:
            own = dosages[:, swapped]
            dosages[:, swapped] = np.where(own == NO_DOSAGE, own, np.uint8(2 * DOSAGE_STEPS) - own)
            kept = calls[:, self._lossy].astype(int)
            dosages[:, self._lossy] = np.where(kept < 0, NO_DOSAGE, DOSAGE_STEPS * kept)
        if phase is not None:
            phase[:, swapped] = np.array([UNPHASED, ALT_FIRST, ALT_SECOND], np.uint8)[phase[:, swapped]]
            phase[:, self._lossy] = UNPHASED
        return Typed(calls, dosages, phase)

    def losses(self, calls: NDArray[np.int8]) -> list[tuple[int, Loss, int]]:
        """The column, cause and number of the calls that `apply` would turn into missing ones."""
        own, codes = calls[:, self._lossy], self._codes[self._lossy]
        lost = ((own >= 0) & (_BECOMES[codes, own] < 0)).sum(axis=0)
        return [
            (column, Loss.STRAND if code == UNSETTLED else Loss.THIRD_ALLELE, count)
            for column, code, count in zip(self._lossy.tolist(), codes.tolist(), lost.tolist(), strict=True)
            if count
        ]
