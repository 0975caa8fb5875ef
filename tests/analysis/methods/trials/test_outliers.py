from dataclasses import replace

import numpy as np
import pytest

from analysis.methods.trials import fit_trial
from analysis.methods.trials.mixed_model import MixedModel, Solution
from analysis.methods.trials.outliers import find_outliers
from analysis.methods.trials.residuals import Independent, Spatial
from tests.analysis.methods.trials.simulated import plain_trial, simulate, take


def spoilt(data, errors):
    value = data.value.copy()
    value[list(errors)] += list(errors.values())
    return replace(data, value=value)


def blocks(seed, lines=12, reps=3):
    rng, line = np.random.default_rng(seed), np.tile(np.arange(lines), reps)
    value = rng.normal(size=lines)[line] + rng.normal(size=len(line))
    return plain_trial(value, line, [str(rep) for rep in np.repeat(np.arange(reps), lines)])


@pytest.mark.parametrize("spatial", [True, False])
def test_a_score_is_the_t_value_of_a_dummy_for_its_plot(spatial):
    data = take(simulate(1, rows=6, columns=6, reps=3)[0], np.arange(1, 36))
    line, size = data.genotype, len(data.value)
    row = np.where(np.arange(size) == 4, np.nan, data.row)
    fixed = np.eye(3)[np.unique(data.rep, return_inverse=True)[1]]
    parameters = {"genotype": 1, "spatial": 2, "nugget": 0.5, "rho_row": 0.7, "rho_col": 0.3, "residual": 2}
    structure = Spatial(line, row, data.column, nugget=True) if spatial else Independent(line)
    fits = [
        Solution(MixedModel(data.value, structure, effects, {}, lines_random), parameters, rescale=True)
        for effects, lines_random in ((fixed[:, 1:], False), (fixed, True))
    ]
    field = np.nan_to_num(0.7 ** abs(row[:, None] - row) * 0.3 ** abs(data.column[:, None] - data.column))
    np.fill_diagonal(field, 1)
    whiten = np.linalg.inv(np.linalg.cholesky(2 * field + 0.5 * np.eye(size))) if spatial else np.eye(size)
    expected = []
    for plot in range(size):
        design = whiten @ np.column_stack([np.eye(size)[plot], np.eye(12)[line], fixed[:, 1:]])
        effects, (squares,), *_ = np.linalg.lstsq(design, whiten @ data.value)
        expected.append(effects[0] / np.sqrt(squares / (size - 15) * np.linalg.inv(design.T @ design)[0, 0]))
    assert find_outliers(line, *fits)[0] == pytest.approx(expected)


def test_clean_trials_seldom_have_a_suspect():
    assert sum(bool(fit_trial(blocks(seed)).suspects) for seed in range(80)) <= 8


def test_errors_that_hide_each_other_are_found_without_blaming_their_partners():
    data = simulate(3)[0]
    data = spoilt(data, {0: np.nan, 5: 9, 40: -9, 78: 9})
    suspects = {suspect.plot: suspect for suspect in fit_trial(data).suspects}
    assert set(suspects) == {5, 40, 78}
    assert suspects[40].excess == pytest.approx(-9, abs=3)


def test_a_line_that_is_exceptional_in_all_its_plots_is_no_suspect():
    assert not fit_trial(spoilt(blocks(1), dict.fromkeys([0, 12, 24], 40))).suspects


def test_a_lines_only_plot_is_judged_against_the_other_lines():
    data = spoilt(take(blocks(2, lines=30), np.r_[0:30, 30:40, 60:70]), {25: 30})
    assert [(suspect.plot, suspect.alone) for suspect in fit_trial(data).suspects] == [(25, True)]


def test_the_one_plot_that_differs_among_equal_scores_is_the_only_suspect():
    data = replace(blocks(1), value=np.where(np.arange(36) == 7, 9.0, 1.0))
    assert [suspect.plot for suspect in fit_trial(data).suspects] == [7]
