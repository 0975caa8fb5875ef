import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.methods.imputation import Copier, Tuning, stretches
from tests.analysis.methods.imputation.material import Population, calls

TUNING = Tuning(rate=0.05, power=1.0, error=0.005, block=16)


def textbook_chances(donors, alleles, chromosome, place, tuning):
    """Li and Stephens by transition matrices: the chance of ALT at each marker, given the alleles at all others."""
    count, markers = donors.shape
    switch = np.where(np.diff(chromosome), 1, 1 - np.exp(-tuning.rate * np.diff(place)))
    moves = [(1 - chance) * np.eye(count) + chance / count for chance in switch]
    emitted = np.where(alleles < 0, 1, np.where(donors == alleles, 1 - tuning.error, tuning.error))
    forward, backward = np.ones((2, markers, count))
    for marker in range(1, markers):
        forward[marker] = (forward[marker - 1] * emitted[:, marker - 1]) @ moves[marker - 1]
        backward[-marker - 1] = moves[-marker] @ (backward[-marker] * emitted[:, -marker])
    return (forward * backward * donors.T).sum(axis=1) / (forward * backward).sum(axis=1)


@pytest.mark.parametrize("block", [8, 16, 32])
def test_chances_are_those_of_the_textbook_model(block):
    rng = np.random.default_rng(block)
    reference = rng.integers(0, 2, (12, 2, 192), dtype=np.int8)
    chromosome, place = np.repeat([0, 1], [80, 112]), np.cumsum(rng.random(192))
    typed = np.isin(np.arange(192), rng.choice(192, 96, replace=False))
    mosaic = np.r_[reference[0, 0, :50], reference[5, 1, 50:130], rng.integers(0, 2, 62)]
    alleles = np.where(typed & (rng.random(192) > 0.1), mosaic, -1).astype(np.int8)
    tuning = Tuning(0.05, 1.0, 0.01, block)

    copier = Copier(reference, *stretches(chromosome, place), typed, tuning)
    imputed = copier.impute(np.maximum(2 * alleles[typed], -1), passes=1)

    expected = textbook_chances(reference.reshape(24, -1), alleles, chromosome, place, tuning)
    np.testing.assert_allclose(imputed.chances, [expected, expected], atol=1e-5)


@pytest.mark.parametrize(("selfings", "least", "most_switches"), [(0, 0.98, 0.02), (1, 0.95, 0.1), (6, 0.96, None)])
def test_hybrids_f2s_and_inbreds_are_lifted_from_a_reference_larger_than_the_slots(selfings, least, most_switches):
    population = Population(2_800)
    reference = np.concatenate([population.progeny(60, selfings=5), population.founders])
    plants, typed = population.progeny(12, selfings), np.arange(2_800) % 4 == 0

    results = Copier(reference, population.stretch, typed, TUNING).impute_all(calls(plants)[:, typed])

    haplotypes = np.array([imputed.haplotypes for _, imputed in results])
    assert (calls(haplotypes) == calls(plants))[:, ~typed].mean() > least
    assert most_switches is None or population.switch_error(haplotypes, plants) < most_switches


def test_a_sample_depends_neither_on_its_batch_nor_on_the_cores(monkeypatch):
    population, typed = Population(), np.arange(700) % 3 == 0
    observed = population.with_gaps(calls(population.progeny(6, selfings=1))[:, typed])

    def impute(batch, cores):
        monkeypatch.setenv("WINNOW_CORES", cores)
        copier = Copier(population.founders, population.stretch, typed, TUNING)
        return np.array([[*imputed.haplotypes, imputed.dosages] for _, imputed in copier.impute_all(batch)])

    np.testing.assert_array_equal(impute(observed, "3")[[4, 1]], impute(observed[[4, 1]], "1"))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 70), st.integers(1, 20), st.floats(0, 1), st.floats(0, 1))
def test_observed_calls_stay_and_nothing_is_invented(seed, markers, samples, typed_share, called_share):
    rng = np.random.default_rng(seed)
    [stretch] = stretches(np.sort(rng.integers(0, 5, markers)), np.sort(rng.integers(0, 30, markers)).astype(float))
    reference = np.where(rng.random((samples, 1, markers)) < 0.2, -1, rng.integers(0, 2, (samples, 2, markers)))
    typed = rng.random(markers) < typed_share
    observed = np.where(typed & (rng.random(markers) < called_share), rng.integers(0, 3, markers), -1).astype(np.int8)

    imputed = Copier(reference.astype(np.int8), stretch, typed, TUNING).impute(observed[typed])

    seen, informed = observed >= 0, (reference >= 0).any(axis=(0, 1))
    reached = np.isin(stretch.chromosome, stretch.chromosome[seen & informed]) & informed
    np.testing.assert_array_equal(imputed.calls[seen], observed[seen])
    np.testing.assert_array_equal(imputed.dosages[seen], observed[seen])
    np.testing.assert_array_equal(imputed.calls >= 0, seen | reached)
    assert np.all(np.abs(imputed.dosages - imputed.calls) <= 1)
