"""BayesR: how long to sample, what to keep of the draws, and what to report."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from analysis.methods.common import Floats, Progress, no_progress, use_one_blas_thread
from analysis.methods.prediction.chains import Chains
from analysis.methods.prediction.convergence import Mixing, assess
from analysis.methods.prediction.inputs import Sampling, Training
from analysis.methods.prediction.markers import Markers
from analysis.methods.prediction.records import Records
from analysis.methods.prediction.results import EffectDraws, Fit, MarkerModel

BURN_IN = 300
FEWEST_KEPT = 600
MOST_KEPT = 20_000
# The GEBVs have converged when their Monte Carlo error is this share of their spread, which makes them correlate
# 0.9997 with those of an endless run, and when no line's R-hat is above the limit.
MAX_RELATIVE_ERROR = 0.025
MAX_RHAT = 1.05
MIN_EFFECTIVE_SIZE = 100

FEWEST_DRAWS = 300
TRACE_POINTS = 500
SWEEPS_PER_CALL = 25


def fit_bayesr(training: Training, sampling: Sampling, progress: Progress = no_progress) -> Fit:
    """Sample marker effects from a mixture of four normals: 0, 1e-4, 1e-3 and 1e-2 of the genetic variance.

    `progress` counts the sweeps of one chain. When the run stops by itself, the total is an estimate that may grow.
    """
    use_one_blas_thread()
    records = Records.of(training)
    markers = Markers.of(training.dosages)
    run = _Run(Chains(training.dosages, markers, records, sampling.chains, sampling.seed), progress)
    if sampling.iterations is None:
        run.until_converged(BURN_IN if sampling.burn_in is None else sampling.burn_in)
    else:
        run.fixed(sampling.iterations, sampling.iterations // 2 if sampling.burn_in is None else sampling.burn_in)
    return _summarise(run, markers)


@dataclass(frozen=True)
class _Batch:
    """Consecutive kept sweeps: sums of breeding values and of their squares, and each chain's last effects."""

    sweeps: int
    sums: Floats
    effects: sparse.csr_array


class _Run:
    """Chains and their history. Only the trace, three numbers a sweep, grows with the length of the run."""

    def __init__(self, chains: Chains, progress: Progress) -> None:
        self.chains, self.progress = chains, progress
        self.n_chains = len(chains.state)
        self.fewest_batches = 10 * -(-FEWEST_DRAWS // (10 * self.n_chains))
        self.batches: list[_Batch] = []
        self.trace: list[Floats] = []
        self.sweeps = self.burn_in = self.expected = 0

    @property
    def kept(self) -> int:
        return self.sweeps - self.burn_in

    def fixed(self, iterations: int, burn_in: int) -> None:
        self.expected = iterations
        self._burn(burn_in)
        for length in _even_parts(iterations - burn_in, self.fewest_batches * 3 // 2):
            self._keep(length)

    def until_converged(self, burn_in: int) -> None:
        """Check after every few batches; when there are too many, merge neighbours and double the length."""
        self.expected = burn_in + FEWEST_KEPT
        self._burn(burn_in)
        length, wanted = -(-FEWEST_KEPT // self.fewest_batches), self.fewest_batches
        while True:
            self.expected = max(self.expected, burn_in + wanted * length)
            while len(self.batches) < wanted:
                self._keep(length)
            mixing = self.gebv_mixing()
            if _has_converged(mixing) or self.kept >= MOST_KEPT:
                break
            needed = self.kept * (_relative_error(mixing) / MAX_RELATIVE_ERROR) ** 2
            self.expected = max(self.expected, burn_in + int(min(needed, MOST_KEPT)))
            if len(self.batches) == 2 * self.fewest_batches:
                pairs = zip(self.batches[::2], self.batches[1::2], strict=True)
                self.batches = [_Batch(a.sweeps + b.sweeps, a.sums + b.sums, b.effects) for a, b in pairs]
                length *= 2
            wanted = len(self.batches) + self.fewest_batches // 5
        self.progress(self.sweeps, self.sweeps)

    def gebv_mixing(self) -> Mixing:
        means = np.stack([batch.sums / batch.sweeps for batch in self.batches], axis=1)
        return assess(means[:, :, 0], means[:, :, 1], self.kept * self.n_chains)

    def _burn(self, n_sweeps: int) -> None:
        self.burn_in = n_sweeps
        for length in _even_parts(n_sweeps, 3):
            self._advance(length)
            self.chains.tune_weights()

    def _keep(self, n_sweeps: int) -> None:
        sums = np.zeros((self.n_chains, 2, self.chains.breeding_values.shape[1]))
        self._advance(n_sweeps, sums)
        self.batches.append(_Batch(n_sweeps, sums, sparse.csr_array(self.chains.effects.astype(np.float32))))

    def _advance(self, n_sweeps: int, sums: Floats | None = None) -> None:
        for length in _even_parts(n_sweeps, -(-n_sweeps // SWEEPS_PER_CALL)):
            self.trace.append(self.chains.advance(length, sums))
            self.sweeps += length
            self.progress(self.sweeps, self.expected)


def _even_parts(total: int, n_parts: int) -> list[int]:
    """Up to `n_parts` positive lengths, as equal as can be, that add up to `total`."""
    edges = [total * part // n_parts for part in range(n_parts + 1)]
    return [stop - start for start, stop in pairwise(edges) if stop > start]


def _relative_error(gebvs: Mixing) -> float:
    """Monte Carlo error over the SD of the GEBVs, or over their posterior SD where weak data make that the larger."""
    spread = max(gebvs.mean.var(), gebvs.variance.mean())
    return float(np.sqrt(gebvs.error_variance.mean() / spread)) if spread > 0 else 1.0


def _has_converged(gebvs: Mixing) -> bool:
    return bool(
        _relative_error(gebvs) <= MAX_RELATIVE_ERROR
        and gebvs.rhat.max() <= MAX_RHAT
        and np.median(gebvs.effective_size) >= MIN_EFFECTIVE_SIZE
    )


def _marker_model(run: _Run, markers: Markers) -> MarkerModel:
    """Convert the draws to the trait's unit per ALT copy, on all the markers given."""
    chains, n_draws = run.chains, run.kept * run.n_chains
    per_copy = chains.records.unit / chains.genotype_sd
    draws = sparse.vstack([batch.effects for batch in run.batches], format="csr")
    mean_square = np.bincount(draws.indices, draws.data**2, len(per_copy)) / draws.shape[0]
    return MarkerModel(
        method="bayesr",
        frequency=markers.frequency,
        effect=_on_all(markers, per_copy * chains.effect_sums.sum(axis=0) / n_draws),
        intercept=chains.records.intercept(chains.group_mean_sums.sum(axis=0) / n_draws),
        prior_variance=_on_all(markers, per_copy**2 * mean_square.mean()),
        missing_variance=_on_all(markers, per_copy**2 * mean_square) * markers.variance,
        posterior=EffectDraws(
            effect=(draws.data * per_copy[draws.indices]).astype(np.float32),
            marker=np.flatnonzero(markers.varies).astype(np.int32)[draws.indices],
            start=draws.indptr.astype(np.int64),
        ),
    )


def _on_all(markers: Markers, values: Floats) -> Floats:
    """Spread values for the markers that vary over all markers, with zero for the rest."""
    spread = np.zeros(len(markers.frequency))
    spread[markers.varies] = values
    return spread


def _summarise(run: _Run, markers: Markers) -> Fit:
    records, n_draws = run.chains.records, run.kept * run.n_chains
    var_genetic, var_residual, n_nonzero = np.concatenate(run.trace).T
    series = {
        "heritability": var_genetic / (var_genetic + var_residual),
        "var_residual": var_residual * records.unit**2,
        "n_nonzero": n_nonzero,
    }
    typical_residual = float(var_residual[:, run.burn_in :].mean())
    heritability = series["heritability"][:, run.burn_in :]
    gebvs = run.gebv_mixing()
    diagnostics: dict[str, float | int | None] = {
        "chains": run.n_chains,
        "sweeps": run.sweeps,
        "burn_in": run.burn_in,
        "rhat_gebv_worst": float(gebvs.rhat.max()),
        "rhat_gebv_typical": float(np.median(gebvs.rhat)),
        "ess_gebv_worst": float(gebvs.effective_size.min()),
        "ess_gebv_typical": float(np.median(gebvs.effective_size)),
        "mc_error_gebv": float(np.sqrt(gebvs.error_variance.mean())) * records.unit,
        "mc_error_gebv_relative": _relative_error(gebvs),
        "heritability_sd": float(heritability.std()),
        "n_nonzero": float(n_nonzero[:, run.burn_in :].mean()),
        "error_scale": records.error_scale(typical_residual),
    }
    for name, values in series.items():
        kept = values[:, run.burn_in :, None]
        mixing = assess(kept, kept**2, n_draws)
        diagnostics |= {f"rhat_{name}": mixing.rhat.item(), f"ess_{name}": mixing.effective_size.item()}

    converged = _has_converged(gebvs)
    notes = records.notes(typical_residual)
    if not converged:
        notes.append(
            f"The GEBVs had not converged after {run.sweeps:,} iterations: their Monte Carlo error is "
            f"{_relative_error(gebvs):.1%} of their spread (limit {MAX_RELATIVE_ERROR:.1%}), the worst R-hat is "
            f"{gebvs.rhat.max():.3f} (limit {MAX_RHAT}) and a typical line has {np.median(gebvs.effective_size):.0f} "
            f"effective draws (at least {MIN_EFFECTIVE_SIZE} are needed). Run more iterations."
        )
    elif (diagnostics["rhat_heritability"] or 0) > 1.1:
        notes.append("The chains agree on the GEBVs but not yet on the heritability; run more iterations to quote it.")
    if heritability.mean() < 2 * heritability.std():
        notes.append("The genetic variance cannot be told from zero, so the ranking may be mostly noise.")

    points = np.unique(np.linspace(0, run.sweeps - 1, TRACE_POINTS).round().astype(int))
    included, largest = run.chains.class_counts.sum(axis=0) / n_draws
    return Fit(
        model=_marker_model(run, markers),
        heritability=float(heritability.mean()),
        var_genetic=float(var_genetic[:, run.burn_in :].mean()) * records.unit**2,
        var_residual=typical_residual * records.unit**2,
        converged=converged,
        inclusion_probability=_on_all(markers, included),
        largest_class_probability=_on_all(markers, largest),
        diagnostics=diagnostics,
        traces={"sweep": points + 1.0} | {name: values[:, points] for name, values in series.items()},
        notes=tuple(notes),
    )
