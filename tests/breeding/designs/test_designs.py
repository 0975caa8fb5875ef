import csv
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from breeding.designs import Unit, alpha, augmented, crd, p_rep, rcbd, serpentine
from breeding.designs.alpha import efficiency_bound
from core.errors import Refusal
from tests.reference import reference

quick = settings(max_examples=12, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**31 - 1)


def members(units, *labels):
    groups = {}
    for unit in units:
        groups.setdefault(tuple(getattr(unit, label) for label in labels), []).append(unit.entry)
    return list(groups.values())


def efficiency(units):
    """From its definition: the harmonic mean of the eigenvalues of the entries' scaled information matrix."""
    blocks, entries = members(units, "rep", "block"), len({unit.entry for unit in units})
    incidence = np.array([np.bincount(block, minlength=entries) for block in blocks]).T
    information = np.eye(entries) - incidence / incidence.sum(axis=0) @ incidence.T / (len(units) / entries)
    return 1 / np.mean(1 / np.linalg.eigvalsh(information)[1:])


def is_in_runs(units):
    labels = [(unit.rep or 0, unit.block) for unit in units]
    return labels == sorted(labels)


@quick
@given(st.integers(2, 40), st.integers(1, 5), seeds)
def test_complete_designs_have_each_entry_equally_often(entries, reps, seed):
    assert Counter(crd(entries, reps, seed).units) == {Unit(entry): reps for entry in range(entries)}
    blocked = rcbd(entries, reps, seed).units
    assert [sorted(rep) for rep in members(blocked, "rep")] == [list(range(entries))] * reps and is_in_runs(blocked)


@quick
@given(st.integers(8, 60), st.integers(2, 4), st.integers(3, 7), seeds)
def test_an_alpha_design_is_resolvable_connected_and_reports_its_true_efficiency(entries, reps, size, seed):
    layout = alpha(entries, reps, size, seed, effort=0.01)
    assert [sorted(rep) for rep in members(layout.units, "rep")] == [list(range(entries))] * reps
    sizes = [len(block) for block in members(layout.units, "rep", "block")]
    assert max(sizes) <= min(size, min(sizes) + 1) and is_in_runs(layout.units)
    found = efficiency(layout.units)
    assert 0.4 < found <= efficiency_bound(entries, reps, len(sizes) // reps) + 1e-9
    assert float(layout.notes[0].partition("factor is ")[2][:6]) == pytest.approx(found, abs=6e-5)


@pytest.mark.parametrize(("side", "reps"), [(3, 4), (4, 3), (5, 2), (5, 6), (6, 3), (7, 4)])
def test_a_square_lattice_is_found_where_there_is_one(side, reps):
    units = alpha(side**2, reps, side, seed=1).units
    meetings = Counter(pair for block in members(units, "rep", "block") for pair in combinations(sorted(block), 2))
    assert set(meetings.values()) == {1}
    assert efficiency(units) == pytest.approx((side + 1) * (reps - 1) / ((side + 1) * (reps - 1) + reps))


def test_an_alpha_design_is_at_least_as_efficient_as_the_published_oats_trial():
    rows = csv.DictReader(reference("trials/oats_alpha/data.csv").read_text().splitlines())
    published = efficiency([Unit(int(row["gen"][1:]) - 1, row["rep"], row["block"]) for row in rows])
    assert published == pytest.approx(0.7265, abs=1e-4)
    assert efficiency(alpha(24, 3, 4, seed=1, effort=0.3).units) > published


@quick
@given(st.integers(8, 80), st.integers(1, 5), st.integers(2, 8), seeds)
def test_an_augmented_design_has_every_check_in_every_block(tests, checks, blocks, seed):
    units = augmented(tests, checks, blocks, seed).units
    assert Counter(unit.entry for unit in units) == {e: 1 if e < tests else blocks for e in range(tests + checks)}
    groups = members(units, "block")
    assert all(set(range(tests, tests + checks)) <= set(block) for block in groups) and is_in_runs(units)
    assert len(groups) == blocks and np.ptp([len(block) for block in groups]) <= 1


@quick
@given(st.integers(90, 150), st.integers(0, 3), st.integers(1, 25), st.integers(2, 3), st.integers(8, 12), seeds)
def test_a_p_rep_design_keeps_the_plots_of_an_entry_apart(tests, checks, repeated, reps, columns, seed):
    units = p_rep(tests, checks, repeated, reps, columns, seed).units
    assert Counter(Counter(unit.entry for unit in units).values()) == {1: tests - repeated, reps: repeated + checks}
    assert len(set(units)) == len(units) and is_in_runs(units)
    for entry in range(tests + checks):
        places = [serpentine(place, columns) for place, unit in enumerate(units) if unit.entry == entry]
        for gap in (np.abs(np.subtract(*pair)) for pair in combinations(places, 2)):
            assert gap.min() > 0 and gap.max() > 1


def test_the_walk_turns_at_the_end_of_each_row():
    assert [serpentine(place, 3) for place in range(7)] == [(1, 1), (1, 2), (1, 3), (2, 3), (2, 2), (2, 1), (3, 1)]


MAKERS = {
    "crd": lambda seed: crd(6, 2, seed),
    "rcbd": lambda seed: rcbd(6, 2, seed),
    "alpha": lambda seed: alpha(9, 2, 3, seed),
    "augmented": lambda seed: augmented(6, 2, 2, seed),
    "p-rep": lambda seed: p_rep(9, 0, 3, 2, 3, seed),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_the_seed_fixes_the_layout_and_no_entry_is_favoured(make):
    assert make(5) == make(5) != make(6)
    layouts = [make(seed).units for seed in range(150)]
    for place in (0, -1):
        counts = Counter(units[place].entry for units in layouts)
        assert chisquare([counts[entry] for entry in range(6)]).pvalue > 0.001
    # Neighbours in the list must not stay neighbours in the field.
    assert np.mean([abs(units[0].entry - units[1].entry) == 1 for units in layouts]) < 0.45


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rcbd(1, 3, 1), "at least two lines"),
        (lambda: crd(1000, 100, 1), "100,000 plots"),
        (lambda: alpha(6, 2, 6, 1), "holds all 6 lines"),
        (lambda: alpha(7, 2, 2, 1), "block of one plot"),
        (lambda: augmented(20, 0, 4, 1), "needs checks"),
        (lambda: augmented(3, 2, 4, 1), "too many"),
        (lambda: p_rep(20, 0, 0, 2, 5, 1), "needs some repeated lines"),
    ],
)
def test_an_impossible_design_is_refused(make, message):
    with pytest.raises(Refusal, match=message):
        make()
