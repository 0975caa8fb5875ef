"""The checks of pedigree, on simulated plants whose true parents are known."""

from collections import defaultdict

import numpy as np
import pytest

from analysis.methods.quality.parent_search import ParentSearch
from analysis.methods.quality.pedigree import UNKNOWN, Descent, Parents, Pedigree, Verdict
from analysis.methods.quality.trios import F1Verdict, Trio
from benchmarks.planted_errors import Nursery, outcomes

A, B, C, D, HYBRID, LINE, UNTYPED = range(7)
RNG = np.random.default_rng(1)
FOUNDERS = 2 * RNG.integers(0, 2, (4, 600), dtype=np.int8)


def f1(female, male):
    return (FOUNDERS[female] + FOUNDERS[male]) // 2


def inbred(*parents):
    return np.choose(RNG.integers(0, len(parents), 600), FOUNDERS[list(parents)])


def verdict(sample, female, male, descent, markers=600):
    calls = np.vstack([FOUNDERS, f1(A, B), sample])[:, :markers]
    records = {LINE: Parents(female, male, descent), UNTYPED: Parents(A, B, Descent.CROSS)}
    return Pedigree(calls, records).check(LINE, calls[LINE]).verdict


@pytest.mark.parametrize(
    ("sample", "female", "male", "descent", "expected"),
    [
        (inbred(A, B), A, B, Descent.CROSS, Verdict.CONSISTENT),
        (f1(A, B), A, B, Descent.CROSS, Verdict.CONSISTENT),
        (inbred(A, C), A, B, Descent.CROSS, Verdict.CONTRADICTED),
        (inbred(A, B), A, B, Descent.F1, Verdict.CONTRADICTED),
        (FOUNDERS[A], A, B, Descent.CROSS, Verdict.ONE_PARENT),
        (FOUNDERS[A], A, B, Descent.F1, Verdict.ONE_PARENT),
        (FOUNDERS[A], HYBRID, A, Descent.WITHIN, Verdict.CONSISTENT),
        (inbred(A, B), HYBRID, HYBRID, Descent.WITHIN, Verdict.CONSISTENT),
        (f1(A, C), A, A, Descent.WITHIN, Verdict.CONTRADICTED),
        (inbred(C, D), A, UNKNOWN, Descent.CROSS, Verdict.NO_TEST),
        (f1(A, C), A, UNKNOWN, Descent.F1, Verdict.CONSISTENT),
        (f1(C, D), UNKNOWN, A, Descent.F1, Verdict.CONTRADICTED),
        (f1(A, C), A, UNKNOWN, Descent.OPEN, Verdict.CONSISTENT),
        (f1(C, D), A, UNKNOWN, Descent.OPEN, Verdict.CONTRADICTED),
        (inbred(A, C), A, UNKNOWN, Descent.OPEN, Verdict.NO_TEST),
        (inbred(A, B, C), UNTYPED, C, Descent.CROSS, Verdict.CONSISTENT),
        (inbred(A, B, D), UNTYPED, C, Descent.CROSS, Verdict.CONTRADICTED),
        (inbred(A, B), UNTYPED, UNKNOWN, Descent.DOUBLED_HAPLOID, Verdict.CONSISTENT),
        (inbred(A, C), HYBRID, UNKNOWN, Descent.DOUBLED_HAPLOID, Verdict.CONTRADICTED),
        (inbred(A, C), A, UNKNOWN, Descent.DOUBLED_HAPLOID, Verdict.NO_TEST),
        (f1(A, B), A, B, Descent.DOUBLED_HAPLOID, Verdict.HETEROZYGOUS),
        (f1(A, C), HYBRID, C, Descent.FEMALE_ONLY, Verdict.CONTRADICTED),
        (inbred(A, C), A, A, Descent.LOOSE, Verdict.NO_TEST),
    ],
)
def test_each_kind_of_link_has_its_own_test(sample, female, male, descent, expected):
    assert verdict(sample, female, male, descent) == expected


def test_a_small_panel_can_refute_but_not_confirm():
    assert verdict(inbred(A, B), A, B, Descent.CROSS, markers=30) == Verdict.TOO_FEW
    assert verdict(FOUNDERS[C], A, B, Descent.CROSS, markers=30) == Verdict.CONTRADICTED


@pytest.mark.parametrize(
    ("calls", "alike", "expected"),
    [
        ("1111", 20, F1Verdict.UNDECIDED),
        ("11111", 20, F1Verdict.TRUE),
        ("111110", 20, F1Verdict.UNDECIDED),
        ("00000", 20, F1Verdict.FEMALE),
        ("22222", 20, F1Verdict.MALE),
        ("0112" * 5, 20, F1Verdict.OFF_TYPE),
        ("1" * 100, 5000, F1Verdict.TRUE),
        ("02" * 25, 5000, F1Verdict.UNDECIDED),  # the parents differ by no more than their errors
    ],
)
def test_f1_verdicts(calls, alike, expected):
    line = np.array([*map(int, calls), *[0] * alike], dtype=np.int8)
    male = np.repeat(np.array([2, 0], dtype=np.int8), [len(calls), alike])
    assert Trio.of(line, 0 * male, male, 0.01).f1_verdict() == expected


def test_parents_come_before_sibs_progeny_and_copies():
    line = inbred(A, C)
    close_sib = np.where(RNG.random(600) < 0.2, FOUNDERS[A], line)
    calls = np.vstack([FOUNDERS, close_sib, line, line, (line + FOUNDERS[D]) // 2, FOUNDERS[C]])
    sib, copy, child, self_of_c = 4, 6, 7, 8
    records = {sib: (A, C), LINE: (A, B), child: (LINE, D), self_of_c: (C, C)}
    pedigree = Pedigree(calls, {one: Parents(*both, Descent.CROSS) for one, both in records.items()})
    best, *others = ParentSearch(pedigree, [(LINE, copy), (C, self_of_c)]).likeliest(LINE, line, False)
    assert (best.first, best.second, best.fits, best.known_cross, best.may_be_sib) == (A, C, True, True, False)
    assert (others[0].first, others[0].second, others[0].fits, others[0].may_be_sib) == (C, sib, True, True)
    assert {copy, child, self_of_c}.isdisjoint(one for pair in others for one in pair[:2])


@pytest.mark.parametrize("error_rate", [0.005, 0.03])
def test_planted_errors_are_found_without_false_alarms(error_rate):
    answers = defaultdict(list)
    for question, answer in outcomes(Nursery(1000, seed=11, sibs=6), error_rate):
        answers[question].append(answer)
    rates = {question: np.mean(own) for question, own in answers.items()}
    assert rates["wrong parents found"] >= 0.95 and rates["true links flagged"] <= 0.01
    assert rates["F1 verdicts right"] >= 0.95 and rates["F1 verdicts wrong"] <= 0.02
    assert rates["copies found"] == 1 and rates["true parents first"] >= 0.8
