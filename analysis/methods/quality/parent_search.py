"""The likeliest true parents of a line whose recorded ones are contradicted.

Sibs, progeny and copies of a line resemble it as much as its parents do, or more. So the recorded ones are left out,
and a candidate whose own parents would explain the line is taken for a sib, and comes after those that are not.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from analysis.methods.common import Dosages, Floats, Ints
from analysis.methods.quality.identity import Differences
from analysis.methods.quality.kernels import planes_of
from analysis.methods.quality.pedigree import FEWEST_TESTED, Pedigree
from analysis.methods.quality.statistics import share
from analysis.methods.quality.trios import Count

_NEAREST, _PARTNERS, _SHOWN = 8, 4, 3
_INDEPENDENT_MARKERS = 100
"""Linked markers repeat each other, so no panel counts for more than this many against the records."""
_LOG_ODDS_OF_RECORD = 2.0
"""In favour of a cross that was made, of each of the line's recorded parents, and of each parent of any line."""


class Candidate(NamedTuple):
    first: int
    second: int
    evidence: Count
    distances: tuple[float, float]
    known_cross: bool
    may_be_sib: bool
    score: float

    @property
    def fits(self) -> bool:
        return not self.evidence.refutes


class ParentSearch:
    def __init__(self, pedigree: Pedigree, near_identical: Iterable[tuple[int, int]]) -> None:
        self.pedigree, self.planes = pedigree, planes_of(pedigree.calls)
        self.crosses = [pedigree.cross(line) for line in range(len(pedigree.calls))]
        self.known_crosses = {pedigree.cross(line) for line in pedigree.parents}
        self.proven = {parent for record in pedigree.parents.values() for parent in record[:2]}
        self.copies: dict[int, set[int]] = defaultdict(set)
        for one, other in near_identical:
            self.copies[one].add(other)
            self.copies[other].add(one)
        # A self of an inbred fits wherever the inbred does, and would only crowd it out.
        selfs = (copies & pedigree.descendants([line]) for line, copies in self.copies.items())
        self.redundant = set().union(*selfs) - self.proven

    def likeliest(self, line: int, sample: Dosages, first_generation: bool) -> list[Candidate]:
        """The best few pairs, best first."""
        pedigree, recorded = self.pedigree, set(self.pedigree.parents[line][:2])
        distance = Differences.between(planes_of(sample[None]), self.planes).distance[0]

        @cache
        def explains(female: int, male: int) -> bool:
            count = pedigree.trio(sample, female, male).contradictions(first_generation)
            known = pedigree.stand_ins(female) and pedigree.stand_ins(male)
            return bool(known) and count.tested >= FEWEST_TESTED and not count.refutes

        candidates = []
        for pair in self._pairs(line, sample, first_generation, self._eligible(line, distance)):
            trio = pedigree.trio(sample, *pair)
            count, known_cross = trio.contradictions(first_generation), frozenset(pair) in self.known_crosses
            if count.tested >= FEWEST_TESTED:
                score = trio.mean_log_likelihood(first_generation) * min(trio.counts.sum(), _INDEPENDENT_MARKERS)
                records = known_cross + sum((one in recorded) + (one in self.proven) for one in pair)
                score += _LOG_ODDS_OF_RECORD * records
                may_be_sib = any(explains(*pedigree.contributors(parent)) for parent in pair)
                distances = float(distance[pair[0]]), float(distance[pair[1]])
                candidates.append(Candidate(*pair, count, distances, known_cross, may_be_sib, score))
        return sorted(candidates, key=lambda one: (not one.fits, one.may_be_sib, -one.score))[:_SHOWN]

    def _eligible(self, line: int, distance: Floats) -> Ints:
        """The lines that could be a parent, nearest first."""
        same = {line, *self.copies[line]}
        barred, cross = same | self.pedigree.descendants(same) | self.redundant, self.crosses[line]
        nearest = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()].tolist()
        eligible = [other for other in nearest if other not in barred and not (cross and self.crosses[other] == cross)]
        return np.array(eligible, dtype=np.int64)

    def _pairs(self, line: int, sample: Dosages, first_generation: bool, eligible: Ints) -> list[tuple[int, int]]:
        """The nearest lines, their parents and the recorded parents, each with the lines that best supply the rest."""
        pedigree, nearest = self.pedigree, eligible[:_NEAREST].tolist()
        parents = [parent for one in (line, *nearest) for parent in pedigree.contributors(one)]
        relatives = {*nearest, *(one for parent in parents for one in pedigree.stand_ins(parent))}
        anchors = sorted(relatives.intersection(eligible.tolist()))
        if not anchors:
            return []
        wanted = [_wanted(sample, pedigree.calls[anchor], first_generation) for anchor in anchors]
        found = Differences.between(planes_of(np.stack(wanted)), self.planes)
        # A heterozygous line lacks little, so those that have what is wanted twice over get places of their own.
        misfits = share(found.opposite, found.shared), found.distance
        best = [np.argsort(misfit[:, eligible], axis=1, kind="stable")[:, :_PARTNERS] for misfit in misfits]
        partners = eligible[np.hstack(best)].tolist()
        pairs = {frozenset((anchor, one)) for anchor, own in zip(anchors, partners, strict=True) for one in own}
        pairs |= {frozenset((one, other)) for one in anchors for other in anchors} & self.known_crosses
        return sorted((min(pair), max(pair)) for pair in pairs | {frozenset([anchor]) for anchor in anchors})


def _wanted(sample: Dosages, parent: Dosages, first_generation: bool) -> Dosages:
    """The allele that the other parent must have given, as its homozygote; missing where either allele would do."""
    lacks = (sample >= 0) & (sample != parent) & ((parent == 0) | (parent == 2))
    wanted = np.where(lacks, 2 - parent, -1)
    return np.where((sample == 0) | (sample == 2), sample, wanted) if first_generation else wanted
