import numpy as np
import pytest
from scipy import signal

from analysis.methods.prediction.convergence import Convergence, Mixing, assess


def autoregressive(correlation):
    noise = np.random.default_rng(1).normal(size=(4, 6000, 20))
    return signal.lfilter([1], [1, -correlation], noise, axis=1)


@pytest.mark.parametrize("correlation", [0, 0.9])
@pytest.mark.parametrize("batch", [1, 100])
def test_effective_size_of_an_autoregression_is_known(correlation, batch):
    draws = autoregressive(correlation).reshape(4, -1, batch, 20)
    mixing = assess(draws.mean(axis=2), (draws**2).mean(axis=2), 24_000)
    assert np.median(mixing.effective_size) == pytest.approx(24_000 * (1 - correlation) / (1 + correlation), rel=0.2)
    assert mixing.rhat.max() < 1.02


@pytest.mark.parametrize("fault", [np.arange(4)[:, None, None], np.linspace(0, 4, 6000)[:, None]])
def test_disagreement_and_drift_are_seen(fault):
    draws = autoregressive(0) + fault
    mixing = assess(draws, draws**2, 24_000)
    assert mixing.rhat.min() > 1.2
    assert mixing.effective_size.max() < 20


@pytest.mark.parametrize(("n_unsettled", "converged"), [(5, True), (50, False)])
def test_a_few_unsettled_lines_do_not_hold_a_run_back_but_many_do(n_unsettled, converged):
    ones = np.ones(1000)
    mixing = Mixing(np.arange(1000.0), ones, ones / 500, np.where(np.arange(1000) < n_unsettled, 1.5, 1.0), 500 * ones)
    assert (not Convergence(mixing, mixing).failures) == converged
