import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from analysis.methods.common import DataError
from analysis.methods.trials import combine_trials
from analysis.methods.trials.connectivity import connected_groups, weak_links


def series(seed, n_trials=8, n_lines=60, share=0.5, interaction=0.5):
    """Records as `combine_trials` takes them, and the lines' true effects."""
    rng = np.random.default_rng(seed)
    trial, line = np.nonzero(rng.random((n_trials, n_lines)) < share)
    effects = rng.normal(size=n_lines)
    error = rng.uniform(0.2, 1.5, n_trials)[trial] * rng.uniform(0.8, 1.2, len(line))
    blue = rng.normal(50, 10, n_trials)[trial] + effects[line] + rng.normal(0, np.sqrt(interaction + error))
    return (trial, line, blue, 1 / error), effects


def combine(records, weight=1.0):
    trial, line, blue = np.array(records).T
    return combine_trials(trial, line, blue, np.full(len(blue), weight))


def test_agrees_with_dense_reml():
    (trial, line, blue, weight), _ = series(0)
    contrasts = np.vstack([np.eye(7), -np.ones(7)])
    design = np.hstack([np.equal.outer(line, np.unique(line)), contrasts[trial]])

    def fit(interaction):
        precision = 1 / (interaction + 1 / weight)
        covariance = np.linalg.inv(design.T * precision @ design)
        effects = covariance @ design.T @ (precision * blue)
        squares = precision @ (blue - design @ effects) ** 2
        return squares - np.log(precision).sum() - np.linalg.slogdet(covariance)[1], effects, covariance

    combined = combine_trials(trial, line, blue, weight)
    best = minimize_scalar(lambda variance: fit(variance)[0], bounds=(0, 5))
    assert combined.var_interaction == pytest.approx(best.x, rel=1e-3)
    _, effects, covariance = fit(combined.var_interaction)
    assert combined.blue == pytest.approx(effects[:-7])
    assert combined.trial_effect == pytest.approx(contrasts @ effects[-7:])
    assert combined.se == pytest.approx(np.sqrt(covariance.diagonal()[:-7]))
    assert (combined.notes, combined.weak_links) == ((), ())


def test_simulated_truth_is_recovered_in_a_large_series():
    records, effects = series(1, n_trials=150, n_lines=5000, share=0.03)
    combined = combine_trials(*records)
    assert combined.var_interaction == pytest.approx(0.5, abs=0.05)
    errors = combined.blue - effects[combined.genotype]
    assert np.mean((errors - errors.mean()) ** 2 / combined.error_variance) == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize("share", [0.5, 0.06, 0.03])
def test_constants_order_and_units_change_no_difference(share):
    (trial, line, blue, weight), _ = series(2, share=share)
    weight[trial == 1] = np.nan
    order = np.random.default_rng(0).permutation(len(blue))
    shifted = 1000 * (blue + 1e4 * (trial == 3))
    first = combine_trials(trial, line, blue, weight)
    second = combine_trials(*(column[order] for column in (90 - trial, 5 * line, shifted, weight / 1e6)))
    assert np.diff(second.blue) / 1000 == pytest.approx(np.diff(first.blue), abs=1e-6)
    assert second.se / 1000 == pytest.approx(first.se)


def test_groups_that_share_no_line_get_the_same_mean():
    combined = combine([(5, 1, 100), (5, 2, 104), (7, 3, 1), (7, 4, 2), (7, 6, 6)])
    assert combined.group.tolist() == [1, 1, 0, 0, 0]
    assert combined.trial_group.tolist() == [1, 0]
    assert combined.blue - 52.5 == pytest.approx([-2, 2, -2, -1, 3])
    assert combined.trial_effect == pytest.approx([49.5, -49.5])
    assert "2 groups" in combined.notes[0]


def test_a_link_by_one_check_is_flagged():
    core = [(trial, line, trial + line**2 % (trial + 2)) for trial in (1, 2) for line in (10, 11, 12, 13)]
    combined = combine([*core, (3, 10, 5), (3, 20, 6), (3, 21, 7), (4, 20, 2), (4, 21, 4)])
    assert combined.weak_links == ((10, (3, 4)),)
    assert "by one line" in combined.notes[0]


@pytest.mark.parametrize("seed", range(10))
def test_weak_links_are_the_lines_whose_removal_splits_a_group(seed):
    trial, line = (np.unique(ids, return_inverse=True)[1] for ids in series(seed, 12, 25, 0.1)[0][:2])
    groups = connected_groups(trial, line)[0]

    def splits(removed):
        separated = np.where(line == removed, line.max() + 1 + np.arange(len(line)), line)
        return connected_groups(trial, np.unique(separated, return_inverse=True)[1])[0].max() > groups.max()

    assert [link for link, _ in weak_links(trial, line, groups)] == [one for one in np.unique(line) if splits(one)]


@pytest.mark.parametrize("weight", [4.0, np.nan])
def test_one_trial_is_returned_as_it_is(weight):
    combined = combine([(1, 8, 2.5), (1, 3, 4.0), (1, 5, np.nan)], weight)
    assert combined.genotype.tolist() == [3, 8]
    assert combined.blue == pytest.approx([4, 2.5])
    assert combined.error_variance == pytest.approx([1 / weight] * 2, nan_ok=True)
    assert combined.se**2 == pytest.approx([1 / weight] * 2, nan_ok=True)
    assert combined.var_interaction is None


@pytest.mark.parametrize("claimed", [1e12, np.inf])
def test_a_trial_that_claims_no_error_does_not_dominate(claimed):
    (trial, line, blue, weight), _ = series(3, interaction=0)
    combined = combine_trials(trial, line, blue, np.where(trial == 0, claimed, weight))
    assert combined.error_variance.min() > 0.02
    assert np.corrcoef(combined.blue, combine_trials(trial, line, blue, weight).blue)[0, 1] > 0.95


def test_a_noisy_trial_of_unknown_error_counts_for_little():
    (trial, line, blue, weight), effects = series(4, n_lines=200)
    noisy = blue + (trial == 0) * np.random.default_rng(0).normal(0, 10, len(blue))
    combined = combine_trials(trial, line, noisy, np.where(trial == 0, np.nan, weight))
    assert combined.var_interaction < 1
    tested = combined.n_trials > 1
    assert np.corrcoef(combined.blue[tested], effects[combined.genotype][tested])[0, 1] > 0.8


@pytest.mark.parametrize("weight", [1.0, np.inf, np.nan])
def test_trials_that_agree_exactly(weight):
    combined = combine([(trial, line, trial + line) for trial in range(3) for line in range(4)], weight)
    assert combined.blue == pytest.approx([1, 2, 3, 4])
    assert not combined.var_interaction


@pytest.mark.parametrize(
    ("records", "weight", "message"),
    [
        ([(1, 1, np.nan)], 1.0, "no trial results"),
        ([(1, 1, 2), (1, 1, 3)], 1.0, "more than one result"),
        ([(1, 1, 2)], 0.0, "weights positive"),
        ([(1, 1, np.inf)], 1.0, "finite"),
    ],
)
def test_refusals(records, weight, message):
    with pytest.raises(DataError, match=message):
        combine(records, weight)
