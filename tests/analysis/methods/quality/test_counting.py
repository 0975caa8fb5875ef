"""Statistics, r2, pruning and distances, against plain arithmetic on simulated calls."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.methods.quality import linkage
from analysis.methods.quality.identity import Differences, NearIdentical
from analysis.methods.quality.kernels import planes_of
from analysis.methods.quality.limits import PASSED, Limits
from analysis.methods.quality.linkage import Windows, decay, pairs_before, prune, r2_of_pairs
from analysis.methods.quality.statistics import MarkerStatistics, SampleStatistics, evenly

quick = settings(max_examples=25, derandomize=True, deadline=None)
seeds, sizes = st.integers(0, 10**6), st.sampled_from([1, 2, 7, 64, 65, 130])


def linked(seed, lines, markers):
    """Calls in which most lines repeat the marker before, and a tenth are missing."""
    rng = np.random.default_rng(seed)
    calls = rng.integers(0, 3, (lines, markers), dtype=np.int8)
    for marker in range(1, markers):
        repeats = rng.random(lines) < rng.choice([0.3, 0.9, 1])
        calls[repeats, marker] = calls[repeats, marker - 1]
    calls[rng.random(calls.shape) < 0.1] = -1
    return calls


def frame(calls):
    return pd.DataFrame(np.where(calls < 0, np.nan, calls))


def test_statistics_of_a_worked_example():
    calls = np.array([[0, -1], [0, -1], [1, -1], [2, -1], [-1, -1]], dtype=np.int8)
    markers, samples = MarkerStatistics.of(calls), SampleStatistics.empty(5)
    samples.add(calls, markers.he)
    he = 1 - (3 / 8) ** 2 - (5 / 8) ** 2
    expected = {"maf": 3 / 8, "ho": 1 / 4, "he": he, "he_unbiased": he * 8 / 7, "pic": he - 2 * (15 / 64) ** 2}
    for name, value in expected.items():
        np.testing.assert_allclose(getattr(markers, name), [value, np.nan])
    assert markers.call_rate.tolist() == [0.8, 0]
    np.testing.assert_allclose(samples.inbreeding, [1, 1, 1 - 1 / he, 1, np.nan])


@quick
@given(seeds, sizes)
def test_r2_is_the_squared_correlation_over_lines_called_at_both(seed, lines):
    calls = linked(seed, lines, 12)
    first, second = pairs_before(np.full(12, 12))
    assert (first.tolist(), second.tolist()) == tuple(places.tolist() for places in np.triu_indices(12, 1))
    expected = frame(calls).corr().to_numpy()[first, second] ** 2
    np.testing.assert_allclose(r2_of_pairs(calls, first, second), expected, atol=1e-12)


@quick
@given(seeds, st.booleans(), st.sampled_from([0.2, 0.6, 0.99]))
def test_pruning_leaves_no_linked_pair_in_a_window_however_it_is_read(seed, by_length, limit):
    rng, calls = np.random.default_rng(seed), linked(seed, 40, 60)
    chromosome, position = np.repeat([0, 1, 2], [30, 1, 29]), np.sort(rng.integers(0, 30, 60)) * 1000
    windows = Windows.of_length(chromosome, position, 4) if by_length else Windows.of_count(chromosome, 8, 1)
    kept = prune(lambda part: calls[:, part], 40, windows, limit)
    apart = np.abs(np.subtract.outer(*[position / 4000 if by_length else np.arange(60) / 7] * 2))
    clash = (frame(calls).corr().to_numpy() ** 2 > limit + 1e-12) & (apart <= 1 + 1e-9)
    clash &= np.equal.outer(chromosome, chromosome) & ~np.eye(60, dtype=bool)
    assert not clash[kept][:, kept].any()
    assert clash[~kept].any(axis=1).all()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linkage, "PRUNING_CELLS", 40 * 7)
        assert prune(lambda part: calls[:, part], 40, windows, limit).tolist() == kept.tolist()


def test_decay_never_pairs_two_chromosomes():
    calls = np.repeat(np.random.default_rng(1).integers(0, 3, (50, 2), dtype=np.int8), 40, axis=1)
    found = decay(calls, np.repeat([0, 1], 40), np.arange(80) * 1000)
    assert found["distance"][0] == 1000 and found["pairs"][0] == 78
    np.testing.assert_allclose(found["r2"], 1)


@quick
@given(seeds, sizes)
def test_distance_is_half_the_mean_difference(seed, markers):
    calls = linked(seed, 6, markers)
    rows = frame(calls)
    expected = [(rows - row).abs().mean(axis=1) / 2 for _, row in rows.iterrows()]
    np.testing.assert_allclose(Differences.between(planes_of(calls), planes_of(calls)).distance, expected)


def test_near_identical_samples_need_other_lines_enough_calls_and_common_markers():
    rng = np.random.default_rng(1)
    calls = np.hstack([2 * rng.integers(0, 2, (70, 100)), np.zeros((70, 3000))]).astype(np.int8)
    calls[[1, 40, 69]] = calls[0]
    calls[40, :2], calls[69, 20:] = 1, -1
    found = NearIdentical.among(calls, np.array([0, 0, *range(2, 70)]), 0.05)
    assert list(zip(found.first, found.second, found.different, strict=True)) == [(0, 40, 2), (1, 40, 2)]
    assert found.unjudged == 69


def test_limits_are_inclusive_for_either_allele_and_hold_within_groups():
    calls = np.zeros((20, 4), dtype=np.int8)
    calls[0, 0], calls[1:, 1], calls[0, 2], calls[::2, 3] = 2, 2, 1, 2
    limits, halves = Limits({"min_maf": 0.05}), [np.arange(20) < 10, np.arange(20) >= 10]
    assert (limits.judge_markers(calls) == PASSED).tolist() == [True, True, False, True]
    assert (limits.judge_markers(calls, halves) == PASSED).tolist() == [False, False, False, True]


@quick
@given(st.integers(0, 300), st.sampled_from([1, 5]))
def test_an_even_choice_repeats_nothing(count, run):
    chosen = evenly(np.arange(count), 100, run)
    assert len(chosen) == min(count, 100) and (np.diff(chosen) > 0).all()
