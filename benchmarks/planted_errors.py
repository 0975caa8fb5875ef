"""How often the checks of identity and pedigree find planted errors, and how often they cry wolf. All is simulated.

python -m benchmarks.planted_errors
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from analysis.methods.quality.identity import NearIdentical, usual_difference
from analysis.methods.quality.parent_search import ParentSearch
from analysis.methods.quality.pedigree import FAULTS, UNKNOWN, Descent, Parents, Pedigree
from analysis.methods.quality.trios import F1Verdict
from winnow.simulation.genome import cross, make_founders, make_gamete, make_map

FOUNDERS, FAMILIES, MISSING_CALLS = 12, 6, 0.03


class Nursery:
    """Two cycles of crossing, the second among inbreds of the first, so that wrong parents are often relatives."""

    def __init__(self, markers: int, seed: int, sibs: int = 20) -> None:
        self.rng = np.random.default_rng(seed)
        self.map = make_map(markers, self.rng)
        self.plants = list(make_founders(FOUNDERS, self.map, self.rng))
        self.records: dict[int, Parents] = {}
        self.true_parents: dict[int, set[int]] = {}
        """Of the lines whose record is wrong."""
        self.f1_truth: dict[int, F1Verdict] = {}
        pool = list(range(FOUNDERS))
        for _ in range(2):
            pairs = self.rng.choice(pool, (FAMILIES, 2), replace=False).tolist()
            families = [self._family(female, male, pool, sibs) for female, male in pairs]
            pool = [line for family in families for line in family[:3]]
        self.copies = {(line, self._add(self.plants[line], None)) for line in pool[::3]}

    def _add(self, plant: np.ndarray, record: Parents | None) -> int:
        self.plants.append(plant)
        if record:
            self.records[len(self.plants) - 1] = record
        return len(self.plants) - 1

    def _bred(self, female: np.ndarray, male: np.ndarray, selfings: int = 0) -> np.ndarray:
        plant = cross(female, male, self.map, self.rng)
        return self._bred(plant, plant, selfings - 1) if selfings else plant

    def _family(self, female: int, male: int, pool: list[int], sibs: int) -> list[int]:
        mother, father, record = self.plants[female], self.plants[male], Parents(female, male, Descent.CROSS)
        inbreds = [self._add(self._bred(mother, father, 5), record) for _ in range(sibs)]
        others = [line for line in pool if line not in (female, male)]
        stray, stranger = self.rng.choice(others, 2, replace=False).tolist()
        for (one, other), selfings in product(((female, stray), (stray, stranger)), (1, 5)):
            plant = self._bred(self.plants[one], self.plants[other], selfings)
            self.true_parents[self._add(plant, record)] = {one, other}

        hybrid, f1 = self._bred(mother, father), record._replace(descent=Descent.F1)
        for truth, plant in (
            (F1Verdict.FEMALE, self._bred(mother, mother)),
            (F1Verdict.MALE, self._bred(father, father)),
            (F1Verdict.OFF_TYPE, self._bred(mother, self.plants[stranger])),
            (F1Verdict.TRUE, self._bred(mother, father)),
            (F1Verdict.TRUE, hybrid),
        ):
            self.f1_truth[line := self._add(plant, f1)] = truth
            if truth == F1Verdict.OFF_TYPE:
                self.true_parents[line] = {female, stranger}
        self._add(self._bred(mother, father, 1), record)
        self._add(self._bred(hybrid, hybrid), Parents(line, line, Descent.WITHIN))
        self._add(self._bred(hybrid, mother), Parents(line, female, Descent.WITHIN))
        self._add(self._bred(hybrid, self.plants[stray]), Parents(line, UNKNOWN, Descent.OPEN))
        doubled = np.stack([make_gamete(hybrid, self.map, self.rng)] * 2)
        self._add(doubled, Parents(line, UNKNOWN, Descent.DOUBLED_HAPLOID))
        return inbreds

    def calls(self, error_rate: float) -> np.ndarray:
        calls = np.array(self.plants).sum(axis=1)
        wrong = self.rng.random(calls.shape) < error_rate
        calls = (calls + wrong * self.rng.integers(1, 3, calls.shape)) % 3
        return np.where(self.rng.random(calls.shape) < MISSING_CALLS, -1, calls).astype(np.int8)


def outcomes(nursery: Nursery, error_rate: float) -> Iterator[tuple[str, bool]]:
    """Each question that the checks answer, without being told the error rate."""
    calls = nursery.calls(error_rate)
    pedigree = Pedigree(calls, nursery.records, Pedigree(calls, nursery.records).likely_error_rate())
    alike = NearIdentical.among(calls, np.arange(len(calls)), usual_difference(pedigree.error_rate, calls.shape[1]))
    pairs = set(zip(alike.first.tolist(), alike.second.tolist(), strict=True))
    search = ParentSearch(pedigree, pairs)
    yield from (("copies found", pair in pairs) for pair in nursery.copies)
    truth = np.array(nursery.plants).sum(axis=1)
    yield from (("near-identical pairs that differ by over 10%", (truth[a] != truth[b]).mean() > 0.1) for a, b in pairs)
    for line in nursery.records:
        check, f1 = pedigree.check(line, calls[line]), nursery.f1_truth.get(line, F1Verdict.TRUE)
        if line in nursery.f1_truth:
            yield "F1 verdicts right", check.trio.f1_verdict() == f1
            yield "F1 verdicts wrong", check.trio.f1_verdict() not in (f1, F1Verdict.UNDECIDED)
        if line in nursery.true_parents:
            yield "wrong parents found", check.verdict in FAULTS
            if check.verdict in FAULTS:
                candidates = search.likeliest(line, calls[line], check.first_generation)
                found = [{one.first, one.second} for one in candidates if one.fits]
                yield "true parents first", nursery.true_parents[line] in found[:1]
                yield "true parents among three", nursery.true_parents[line] in found
        elif f1 == F1Verdict.TRUE:
            yield "true links flagged", check.verdict in FAULTS


def main() -> None:
    for markers, error_rate in product((24, 100, 400, 5000), (0.01, 0.03)):
        tallies: dict[str, Counter[bool]] = defaultdict(Counter)
        for seed in range(5):
            for question, answer in outcomes(Nursery(markers, seed), error_rate):
                tallies[question][bool(answer)] += 1
        print(f"{markers:,} markers, {error_rate:.1%} wrong calls")
        for question, tally in sorted(tallies.items()):
            print(f"  {question}: {tally[True] / tally.total():.1%} of {tally.total():,}")


if __name__ == "__main__":
    main()
