"""Checking recorded parents against the calls."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.methods.common import Dosages, Flags
from analysis.methods.quality.statistics import MarkerStatistics, SampleStatistics
from analysis.methods.quality.trios import ERROR_RATE, Count, F1Verdict, Trio

UNKNOWN = -1
FEWEST_TESTED = 50
"""On fewer markers a wrong parent is missed more often than not, so a clean result proves nothing."""
_FEWEST_FAMILIES, _MOST_ERRORS = 5, 0.04
_INBRED = 0.6
_MOST_HETEROZYGOUS_DOUBLED_HAPLOID = 0.05


class Descent(StrEnum):
    """How a line is recorded to come from its parents, which decides what its calls can contradict."""

    F1 = "f1"
    CROSS = "cross"
    """Any generation of a cross, to which both parents gave about half."""
    WITHIN = "within"
    """Selfing or backcrossing, where the line may be all but one parent."""
    DOUBLED_HAPLOID = "doubled haploid"
    FEMALE_ONLY = "female only"
    OPEN = "open"
    LOOSE = "loose"
    """A selection from a mixed stock, which no one sample stands for."""


class Verdict(StrEnum):
    CONTRADICTED = "contradicted"
    ONE_PARENT = "from one parent only"
    HETEROZYGOUS = "heterozygous, not a doubled haploid"
    CONSISTENT = "consistent"
    TOO_FEW = "too few informative markers"
    NO_TEST = "no test"


FAULTS = (Verdict.CONTRADICTED, Verdict.ONE_PARENT, Verdict.HETEROZYGOUS)


class Parents(NamedTuple):
    female: int
    male: int
    descent: Descent


class Check(NamedTuple):
    verdict: Verdict
    evidence: Count
    first_generation: bool
    trio: Trio


@dataclass(frozen=True)
class Pedigree:
    """Lines are numbered from 0: first those with a row of calls, then their ancestors that have none."""

    calls: Dosages
    parents: Mapping[int, Parents]
    error_rate: float = ERROR_RATE

    def is_typed(self, line: int) -> bool:
        return 0 <= line < len(self.calls)

    def likely_error_rate(self) -> float:
        """The usual rate, unless most families show more foreign alleles than it explains.

        Families count once each, so that one wrong cross cannot pass for noise, and the cap does the same for a
        pedigree that is wrong throughout.
        """
        rates = defaultdict(list)
        for line in filter(self.is_typed, self.parents):
            count = self.trio(self.calls[line], *self.contributors(line)).contradictions(first_generation=False)
            if count.tested >= FEWEST_TESTED:
                rates[self.cross(line)].append(count.against / count.tested)
        if len(rates) < _FEWEST_FAMILIES:
            return ERROR_RATE
        typical = np.median([np.median(own) for own in rates.values()])
        return float(np.clip(round(typical / 1.5, 3), ERROR_RATE, _MOST_ERRORS))  # the parents' errors add half

    def check(self, line: int, sample: Dosages) -> Check:
        """Samples are checked one by one, since the plants of one cross need not all be true."""
        descent = self.parents[line].descent
        first_generation = descent == Descent.F1 or (descent == Descent.OPEN and not self._inbred[line])
        trio = self.trio(sample, *self.contributors(line))
        count = trio.contradictions(first_generation)
        return Check(self._verdict(line, trio, count, first_generation), count, first_generation, trio)

    def _verdict(self, line: int, trio: Trio, count: Count, first_generation: bool) -> Verdict:
        descent, known = self.parents[line].descent, [bool(self.stand_ins(one)) for one in self.contributors(line)]
        if descent == Descent.F1 and trio.f1_verdict() in (F1Verdict.FEMALE, F1Verdict.MALE):
            return Verdict.ONE_PARENT
        if count.refutes:
            return Verdict.CONTRADICTED
        if descent == Descent.CROSS and trio.lacks_a_parent:
            return Verdict.ONE_PARENT
        heterozygous = Count(int(trio.counts[1].sum()), int(trio.counts[:3].sum()), _MOST_HETEROZYGOUS_DOUBLED_HAPLOID)
        if descent == Descent.DOUBLED_HAPLOID and heterozygous.refutes:
            return Verdict.HETEROZYGOUS
        if not (any(known) if first_generation else all(known)):
            return Verdict.NO_TEST
        return Verdict.CONSISTENT if count.tested >= FEWEST_TESTED else Verdict.TOO_FEW

    def trio(self, sample: Dosages, female: int, male: int) -> Trio:
        return Trio.of(sample, self._alleles(female), self._alleles(male), self.error_rate)

    def contributors(self, line: int) -> tuple[int, int]:
        """The two lines from which all of this one's alleles must come."""
        female, male, descent = self.parents.get(line, (UNKNOWN, UNKNOWN, Descent.LOOSE))
        if descent == Descent.LOOSE:
            return UNKNOWN, UNKNOWN
        if descent == Descent.FEMALE_ONLY:
            return female, female
        if descent == Descent.DOUBLED_HAPLOID and UNKNOWN in (female, male):
            donor = max(female, male)
            if not (self.is_typed(donor) and self._inbred[donor]):  # an inbred is no donor plant, but half of a cross
                return donor, donor
        return female, male

    def stand_ins(self, line: int) -> set[int]:
        """The line if it has calls, or else its nearest ancestors that have. None, if any of its ancestry is open."""
        found, seen, waiting = set(), set(), [line]
        while waiting:
            if (one := waiting.pop()) == UNKNOWN:
                return set()
            if self.is_typed(one):
                found.add(one)
            elif one not in seen:
                seen.add(one)
                waiting += self.contributors(one)
        return found

    def _alleles(self, line: int) -> Dosages:
        """As calls: homozygous where the line can pass on one allele only, and missing where that is not known."""
        if not (rows := sorted(self.stand_ins(line))):
            return np.full(self.calls.shape[1], -1, dtype=np.int8)
        if len(rows) == 1:
            return self.calls[rows[0]]
        low, high = self.calls[rows].min(axis=0), self.calls[rows].max(axis=0)
        return np.where((low == high) | (low < 0), low, 1)

    def descendants(self, lines: Iterable[int]) -> set[int]:
        found: set[int] = set()
        waiting = list(lines)
        while waiting:
            new = self._progeny.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def cross(self, line: int) -> frozenset[int]:
        """Its recorded parents in either order; empty unless both are known."""
        both = frozenset(self.parents[line][:2]) if line in self.parents else frozenset()
        return frozenset() if UNKNOWN in both else both

    def relation(self, first: int, second: int) -> str:
        """What the records say that could explain why two lines are alike."""
        if any(one in self._progeny.get(other, ()) for one, other in ((first, second), (second, first))):
            return "parent and progeny"
        return "full sibs" if self.cross(first) and self.cross(first) == self.cross(second) else ""

    @cached_property
    def _progeny(self) -> dict[int, set[int]]:
        progeny = defaultdict(set)
        for line, (female, male, _) in self.parents.items():
            progeny[female].add(line)
            progeny[male].add(line)
        return progeny

    @cached_property
    def _inbred(self) -> Flags:
        lines = SampleStatistics.empty(len(self.calls))
        lines.add(self.calls, MarkerStatistics.of(self.calls).he)
        return ~(lines.inbreeding < _INBRED)
