"""Which samples and markers pass a filter. Every limit is a fraction and is inclusive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.methods.common import Dosages, Flags
from analysis.methods.quality.statistics import MarkerStatistics, SampleStatistics

PASSED = 255
"""In place of the number of the first rule that was failed."""


class Rule(NamedTuple):
    option: str
    statistic: str
    label: str

    @property
    def is_minimum(self) -> bool:
        return self.option.startswith("min")


SAMPLE_RULES = (
    Rule("min_sample_call_rate", "call_rate", "call rate"),
    Rule("max_sample_heterozygosity", "heterozygosity", "heterozygosity"),
)
MARKER_RULES = (
    Rule("min_call_rate", "call_rate", "call rate"),
    Rule("min_maf", "maf", "MAF"),
    Rule("max_marker_heterozygosity", "ho", "heterozygosity"),
    Rule("min_gene_diversity", "he", "gene diversity"),
    Rule("min_pic", "pic", "PIC"),
)
FEW_CALLS, HETEROZYGOUS = range(len(SAMPLE_RULES))
CONSTANT, PRUNED = len(MARKER_RULES), len(MARKER_RULES) + 1
"""The two ways in which pruning removes a marker that passed the rules."""


@dataclass(frozen=True)
class Limits:
    by_option: dict[str, float]

    def applied(self, rules: Sequence[Rule]) -> Iterator[tuple[int, Rule, float]]:
        """The rules that have a limit, each with its number."""
        for number, rule in enumerate(rules):
            if rule.option in self.by_option:
                yield number, rule, self.by_option[rule.option]

    def judge_samples(self, samples: SampleStatistics) -> NDArray[np.uint8]:
        """The first rule that each sample fails."""
        return self._first_failed(SAMPLE_RULES, samples)

    def judge_markers(self, calls: Dosages, groups: Sequence[Flags] = ()) -> NDArray[np.uint8]:
        """The first rule that each marker fails, over all the lines or within any of the groups."""
        parts = (self._first_failed(MARKER_RULES, MarkerStatistics.of(calls, lines)) for lines in (None, *groups))
        return reduce(np.minimum, parts)

    def _first_failed(self, rules: Sequence[Rule], judged: MarkerStatistics | SampleStatistics) -> NDArray[np.uint8]:
        failed = np.full(len(judged.n_called), PASSED, dtype=np.uint8)
        for number, rule, limit in self.applied(rules):
            values = np.nan_to_num(getattr(judged, rule.statistic))  # without a call, nothing has been seen
            failed[(values < limit if rule.is_minimum else values > limit) & (failed == PASSED)] = number
        return failed
