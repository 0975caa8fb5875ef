"""Simulated batches whose swaps and strands are known."""

import numpy as np
import pytest

from genomics.links import link_sets
from genomics.models import LostCalls, Marker, Panel
from tests.genomics.files import in_letters, vcf

N_MARKERS = 400
OTHER_STRAND = str.maketrans("ACGT", "TGCA")
RANDOM = np.random.default_rng(5)
PAIRS = RANDOM.choice(["AG", "CT", "AC", "GT", "AT", "CG"], N_MARKERS)
FREQUENCIES = RANDOM.beta(0.7, 0.7, N_MARKERS)
AMBIGUOUS = {f"m{marker}" for marker, pair in enumerate(PAIRS) if pair in ("AT", "CG")}


def inbreds(n_lines, seed):
    return 2 * (np.random.default_rng(seed).random((n_lines, N_MARKERS)) < FREQUENCIES)


def batch(names, calls, swapped=0.0, flipped=0.0):
    random, records = np.random.default_rng(9), []
    for marker, pair in enumerate(PAIRS):
        swap, flip = random.random() < swapped, random.random() < flipped
        ref, alt = (pair[::-1] if swap else pair).translate(OTHER_STRAND if flip else {})
        cells = np.array(["0/0", "0/1", "1/1"])[2 - calls[:, marker] if swap else calls[:, marker]]
        records.append(f"1 {marker + 1} m{marker} {ref} {alt} {' '.join(cells)}")
    return vcf(" ".join(names), *records)


def named(prefix, n_lines):
    return [f"{prefix}{line}" for line in range(n_lines)]


@pytest.fixture
def merge(load, winnow, write):
    """Adds a batch to a panel of 80 lines, and gives the markers that were left missing. No call may be wrong."""

    def merge_batch(names, calls, flipped, *flags):
        load(batch(named("A", 80), inbreds(80, 1)))
        load(batch(names, calls, 0.5, flipped), *flags)
        winnow("load", "genotypes", write(batch(names, calls)), "--panel", "truth")
        stored, truth = (in_letters(panel.observed_calls()) for panel in Panel.objects.order_by("pk"))
        stored = stored[~stored.index.duplicated(keep="last")].loc[names]
        assert ((stored == truth) | (stored == "")).all(axis=None)
        missing = set(stored.columns[(stored == "").any()])
        assert set(LostCalls.objects.filter(cause="STRAND").values_list("marker", flat=True)) == missing
        return missing

    return merge_batch


@pytest.mark.parametrize("flipped", [0, 1])
def test_a_batch_on_one_strand_is_mended_whole(merge, flipped):
    assert merge(["B"], inbreds(1, 2), flipped) == set()


def test_on_mixed_strands_frequencies_settle_some_and_the_rest_are_flagged(merge):
    missing = merge(named("B", 80), inbreds(80, 2), 0.5)
    assert missing < AMBIGUOUS
    assert 0 < len(missing) < len(AMBIGUOUS) / 2


def test_the_frequencies_of_one_family_settle_nothing(merge):
    parents = inbreds(2, 3)
    family = np.where(np.random.default_rng(4).random((60, N_MARKERS)) < 0.5, *parents)
    assert merge(named("B", 60), family, 0.5) >= {name for name in AMBIGUOUS if 0.1 < FREQUENCIES[int(name[1:])] < 0.9}


def test_a_check_typed_in_both_batches_settles_every_marker(merge):
    assert merge(["A0", "B"], np.vstack([inbreds(80, 1)[0], inbreds(1, 2)]), 0.5) == set()


def test_a_mislabelled_check_settles_none(merge):
    assert merge(["A0", "B"], inbreds(2, 2), 0.5) == AMBIGUOUS


def test_where_nothing_shows_the_strand_the_user_is_told_and_can_say(load, exported):
    load(vcf("A", "1 10 m A T 0/0"))
    assert "--strand opposite" in load(vcf("B", "1 10 m T A 0/0")).err
    load(vcf("C", "1 10 m T A 0/0"), "--strand", "opposite")
    assert exported() == {"A": "0", "B": "2", "C": "0"}


def test_an_indel_keeps_its_letters_in_a_batch_on_the_other_strand(load):
    load(vcf("A", "1 10 m C . 0/0"))
    load(vcf("B", "1 10 m C CT 0/1"), "--strand", "opposite")
    assert list(Marker.objects.values_list("ref", "alt")) == [("C", "CT")]


def witnesses(flipped):
    return [f"1 {n + 1} w{n} {'T C' if n < flipped else 'A G'} 0/0" for n in range(20)]


def test_markers_that_first_come_on_the_other_strand_are_turned_to_the_panels(load, exported):
    load(vcf("A", *witnesses(0)))
    for line in "BC":
        load(vcf(line, *witnesses(20), "2 1 x A T 0/0"))
    load(vcf("D", *witnesses(0), "2 1 x T A 0/0"))
    assert [calls[-1] for calls in exported().values()] == [".", "0", "0", "0"]


def test_a_marker_that_first_comes_on_mixed_strands_does_not_follow_the_others(load, exported):
    load(vcf("A", *witnesses(0)))
    load(vcf("B", *witnesses(10), "2 1 x A T 0/0"))
    assert "nothing settles the strand of x" in load(vcf("C", *witnesses(0), "2 1 x T A 0/0")).err
    assert [calls[-1] for calls in exported().values()] == [".", "0", "."]


def test_a_marker_that_has_failed_so_far_is_not_linked_to_a_dense_panel(load, winnow, write):
    load(vcf("A", "1 1 m1 N . ./.", "1 2 m2 G A 0/0"))
    winnow("load", "genotypes", write(vcf("A", "1 1 m1 A G 0/0", "1 2 m2 A G 1/1")), "--panel", "dense")
    link = link_sets(*(panel.observed_calls() for panel in Panel.objects.all()))
    assert (link.low.tolist(), link.dense.tolist(), link.swapped.tolist()) == ([1], [1], [True])
