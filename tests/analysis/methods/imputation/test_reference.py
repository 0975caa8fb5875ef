import numpy as np
import pytest

from analysis.methods.common import DataError
from analysis.methods.imputation import Copier, Design, map_places, stretches
from analysis.methods.imputation.accuracy import Accuracy
from benchmarks.imputation_cases import maize
from tests.analysis.methods.imputation.material import Population, calls, phase
from tests.reference import reference


def test_maize_mask_is_recovered_as_well_as_by_beagle():
    case = maize(reference("genomics/maize"))
    chromosome = case.chromosomes.astype(int)
    place, _ = map_places(chromosome, case.positions.astype(float), np.full(len(chromosome), np.nan))
    _, haplotypes = phase(case.dense, stretches(chromosome, place))
    hidden = (case.dense < 0) & (case.truth >= 0)
    assert hidden.sum() == 32_865
    assert (calls(haplotypes) == case.truth)[hidden].mean() >= 0.876


def test_a_mixed_panel_is_phased_and_filled_and_knows_its_accuracy():
    population, typed = Population(), np.arange(700) % 2 == 0
    plants = np.concatenate([population.progeny(20, selfings) for selfings in (0, 1, 5)])
    observed = population.with_gaps(calls(plants))

    builder, haplotypes = phase(observed, [population.stretch], designs=[Design(typed, typed)])

    concordance = (calls(haplotypes) == calls(plants))[observed < 0].mean()
    assert (calls(haplotypes) == observed)[observed >= 0].all()
    assert concordance > 0.95
    assert population.switch_error(haplotypes, plants) < 0.03
    assert Accuracy.of(builder.filling.tally).concordance == pytest.approx(concordance, abs=0.02)
    new = calls(np.concatenate([population.progeny(7, selfings) for selfings in (0, 1, 5)]))
    lifted = Copier(haplotypes, population.stretch, typed, builder.lifting[0].tuning).impute_all(new[:, typed])
    concordance = (np.array([imputed.calls for _, imputed in lifted]) == new)[:, ~typed].mean()
    assert Accuracy.of(builder.lifting[0].tally).concordance == pytest.approx(concordance, abs=0.03)


def test_replicates_fill_each_other_but_do_not_flatter_the_accuracy():
    rng, typed = np.random.default_rng(1), np.arange(600) % 2 == 0
    truth = np.repeat(2 * rng.integers(0, 2, (25, 600), dtype=np.int8), 2, axis=0)  # no line says anything of another
    observed = np.where(rng.random(truth.shape) < 0.02, -1, truth).astype(np.int8)
    parts = stretches(np.zeros(600, int), np.arange(600.0))

    builder, haplotypes = phase(observed, parts, np.arange(50) // 2, [Design(typed, typed)])

    assert Accuracy.of(builder.filling.tally).concordance < 0.6
    assert Accuracy.of(builder.lifting[0].tally).concordance < 0.6
    assert (calls(haplotypes) == truth)[observed < 0].mean() > 0.9


def test_what_cannot_be_imputed_stays_missing():
    population = Population(140)
    observed = population.with_gaps(calls(population.progeny(12, selfings=4)))
    chromosome, place = population.chromosome.copy(), population.map.centimorgans.copy()
    unplaced, scaffold, monomorphic, uncalled = 0, 1, 2, 3
    place[unplaced], chromosome[scaffold] = np.nan, 9
    observed[:, monomorphic], observed[:, uncalled] = 2, -1
    observed[0, :4], observed[1], observed[2, chromosome == 4] = -1, -1, -1

    result = calls(phase(observed, stretches(chromosome, place))[1])

    assert result[0, :4].tolist() == [-1, -1, 2, -1]
    assert (result[1] == -1).all()
    assert ((result[2] == -1) == (chromosome == 4))[4:].all()
    assert (result[3:, 4:] >= 0).all()


@pytest.mark.parametrize(("lines", "place", "cause"), [([0, 0], [1, 2], "at least two"), ([0, 1], [1, np.nan], "map")])
def test_a_panel_needs_two_lines_and_a_map(lines, place, cause):
    with pytest.raises(DataError, match=cause):
        phase(np.zeros((2, 2), np.int8), stretches(np.zeros(2, int), np.array(place, float)), np.array(lines))
