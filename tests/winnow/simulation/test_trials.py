import numpy as np
import pandas as pd
import pytest

from winnow.simulation.phenotypes import field_trend
from winnow.simulation.traits import TRAITS

each_trait = pytest.mark.parametrize("trait", TRAITS, ids=lambda trait: trait.name)


def trials_of(programme, name):
    return [trial for trial in programme.trials if name in trial.values]


def by_line_and_rep(trial, name):
    plots = pd.DataFrame({"line": trial.layout.lines, "rep": trial.layout.reps, "value": trial.values[name]})
    return plots.pivot(index="line", columns="rep", values="value")


def test_yield_trials_are_complete_blocks_on_a_grid(programme):
    trials = trials_of(programme, "yield")
    assert len(trials) == 12
    for trial in trials:
        layout = trial.layout
        assert 100 <= len(layout) <= 200
        assert len(set(zip(layout.rows, layout.columns, strict=True))) == len(layout)
        assert len(set(layout.lines[layout.is_check])) >= 5
        assert layout.reps.max() == {2: 2, 3: 3}[trial.stage]
        for rep in set(layout.reps):
            assert sorted(layout.lines[layout.reps == rep]) == sorted(set(layout.lines))


def test_only_field_traits_have_positions(programme):
    for trial in programme.trials:
        assert (trial.layout.rows is not None) == (set(trial.values) <= {"yield", "botrytis"})


def test_field_trend_is_autoregressive_with_unit_variance():
    rng = np.random.default_rng(0)
    rows, columns = np.indices((10, 10)).reshape(2, -1) + 1
    fields = np.array([field_trend(rows, columns, rng).reshape(10, 10) for _ in range(500)])
    assert fields.var() == pytest.approx(1, abs=0.1)
    assert (fields[:, 1:] * fields[:, :-1]).mean() == pytest.approx(0.8, abs=0.1)
    assert (fields[:, :, 1:] * fields[:, :, :-1]).mean() == pytest.approx(0.55, abs=0.1)


def test_rain_raises_yield(programme):
    trials = trials_of(programme, "yield")
    means = [np.nanmean(trial.values["yield"]) for trial in trials]
    assert np.corrcoef([trial.season.rain for trial in trials], means)[0, 1] > 0.6


@each_trait
def test_values_are_in_range_with_a_few_missing(programme, trait):
    values = np.concatenate([trial.values[trait.name] for trial in trials_of(programme, trait.name)])
    assert trait.minimum <= np.nanmin(values) < np.nanmax(values) <= trait.maximum
    assert 0 < np.isnan(values).mean() < 0.04


@pytest.mark.parametrize("trait", [trait for trait in TRAITS if trait.name not in ("yield", "botrytis")])
def test_replicates_agree_as_heritability_says(programme, trait):
    tables = [by_line_and_rep(trial, trait.name) for trial in trials_of(programme, trait.name)]
    assert np.mean([table[1].corr(table[2]) for table in tables]) == pytest.approx(trait.heritability, abs=0.15)


@each_trait
def test_markers_predict_lines_left_out(programme, trait):
    means = [by_line_and_rep(trial, trait.name).mean(axis=1).dropna() for trial in trials_of(programme, trait.name)]
    records = pd.concat([values - values.mean() for values in means]).groupby(level=0).mean()
    centred = programme.dosages[records.index] - programme.dosages.mean(axis=0)
    kinship = centred @ centred.T / centred.var(axis=0).sum()
    observed, predicted = records.to_numpy(), np.empty(len(records))
    folds = np.random.default_rng(0).permutation(len(records)) % 5
    for fold in range(5):
        train = folds != fold
        solution = np.linalg.solve(kinship[train][:, train] + np.eye(train.sum()), observed[train])
        predicted[~train] = kinship[~train][:, train] @ solution
    assert np.corrcoef(predicted, observed)[0, 1] > 0.35
