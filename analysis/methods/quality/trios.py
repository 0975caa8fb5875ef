"""What a line's calls say about two supposed parents. Everything follows from how often each trio of calls occurs."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from analysis.methods.common import Dosages, Flags, Ints

ERROR_RATE = 0.01
SIGNIFICANCE = 0.001
FEWEST_FOR_F1 = 5
"""With fewer informative markers, foreign pollen too often passes for the male's."""
_FEWEST_TO_MISS_A_PARENT = 20
_F1_TOLERANCE = 0.1, 0.3

# Every trio of calls, with a missing call as 3.
_LINE, _FEMALE, _MALE = np.indices((4, 4, 4))
_CALLED = _LINE < 3


def _homozygous(call: Ints) -> Flags:
    return (call == 0) | (call == 2)


_FIXED = _CALLED & _homozygous(_FEMALE) & (_FEMALE == _MALE)
_FOREIGN = _FIXED & (_LINE != _FEMALE)
_CONSTRAINED = _CALLED & (_homozygous(_FEMALE) | _homozygous(_MALE))
_NOT_MENDELIAN = _FOREIGN | (_homozygous(_LINE) & ((_LINE + _FEMALE == 2) | (_LINE + _MALE == 2)))
_OPPOSITE = _CALLED & _homozygous(_FEMALE) & (_FEMALE + _MALE == 2)


class F1Verdict(StrEnum):
    TRUE = "true F1"
    FEMALE = "self of the female"
    MALE = "self of the male"
    OFF_TYPE = "off-type"
    UNDECIDED = "undecided"


class Count(NamedTuple):
    """Calls that go against a claim, among those that could, and the share that errors alone may give."""

    against: int
    tested: int
    allowance: float

    @property
    def refutes(self) -> bool:
        return self.against > 0 and bdtrc(self.against - 1, self.tested, min(self.allowance, 1)) < SIGNIFICANCE


@dataclass(frozen=True)
class Trio:
    counts: Ints
    """Markers by the call of the line, the female and the male."""
    error_rate: float

    @classmethod
    def of(cls, line: Dosages, female: Dosages, male: Dosages, error_rate: float) -> "Trio":
        codes = (line & 3) * 16 + (female & 3) * 4 + (male & 3)
        return cls(np.bincount(codes, minlength=64).reshape(4, 4, 4), error_rate)

    def _total(self, trios: Flags) -> int:
        return int(self.counts[trios].sum())

    def contradictions(self, first_generation: bool) -> Count:
        """A first generation has an allele from each parent. A later one only lacks the alleles that both lack."""
        if not first_generation:
            return Count(self._total(_FOREIGN), self._total(_FIXED), 2 * self.error_rate)
        calls_at_risk = 3 if self.counts[:, :3, :3].any() else 2
        return Count(self._total(_NOT_MENDELIAN), self._total(_CONSTRAINED), calls_at_risk * self.error_rate)

    @property
    def informative(self) -> tuple[int, int, int]:
        """Where the parents are opposite homozygotes: calls like the female's, heterozygous, and like the male's."""
        female, both, male = (self._total(_OPPOSITE & (call == _LINE)) for call in (_FEMALE, 1, _MALE))
        return female, both, male

    @property
    def lacks_a_parent(self) -> bool:
        """An inbred may by chance take most from one parent, so this allows no more of the other than errors give."""
        female, _, male = self.informative
        markers = sum(self.informative)
        return markers >= _FEWEST_TO_MISS_A_PARENT and max(female, male) >= (1 - 3 * self.error_rate) * markers

    def f1_verdict(self) -> F1Verdict:
        if self.contradictions(first_generation=False).refutes:
            return F1Verdict.OFF_TYPE
        markers = sum(self.informative)
        if markers < FEWEST_FOR_F1:
            return F1Verdict.UNDECIDED
        # A parent's wrong call can make a marker seem informative, which matters when the parents are much alike.
        noise = self.error_rate * (2 + self._total(_FIXED) / markers)
        tolerance = np.clip(1.5 * noise, *_F1_TOLERANCE)
        fitting, verdict = max(zip(self.informative, (F1Verdict.FEMALE, F1Verdict.TRUE, F1Verdict.MALE), strict=True))
        if markers - fitting <= tolerance * markers:
            return verdict
        return F1Verdict.OFF_TYPE if Count(markers - fitting, markers, noise).refutes else F1Verdict.UNDECIDED

    def mean_log_likelihood(self, first_generation: bool) -> float:
        """Per marker called in all three. A later generation is taken at whichever inbreeding fits it best."""
        counts = self.counts[:3, :3, :3]
        female, male = _FEMALE[0, :3, :3] / 2, _MALE[0, :3, :3] / 2
        crossed = np.stack([(1 - female) * (1 - male), female + male - 2 * female * male, female * male])
        inbred = np.stack([1 - (female + male) / 2, 0 * female, (female + male) / 2])
        inbreeding = np.array([0] if first_generation else [0, 0.5, 0.75, 0.9, 1]).reshape(-1, 1, 1, 1)
        error = max(self.error_rate, 1e-4)
        chance = (1 - 1.5 * error) * (inbreeding * inbred + (1 - inbreeding) * crossed) + error / 2
        return float((counts * np.log(chance)).sum(axis=(1, 2, 3)).max() / max(counts.sum(), 1))
