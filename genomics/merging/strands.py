"""Turning a batch's markers to count the alleles of known ones, across REF/ALT swaps and strand flips.

The letters show the strand of an A/G marker, but not that of an A/T or C/G one. Those follow the other markers if
these are all on one strand. If they are not, only the calls can settle them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from core.text import counted, some
from genomics.formats.batch import Markers
from genomics.merging.alleles import FOREIGN, KEEP, NO_FIT, SWAP, UNSETTLED, Fit, fit
from genomics.merging.matching import NEW

SAME, OPPOSITE = STRANDS = ("same", "opposite")

_STRAY_SHARE = 0.01
"""A batch with no more than this share of its markers on the other strand is still taken to be on one."""
_FEWEST_WITNESSES = 10
_MOST_FOREIGN, _FEWEST_FOREIGN = 0.2, 5
_FEWEST_CALLS = 20
_MARGINS = (0.15, 0.25, 0.35, 0.45)
_FEWEST_TRIALS, _MOST_TRIALS, _MOST_ERRORS = 30, 20_000, 0.005


class CannotMerge(Refusal):
    """The message is a clause about the batch."""


@dataclass(frozen=True)
class Comparison:
    """Of calls as each side has them, with an entry for each marker. Frequencies are 0.5 where nothing is called."""

    given_frequency: NDArray[np.float64]
    known_frequency: NDArray[np.float64]
    fewest_calls: NDArray[np.int64]
    agreeing: NDArray[np.int64]
    opposed: NDArray[np.int64]
    """Among the lines that are homozygous on both sides."""


Compare = Callable[[NDArray[np.int64]], Comparison]
"""Given some of the batch's columns."""


@dataclass
class Orientation:
    """An entry for each of the batch's markers."""

    codes: NDArray[np.int8]
    """See `alleles`."""
    flipped: NDArray[np.bool_]
    unverified: NDArray[np.bool_]
    """Where the marker is known, but one side names no alleles."""
    strand: str | None = SAME
    """How the batch as a whole stands to the known markers; None if its strands are mixed."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def orient(
    given: Markers,
    known: Markers,
    places: NDArray[np.int64],
    compare: Compare | None,
    strand: str | None = None,
    apart: NDArray[np.bool_] | None = None,
) -> Orientation:
    """`strand` is the user's word for how the batch stands to the known markers.

    `apart` flags the batch's markers whose known strand does not follow from that of the others.
    """
    shared = np.flatnonzero(places != NEW)
    direct, flipped, partly, shows, lettered, bases, mixes = _fits(given, known, shared, places[shared])
    codes = np.full(len(given), KEEP, dtype=np.int8)
    result = Orientation(codes, np.zeros(len(given), bool), np.zeros(len(given), bool))
    result.unverified[shared] = ~lettered

    def named(flags: NDArray[np.bool_]) -> str:
        return some(given.name[column] for column in shared[flags].tolist())

    if mixes.any():
        raise CannotMerge(
            f"one side has a chip's A/B alleles and the other has bases, at {named(mixes)}; "
            "A/B calls need the chip's manifest to become bases"
        )
    foreign = (direct == NO_FIT) & (flipped == NO_FIT)
    if foreign.sum() >= _FEWEST_FOREIGN and foreign.sum() > _MOST_FOREIGN * lettered.sum():
        raise CannotMerge(
            f"{foreign.sum():,} of the {lettered.sum():,} markers in common have other alleles than the panel's, so "
            f"they seem to be other markers of the same names: {named(foreign)}"
        )

    loose = np.zeros(len(shared), bool) if apart is None or strand else apart[shared]
    n_flipped = int((shows & ~loose & (direct == NO_FIT)).sum())
    result.strand = uniform = strand or _evident_strand(int((shows & ~loose).sum()) - n_flipped, n_flipped)
    follows = ~loose & bool(uniform)
    ambiguous = (direct != NO_FIT) & (flipped != NO_FIT) & (direct != flipped)
    flip = np.where(shows | ~follows, direct == NO_FIT, uniform == OPPOSITE)
    own = np.where(flip, flipped, direct)
    own = np.where(own == NO_FIT, np.where(follows & (uniform == SAME), partly, FOREIGN), own)
    if len(doubtful := np.flatnonzero(ambiguous & ~follows)):
        trials = np.flatnonzero(shows)[:: int(shows.sum()) // _MOST_TRIALS + 1]
        own[doubtful] = _settle(compare(shared[np.r_[doubtful, trials]]), own[trials]) if compare else UNSETTLED
        flip[doubtful] = own[doubtful] == flipped[doubtful]
        if settled := int((own[doubtful] != UNSETTLED).sum()):
            result.notes.append(f"The calls settled the strand of {counted(settled, 'A/T or C/G marker')}.")
        if (own == UNSETTLED).any():
            result.warnings.append(
                f"The markers are on mixed strands, and nothing settles the strand of {named(own == UNSETTLED)}."
            )
    if (ambiguous & follows).any() and not strand and shows.sum() < _FEWEST_WITNESSES:
        result.warnings.append(
            f"The letters of {named(ambiguous & follows)} read alike on both strands, and too few other markers show "
            "the strand. It is taken to be the panel's; if it is not, say so with --strand opposite."
        )

    codes[shared], result.flipped[shared] = own, flip & (own <= SWAP) & bases
    if swaps := int((own == SWAP).sum()):
        result.notes.append(f"REF and ALT were swapped at {counted(swaps, 'marker')} to match the panel.")
    if flips := int(result.flipped.sum()):
        result.notes.append(f"The strand was flipped at {counted(flips, 'marker')} to match the panel.")
    return result


def _fits(given: Markers, known: Markers, columns: NDArray[np.int64], places: NDArray[np.int64]) -> list[NDArray]:
    """Each field of `Fit`, as an array."""
    kinds: dict[Fit, int] = {}
    fits = map(fit, map(given.alleles, columns.tolist()), map(known.alleles, places.tolist()))
    kind = np.fromiter((kinds.setdefault(own, len(kinds)) for own in fits), np.int32, len(columns))
    table = np.array(list(kinds), dtype=np.int8).reshape(-1, len(Fit._fields))
    return [*table[kind, :3].T, *table[kind, 3:].T.astype(bool)]


def _evident_strand(same: int, flipped: int) -> str | None:
    if flipped <= _STRAY_SHARE * (same + flipped):
        return SAME
    return OPPOSITE if flipped >= _FEWEST_WITNESSES and same <= _STRAY_SHARE * (same + flipped) else None


def _settle(seen: Comparison, answers: NDArray[np.int8]) -> NDArray[np.int64]:
    """KEEP, SWAP or UNSETTLED for each marker but the last ones, whose `answers` the letters give.

    Those try each rule first: a batch may be one family whose frequencies are unlike the panel's, and a line that is
    on both sides may be mislabelled.
    """
    n_doubtful = len(seen.agreeing) - len(answers)
    votes = seen.agreeing + seen.opposed
    rules = [
        (np.maximum(seen.agreeing, seen.opposed) >= np.maximum(0.9 * votes, 1), seen.opposed > seen.agreeing),
        *(
            (_is_clear(seen, margin), (seen.given_frequency - 0.5) * (seen.known_frequency - 0.5) < 0)
            for margin in _MARGINS
        ),
    ]
    codes = np.full(n_doubtful, UNSETTLED)
    for decides, swaps in rules:
        tried = decides[n_doubtful:]
        errors = np.count_nonzero(tried & (swaps[n_doubtful:] != (answers == SWAP)))
        if tried.sum() >= _FEWEST_TRIALS and errors <= _MOST_ERRORS * tried.sum():
            codes = np.where(
                (codes == UNSETTLED) & decides[:n_doubtful], np.where(swaps[:n_doubtful], SWAP, KEEP), codes
            )
    return codes


def _is_clear(seen: Comparison, margin: float) -> NDArray[np.bool_]:
    nearest = np.minimum(np.abs(seen.given_frequency - 0.5), np.abs(seen.known_frequency - 0.5))
    return (seen.fewest_calls >= _FEWEST_CALLS) & (nearest > margin)
