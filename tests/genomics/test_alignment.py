"""Later batches joining a panel."""

import numpy as np
import pytest
from django.core.management import CommandError

from genomics.models import LostCalls, Marker, Sample
from tests.genomics.files import inbreds, table, vcf

FIRST = vcf("A B", "1 10 m1 A G 0/0 1/1", "1 20 m2 C T 0/1 0/0", "2 5 m3 G T 1/1 ./.")


def test_markers_join_by_name_and_lines_by_identity(load, exported):
    load(FIRST)
    load(vcf("C B A", "2 5 m3 G T 0/0 ./. 1/1", "1 10 m1 A G 0/1 1/1 0/0", "1 20 m2 C T 1/1 0/0 0/1"))
    assert exported() == {"A": "012", "B": "20.", "C": "120"}


@pytest.mark.parametrize(
    ("first", "second", "dosages", "alleles"),
    [
        ("A G 0/1", "G A 0/0 0/1 1/1 ./.", "210.", ("A", "G")),
        ("A G 0/1", "G . 0/0 0/0 0/0 ./.", "222.", ("A", "G")),
        ("A G 0/1", "A . 0/0 0/0 0/0 ./.", "000.", ("A", "G")),
        ("A G 0/1", "N . ./. ./. ./. ./.", "....", ("A", "G")),
        ("A . 0/0", "A G 0/0 0/1 1/1 ./.", "012.", ("A", "G")),
        ("A . 0/0", "G A 0/0 0/1 1/1 ./.", "210.", ("A", "G")),
        ("A . 0/0", "G . 0/0 0/0 0/0 ./.", "222.", ("A", "G")),
        ("A . 0/0", "A . 0/0 0/0 0/0 ./.", "000.", ("A", "")),
        ("N . ./.", "G A 0/0 0/1 1/1 ./.", "012.", ("G", "A")),
    ],
)
@pytest.mark.parametrize("name", ["m1", "."])
def test_calls_join_by_allele_letters(load, exported, name, first, second, dosages, alleles):
    load(vcf("A", f"1 10 {name} {first}"))
    load(vcf("B C D E", f"1 10 {name} {second}"))
    assert "".join(exported().values())[1:] == dosages
    assert list(Marker.objects.values_list("ref", "alt")) == [alleles]


def test_a_site_with_three_alleles_keeps_the_panels_two(load, exported):
    load(FIRST)
    load(vcf("C D E", "1 10 m1 A T,G 2/2 0/2 0/1", "1 20 m2 G T,C 1/1 2/2 0/1"))
    assert [exported()[line] for line in "CDE"] == ["22.", "10.", "..."]


def test_records_without_an_id_find_named_markers(load, exported):
    load(FIRST)
    load(vcf("C", "1 10 . G A 0/0", "1 20 . C T 0/1"))
    assert exported()["C"] == "21."


@pytest.mark.parametrize(("alleles", "dosages", "lost"), [("A T", "0..", 2), ("T G", "..2", 2), ("G C", "2..", 2)])
def test_a_third_allele_is_counted_and_named(load, exported, alleles, dosages, lost):
    load(FIRST)
    printed = load(vcf("C D E", f"1 10 m1 {alleles} 0/0 0/1 1/1", "1 20 m2 C T 0/0 0/0 0/0"))
    assert "".join(exported()[line][0] for line in "CDE") == dosages
    assert f"{lost} calls with a third allele, stored as missing, at m1" in printed.err
    assert list(LostCalls.objects.values_list("marker", "cause", "calls")) == [("m1", "THIRD_ALLELE", lost)]


def test_markers_that_only_share_their_names_are_refused(load):
    load(vcf("A", *(f"1 {n} m{n} A G 0/0" for n in range(1, 7))))
    with pytest.raises(CommandError, match="6 of the 6 markers in common have other alleles"):
        load(vcf("B", *(f"1 {n} m{n} A C 0/0" for n in range(1, 7))))


def test_a_chips_a_and_b_never_merge_with_bases(load):
    load(FIRST)
    with pytest.raises(CommandError, match="need the chip's manifest"):
        load(vcf("C", "1 10 m1 A B 0/0"))


def test_another_labs_names_and_chromosome_spelling_find_the_same_markers(load, exported):
    load(FIRST)
    printed = load(vcf("C", "chr01 10 lab1 T C 1/1", "chr01 20 lab2 T C 1/1", "chr02 9 lab3 A C 0/1"))
    assert exported()["C"] == "20.1"
    assert "lab1 as m1" in printed.err
    assert Marker.objects.get(name="lab3").chromosome == "2"


def test_positions_on_another_assembly_match_nothing_and_are_not_stored(load, exported):
    load(FIRST, "--assembly", "v1")
    printed = load(vcf("C", "1 10 other A G 1/1", "1 99 m2 C T 0/1"), "--assembly", "v2")
    assert exported()["C"] == ".1.2"
    assert "on v2, and the panel's on v1" in printed.err
    assert Marker.objects.get(name="other").position is None


def test_new_absent_and_moved_markers_are_reported(load, exported):
    load(FIRST)
    printed = load(vcf("C", "1 1 m0 A C 1/1", "1 25 m2 C T 0/1"))
    assert exported() == {"A": ".012", "B": ".20.", "C": "2.1."}
    assert "new markers: m0" in printed.err
    assert "lacks 2 markers" in printed.err
    assert "positions are kept: m2" in printed.err


def test_a_file_of_another_panel_is_refused(load):
    load(FIRST)
    with pytest.raises(CommandError, match="none of its markers"):
        load(vcf("C", "9 1 other A C 1/1"))


def test_a_panel_from_a_table_takes_its_letters_from_the_first_vcf(load, exported):
    load("line,m1,m2\nA,0,2\n")
    load(vcf("B", "1 10 m1 A G 1/1"), "--assembly", "v2")
    load(vcf("C", "1 10 m1 G A 0/0"))
    assert exported() == {"A": "02", "B": "2.", "C": "2."}
    assert list(Marker.objects.values_list("position", "assembly__name")) == [(10, "v2"), (None, None)]


@pytest.mark.parametrize("n_lines", [1, 40])
def test_a_table_that_counts_the_other_allele_is_refused(load, n_lines):
    load(table(inbreds(40, 100)))
    later = inbreds(n_lines, 100, seed=2)
    with pytest.raises(CommandError, match="count other alleles"):
        load(table(2 - later, "X"))
    load(table(later, "Y"))
    load(table(2 - later, "X"), "--same-alleles")
    assert Sample.objects.count() == 40 + 2 * n_lines


def test_a_few_markers_that_count_the_other_allele_are_reported(load):
    load(table(inbreds(150, 50)))
    later = inbreds(150, 50, seed=2)
    later[:, :3] = 2 - later[:, :3]
    assert "At 3 markers" in load(table(later, "X")).err


def test_a_single_new_line_takes_the_panels_coding(load, exported):
    load("line,m1,m2\nA,0,2\nB,1,0\n")
    load("id,C\nm2,1\nm1,0\n")
    assert exported()["C"] == "01"


def test_a_panel_can_grow_past_a_block(load, exported):
    calls = np.random.default_rng(3).integers(-1, 3, (2, 8200))
    load(table(calls[:1, :8190], "A"))
    load(table(calls[1:], "B"), "--same-alleles")
    first, second = ("".join("012."[call] for call in row) for row in calls)
    assert exported() == {"A0": first[:8190] + "." * 10, "B0": second}
    assert [sample.blocks.count() for sample in Sample.objects.all()] == [1, 2]


def test_an_unnamed_site_with_three_alleles_keeps_the_panels_two(load, exported):
    load(vcf("A", "1 5 . A G 0/1"))
    load(vcf("B C D", "1 5 . A G,T 2/2 2/2 1/1"))
    assert exported() == {"A": "1", "B": ".", "C": ".", "D": "2"}


def test_a_correction_replaces_the_alleles_and_place_of_an_undone_file_that_a_run_has_read(load, winnow, exported):
    load(vcf("A B", "1 10 m1 A C 0/0 1/1"), name="wrong.vcf")
    winnow("run", "marker-stats")
    winnow("undo", "wrong.vcf")
    load(vcf("A B", "2 20 m1 A G 0/1 1/1"))
    assert exported() == {"A": "1", "B": "2"}
    assert list(Marker.objects.values_list("chromosome", "position", "alt")) == [("2", 20, "G")]
