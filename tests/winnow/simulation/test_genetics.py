import numpy as np
import pytest

from winnow.simulation import SIZES, simulate
from winnow.simulation.genome import make_founders, make_gamete, make_map


def test_small_programme_has_its_stated_shape(programme):
    assert programme.dosages.shape == (400, 2000)
    assert programme.dosages.dtype == np.int8
    assert len(set(programme.line_names)) == 400
    assert programme.tested.tolist() == [True] * 340 + [False] * 60


def test_paper_size_has_the_papers_dimensions():
    size = SIZES["paper"]
    assert size.founders + len(size.years) * size.lines_per_year + size.young_lines == 2081
    assert size.markers == 64781
    assert len(size.years) * size.yield_trials_per_year == 132


def test_lines_carry_only_their_parents_alleles(programme):
    calls = dict(zip(programme.line_names, programme.dosages, strict=True))
    for name, parents in programme.pedigree.items():
        if parents:
            parental = calls[parents[0]] + calls[parents[1]]
            assert (calls[name][parental == 0] == 0).all()
            assert (calls[name][parental == 4] == 2).all()


def test_lines_are_inbred_with_a_little_heterozygosity(programme):
    assert 0.01 < (programme.dosages == 1).mean() < 0.04


@pytest.mark.parametrize("distance", [5, 20, 60])
def test_recombination_follows_haldanes_function(distance):
    rng = np.random.default_rng(0)
    marker_map = make_map(1000, rng)
    hybrid = np.array([[0] * 1000, [1] * 1000], dtype=np.int8)
    gametes = np.array([make_gamete(hybrid, marker_map, rng) for _ in range(3000)])
    morgans = marker_map.cumulative_morgans
    linked = np.searchsorted(morgans, distance / 100)
    second = marker_map.chromosome_starts[1]

    assert (gametes[:, 0] != gametes[:, linked]).mean() == pytest.approx(-np.expm1(-2 * morgans[linked]) / 2, abs=0.03)
    assert (gametes[:, second - 1] != gametes[:, second]).mean() == pytest.approx(0.5, abs=0.03)
    assert gametes.mean() == pytest.approx(0.5, abs=0.02)


def test_founder_ld_decays_with_distance():
    rng = np.random.default_rng(0)
    r2 = np.corrcoef(make_founders(40, make_map(2000, rng), rng)[:, 0].T) ** 2
    assert np.diagonal(r2, 1).mean() > 0.3
    assert np.diagonal(r2, 100).mean() < 0.05


def test_selected_lines_become_parents_and_yield_improves(programme):
    young = np.array(programme.line_names)[~programme.tested]
    assert any(programme.pedigree[parent] for name in young for parent in programme.pedigree[name])
    true_yield = programme.true_values["yield"]
    assert true_yield[~programme.tested].mean() > true_yield[:100].mean() + 0.1


def test_boron_has_a_large_locus(programme):
    locus = programme.architectures["boron"].loci[0]
    assert np.corrcoef(programme.dosages[:, locus], programme.true_values["boron"])[0, 1] ** 2 > 0.25


def test_another_seed_gives_another_programme(programme):
    assert not np.array_equal(simulate("small", seed=2).dosages, programme.dosages)


def test_unknown_size_is_refused():
    with pytest.raises(ValueError, match="small, paper"):
        simulate("huge")
