"""From samples to lines: the consensus of a line's samples, and the genotype of a hybrid from its parents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from genomics.formats.batch import MISSING, Calls

DISCORDANT = 0.1
"""Samples of one line that differ at more than this share of their calls are not both that line."""
INBRED = 0.2
"""An inbred parent is heterozygous at no more than this share of its calls."""
OWN, FEMALE, MALE = 0, 1, 2
"""Whose sample it is: the line's own, or one of a hybrid's parent."""

_FEWEST_DIFFERENCES = 3


def contradict(first: Calls, second: Calls) -> bool:
    """Whether two samples differ too often to be one line. On a small panel, an error or two is not enough."""
    compared = (first >= 0) & (second >= 0)
    differences = np.count_nonzero((first != second) & compared)
    return bool(differences >= _FEWEST_DIFFERENCES and differences > DISCORDANT * np.count_nonzero(compared))


def consensus(samples: Calls) -> Calls:
    """The commonest call at each marker among one line's samples. A tie is missing."""
    votes = np.stack([(samples == copies).sum(axis=0, dtype=np.int32) for copies in range(3)])
    decided = (votes == votes.max(axis=0)).sum(axis=0) == 1
    return np.where(decided, votes.argmax(axis=0), MISSING).astype(np.int8)


def hybrid_of(female: Calls, male: Calls) -> Calls:
    """An F1's calls. Where either parent is heterozygous or missing, what it passed on is not known."""
    return np.where((female | male) & 1, np.int8(MISSING), (female + male) >> 1)


@dataclass(frozen=True)
class LineCalls:
    calls: Calls
    discordant: NDArray[np.bool_]
    """The lines with a sample, of their own or of a parent, that contradicts another."""
    outbred_parent: NDArray[np.bool_]
    """The hybrids with a parent that is not inbred."""


def line_calls(calls: Calls, rows: Sequence[int], lines: Sequence[int], roles: Sequence[int]) -> LineCalls:
    """A row for each line, from entries that each name a row of `calls`, a line from 0, and the sample's role.

    `calls` is overwritten, so that no second matrix is needed where each sample serves one line.
    """
    of_line: dict[int, dict[int, tuple[int, ...]]] = defaultdict(lambda: defaultdict(tuple))
    for row, line, role in zip(rows, lines, roles, strict=True):
        of_line[line][role] += (row,)
    clashes, outbred = set(), set()
    for group in {group for by_role in of_line.values() for group in by_role.values()}:
        if len(group) > 1:
            samples = calls[list(group)]
            if any(contradict(*pair) for pair in combinations(samples, 2)):
                clashes.add(group)
            calls[group[0]] = consensus(samples)
    for group in {by_role[role] for by_role in of_line.values() for role in by_role.keys() - {OWN}}:
        if np.count_nonzero(calls[group[0]] == 1) > INBRED * np.count_nonzero(calls[group[0]] >= 0):
            outbred.add(group)

    groups = [of_line[line] for line in range(len(of_line))]
    in_place = all(OWN in own and own[OWN][0] >= line for line, own in enumerate(groups))
    merged = calls[: len(groups)] if in_place else np.empty((len(groups), calls.shape[1]), dtype=np.int8)
    for line, own in enumerate(groups):
        merged[line] = calls[own[OWN][0]] if OWN in own else hybrid_of(calls[own[FEMALE][0]], calls[own[MALE][0]])
    return LineCalls(
        merged,
        np.array([not clashes.isdisjoint(own.values()) for own in groups], dtype=bool),
        np.array([OWN not in own and not outbred.isdisjoint(own.values()) for own in groups], dtype=bool),
    )
