"""Trials with known truth."""

from dataclasses import replace

import numpy as np

from analysis.methods.trials import TrialData


def correlation(size, rho):
    return rho ** np.abs(np.subtract.outer(np.arange(size), np.arange(size)))


def simulate(seed, rows=12, columns=8, reps=2, genetic=1.0, spatial=2.0, nugget=0.5, rho_row=0.8, rho_col=0.4):
    """A trial whose replicates are bands of rows and whose blocks are rows; the lines' true effects; the true trend."""
    rng = np.random.default_rng(seed)
    n_plots = rows * columns
    n_lines = n_plots // reps
    by_row, by_column = (
        np.linalg.cholesky(correlation(rows, rho_row)),
        np.linalg.cholesky(correlation(columns, rho_col)),
    )
    trend = np.sqrt(spatial) * (by_row @ rng.normal(size=(rows, columns)) @ by_column.T).ravel()
    effects = rng.normal(0, np.sqrt(genetic), n_lines)
    genotype = np.concatenate([rng.permutation(n_lines) for _ in range(reps)])
    rep = np.repeat(np.arange(reps), n_lines)
    row, column = np.divmod(np.arange(n_plots), columns)
    data = TrialData(
        value=20 + effects[genotype] + 0.5 * rep + trend + rng.normal(0, np.sqrt(nugget), n_plots),
        genotype=genotype,
        rep=[f"R{index}" for index in rep],
        block=[f"B{index % max(1, rows // reps)}" for index in row],
        treatment=[""] * n_plots,
        row=row + 1.0,
        column=column + 1.0,
    )
    return data, effects, trend


def take(data, index):
    """The trial's plots at `index`."""
    return TrialData(**{name: np.asarray(column)[index] for name, column in vars(data).items()})


def without_positions(data, index=slice(None)):
    row = data.row.copy()
    row[index] = np.nan
    return replace(data, row=row)


def plain_trial(value, genotype, rep=None, treatment=None):
    blank, absent = [""] * len(value), np.full(len(value), np.nan)
    return TrialData(
        np.array(value, float), np.array(genotype), rep or blank, blank, treatment or blank, absent, absent
    )
