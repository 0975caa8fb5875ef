import numpy as np
import pytest
from numba import njit
from scipy import stats

from analysis.methods.prediction import kernels
from analysis.methods.prediction.kernels import draw_effect, exp_ceiling, gamma, normal, uniform


@njit
def sample(chains, evidence, information, draws):
    chain = chains[0]
    for row in draws:
        row[0], row[1], row[2] = uniform(chain), normal(chain), gamma(chain, 1.0)
        row[3], row[4] = draw_effect(chain, evidence, information)
        row[5] = exp_ceiling(10 * row[0])


@pytest.mark.parametrize("cap", [0.1, 0.6])
@pytest.mark.parametrize(("evidence", "information"), [(0, 4000), (-90, 4000), (200, 4000), (30, 60), (1e5, 4000)])
def test_draws_follow_their_distributions(evidence, information, cap):
    chains = np.zeros(1, dtype=kernels.CHAIN)
    chains["var_effects"], chains["cap"], chains["odds"] = 0.4, cap, [1, 0.08, 0.01, 0.002]
    draws = np.empty((100_000, 6))
    sample(chains, float(evidence), float(information), draws)
    uniforms, normals, gammas, classes, effects, ceilings = draws.T
    assert (ceilings >= np.exp(10 * uniforms)).all()

    prior = np.array([0.4, 0.4, 0.4, min(0.4, cap)]) * kernels.CLASS_VARIANCES
    log_chance = np.log(chains["odds"][0]) + stats.norm.logpdf(
        evidence, scale=np.sqrt(information + information**2 * prior)
    )
    chance = np.exp(log_chance - np.logaddexp.reduce(log_chance))
    for index in range(4):
        assert stats.binomtest(int(np.sum(classes == index)), len(draws), chance[index]).pvalue > 1e-4
    variance = (prior / (1 + information * prior))[classes[classes > 0].astype(int)]
    standardised = (effects[classes > 0] - evidence * variance) / np.sqrt(variance)
    for values, name in [(uniforms, "uniform"), (normals, "norm"), (gammas, "expon"), (standardised, "norm")]:
        assert stats.kstest(values, name).pvalue > 1e-4
