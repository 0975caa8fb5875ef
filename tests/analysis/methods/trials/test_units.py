import numpy as np
import pytest

from analysis.methods.trials import suspect_units
from tests.analysis.methods.trials.cases import codes, table


def flags(change, n_trials=8, scatter=0.25, seed=0, **options):
    """What is flagged after `change` is applied to the last trial, in a series whose log levels have SD `scatter`."""
    rng = np.random.default_rng(seed)
    level = 3.0
    levels = level * np.exp(rng.normal(0, scatter, n_trials))
    levels[-1] = level
    variation = 0.1 * np.exp(rng.normal(0, 0.2, (n_trials, 1)))
    values = levels[:, None] * (1 + variation * rng.normal(size=(n_trials, 40)))
    values[-1] = change(values[-1])
    trial, line = np.indices(values.shape).reshape(2, -1)
    return [(found.trial, found.factor) for found in suspect_units(trial, line, values.ravel(), **options)]


@pytest.mark.parametrize("n_trials", [3, 8, 40])
@pytest.mark.parametrize("factor", [1000, 0.001, 100, 0.01, 10, 14.9, 1 / 14.9])
def test_a_wrong_unit_is_flagged(factor, n_trials):
    [(trial, found)] = flags(lambda values: values * factor, n_trials)
    assert trial == n_trials - 1
    assert abs(np.log(found / factor)) < np.log(1.6)


@pytest.mark.parametrize(("n_trials", "least_share"), [(3, 0.7), (12, 0.9)])
def test_a_tenth_is_usually_flagged_though_a_failed_crop_comes_close(n_trials, least_share):
    found = [flags(lambda values: values / 10, n_trials, seed=seed) for seed in range(100)]
    assert np.mean([[trial for trial, _ in one] == [n_trials - 1] for one in found]) >= least_share


def test_two_trials_show_only_a_gross_factor():
    assert flags(lambda values: values * 1000, n_trials=2) == [(1, 1000)]
    assert flags(lambda values: values * 10, n_trials=2) == []


@pytest.mark.parametrize("n_trials", [3, 12])
def test_inches_are_flagged_only_where_levels_are_tight(n_trials):
    assert flags(lambda values: values / 2.54, n_trials, scatter=0.05) == [(n_trials - 1, 1 / 2.54)]
    assert flags(lambda values: values / 2.54, 12, scatter=0.3) == []
    assert flags(lambda values: values / 2.54, n_trials, scatter=0.05, may_be_length=False) == []


@pytest.mark.parametrize("n_trials", [2, 3, 5, 30])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda values: values, id="nothing"),
        pytest.param(lambda values: values / 5, id="drought"),
        pytest.param(lambda values: 0.3 + (values - 3) / 3, id="failed crop"),
        pytest.param(lambda values: np.maximum(values - 3.2, 0) / 10, id="little disease"),
        pytest.param(lambda values: values + 27, id="constant to ten times"),
        pytest.param(lambda values: values + 3000, id="constant to a thousand times"),
        pytest.param(lambda values: values - values.mean(), id="centred"),
        pytest.param(lambda values: 0 * values, id="all zero"),
    ],
)
def test_natural_differences_are_not_flagged(change, n_trials):
    assert [flags(change, n_trials, seed=seed) for seed in range(10)] == [[]] * 10


def test_standardised_traits_are_not_flagged():
    trial, line = np.indices((10, 30)).reshape(2, -1)
    for seed in range(20):
        assert suspect_units(trial, line, np.random.default_rng(seed).normal(size=300)) == []


@pytest.mark.parametrize("n_checks", [0, 2])
def test_a_trial_of_dwarf_lines_is_not_taken_for_inches(n_checks):
    trial, line = np.indices((8, 40)).reshape(2, -1)
    dwarf = (trial == 0) & (line >= n_checks)
    height = np.random.default_rng(0).normal(100, 8, len(line)) / np.where(dwarf, 2.54, 1)
    assert suspect_units(trial, line + 100 * dwarf, height) == []


def test_no_records():
    assert suspect_units(np.zeros(0, int), np.zeros(0, int), np.zeros(0)) == []


@pytest.mark.parametrize(
    ("case", "name", "column"), [("met_wheat_means", "data.csv", "yield"), ("met_swedish_wheat", "stage1.csv", "blue")]
)
def test_real_series_are_clean_until_a_unit_is_changed(case, name, column):
    frame = table(case, name)
    trial, line, blue = codes(frame, "env"), codes(frame, "gen"), frame[column].to_numpy()
    assert suspect_units(trial, line, blue) == []
    [suspicion] = suspect_units(trial, line, np.where(trial == 2, 1000 * blue, blue))
    assert (suspicion.trial, suspicion.factor) == (2, 1000)
    assert "times larger" in suspicion.reason
