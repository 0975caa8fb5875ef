"""False alarms and power of the outlier rule on simulated trials: `python -m benchmarks.outliers [TRIALS]`."""

import sys
from dataclasses import replace

import numpy as np

from analysis.methods.common import Floats, Ints
from analysis.methods.trials import TrialData, TrialFit, fit_trials
from breeding import designs

COLUMNS, RHO_ROW, RHO_COLUMN = 10, 0.8, 0.5
LAYOUTS = {
    "RCBD, 8 lines x 3": designs.rcbd(8, 3, seed=1),
    "RCBD, 30 lines x 4": designs.rcbd(30, 4, seed=1),
    "Alpha, 100 lines x 2": designs.alpha(100, 2, 10, seed=1),
    "p-rep, 160 lines, 40 twice": designs.p_rep(160, 0, 40, 2, COLUMNS, seed=1),
    "Augmented, 160 lines, 4 checks x 10": designs.augmented(160, 4, 10, seed=1),
}


def simulate(layout: designs.Layout, rng: np.random.Generator) -> TrialData:
    """Genetic, spatial and independent variances are all 1."""
    line = np.array([unit.entry for unit in layout.units])
    row, column = np.array([designs.serpentine(place, COLUMNS) for place in range(len(line))], dtype=float).T
    correlation = RHO_ROW ** np.abs(row[:, None] - row) * RHO_COLUMN ** np.abs(column[:, None] - column)
    trend: Floats = np.linalg.cholesky(correlation) @ rng.normal(size=len(line))
    value = 20 + rng.normal(size=line.max() + 1)[line] + trend + rng.normal(size=len(line))
    reps, blocks = ([str(getattr(unit, name)) for unit in layout.units] for name in ("rep", "block"))
    return TrialData(value, line, reps, blocks, [""] * len(line), row, column)


def suspects_in(trials: list[TrialData]) -> list[set[int]]:
    return [{one.plot for one in fit.suspects} if isinstance(fit, TrialFit) else set() for fit in fit_trials(trials)]


def share_found(trials: list[TrialData], size: float, count: int, rng: np.random.Generator) -> float:
    planted: list[Ints] = [rng.choice(len(trial.value), count, replace=False) for trial in trials]
    spoilt = [replace(trial, value=trial.value.copy()) for trial in trials]
    for trial, plots in zip(spoilt, planted, strict=True):
        trial.value[plots] += size * rng.choice([-1, 1], count)
    found = suspects_in(spoilt)
    return float(np.mean([plot in own for plots, own in zip(planted, found, strict=True) for plot in plots]))


def main(n_trials: int) -> None:
    print("| Layout | Clean trials with a suspect | One error of 6 SD | One of 10 SD | Three of 10 SD |")
    for name, layout in LAYOUTS.items():
        rng = np.random.default_rng(1)
        trials = [simulate(layout, rng) for _ in range(n_trials)]
        shares = [float(np.mean([bool(found) for found in suspects_in(trials)]))]
        shares += [share_found(trials[: n_trials // 4], *case, rng) for case in ((6, 1), (10, 1), (10, 3))]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
