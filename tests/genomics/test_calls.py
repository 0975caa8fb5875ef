"""The call store, and several samples of one line."""

from itertools import permutations

import numpy as np
import pytest
from django.db import DatabaseError, transaction

from genomics.calls import read_calls, read_line_calls
from genomics.consensus import consensus, contradict
from genomics.models import CallBlock, CallSet, Sample
from tests.genomics.files import inbreds, table


def sample_ids():
    return list(Sample.objects.order_by("pk").values_list("pk", flat=True))


def of_one_line(calls):
    return table(calls).replace("L1", "L0").replace("L2", "L0")


def test_stored_calls_cannot_be_updated(load):
    load("line,m1\nA,2\n")
    with pytest.raises(DatabaseError, match="Cannot update"), transaction.atomic():
        CallBlock.objects.update(data=b"\0")


def test_calls_come_back_in_the_order_asked_for(load):
    calls = inbreds(300, 9)
    load(table(calls))
    call_set = CallSet.objects.get().pk
    assert np.array_equal(read_calls(call_set, sample_ids()[::-1], 5), calls[::-1, :5])
    with pytest.raises(LookupError):
        read_calls(call_set, [0], 5)


def test_the_consensus_is_the_commonest_call_and_a_tie_is_missing():
    samples = np.array([[0, 0, -1, -1, 0], [0, 2, 1, -1, 1], [2, -1, -1, -1, 2]], dtype=np.int8)
    assert consensus(samples).tolist() == [0, -1, 1, -1, -1]


@pytest.mark.parametrize(
    ("n_markers", "differences", "expected"), [(100, 10, False), (100, 11, True), (8, 2, False), (8, 3, True)]
)
def test_when_two_samples_contradict_each_other(n_markers, differences, expected):
    other = np.zeros(n_markers, dtype=np.int8)
    other[:differences] = 2
    assert contradict(np.zeros_like(other), other) is expected


def test_a_line_typed_twice_keeps_both_samples(load, exported):
    load("line,m1,m2,m3\nA,0,2,NA\nB,2,2,2\nB,2,2,2\n")
    assert "further sample" in load("line,m1,m2,m3\nA,0,NA,2\n").err
    assert exported() == {"A": "02.", "A#sample2": "0.2", "B": "222", "B#sample2": "222"}
    first, b, b_again, second = sample_ids()
    lines = read_line_calls(CallSet.objects.get().pk, [first, second, b, b_again], np.array([0, 0, 1, 1]), 3)
    assert lines.calls.tolist() == [[0, 2, 2], [2, 2, 2]]
    assert not lines.discordant.any()


def test_any_two_of_three_samples_can_make_a_line_discordant(load):
    calls = np.zeros((3, 100), dtype=np.int8)
    calls[1, :8] = calls[2, 8:16] = 2  # each is within 10% of the first, but not of the other
    assert "exclude the wrong" in load(of_one_line(calls)).err
    for order in permutations(sample_ids()):
        lines = read_line_calls(CallSet.objects.get().pk, order, np.zeros(3, dtype=np.int64), 100)
        assert lines.discordant.tolist() == [True]
        assert not lines.calls.any()


def test_an_excluded_sample_is_neither_exported_nor_brought_back(load, exported):
    load("line,m1,m2\nA,0,2\nB,2,0\n")
    Sample.objects.filter(name="A").update(excluded=True)
    load("line,m1,m2\nA,0,2\nC,2,2\n")
    assert exported() == {"B": "20", "C": "22"}
