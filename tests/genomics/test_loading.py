"""One file into a new panel."""

import gzip

import pytest
from django.core.management import CommandError

from breeding.models import Germplasm
from core.models import Import
from genomics.models import CallBlock, Marker, Panel, Sample
from tests.genomics.files import vcf

FIRST = vcf("A B C", "1 10 m1 A G 0/0 0/1 1/1", "1 20 m2 C T 1/1 ./. 0/0")


def stored():
    return [model.objects.count() for model in (Import, Germplasm, Panel, Marker, Sample, CallBlock)]


def test_the_export_counts_alt_and_says_so(load, exported, winnow):
    load(FIRST)
    assert exported() == {"A": "02", "B": "1.", "C": "20"}
    assert "ALT" in winnow("export", "genotypes").err
    assert Sample.objects.get(name="B").call_rate == 0.5


def test_the_same_calls_again_change_nothing(load):
    load(FIRST)
    before = stored()
    for again in (FIRST, gzip.compress(FIRST.encode()), "line,m2,m1\nC,0,2\nA,2,0\n", vcf("A", "1 20 m2 C T 1/1")):
        assert load(again).last_line == "Nothing changed."
    assert stored() == before


def test_a_dry_run_or_a_refusal_stores_nothing(load, winnow, write):
    assert "samples 3" in load(FIRST, "--dry-run").out
    with pytest.raises(CommandError, match='row 2, column "A": unknown line "A"'):
        winnow("load", "genotypes", write(FIRST), "--panel", "chip")
    files = write(FIRST, "good.vcf"), write(vcf("D", "1 10 m1 A G 1/x"), "bad.vcf")
    with pytest.raises(CommandError, match=r"bad\.vcf"):
        winnow("load", "genotypes", *files, "--panel", "chip", "--create-missing")
    assert not any(stored())


def test_chromosomes_stay_text_and_sort_naturally(load):
    names = ["scaffold_77", "Ha10", "Ha2", "Ha1"]
    load(vcf("A", *(f"{name} 5 . A G 0/0" for name in names)))
    assert [marker.chromosome for marker in Marker.objects.all()] == names[::-1]


def test_records_without_an_id_are_told_apart(load):
    load(vcf("A", "1 10 . A G 0/0", "1 10 . A T 0/1", "1 20 . A G 1/1", f"1 30 . A A{'C' * 500} 1/1"))
    names = [marker.name for marker in Marker.objects.all()]
    assert names[:3] == ["1:10:A:G", "1:10:A:T", "1:20:A:G"]
    assert names[3].startswith("1:30:")


@pytest.mark.parametrize(
    ("content", "message"),
    [(vcf("A", "1 10 m A G 0/0", "1 20 m A G 1/1"), "row 4: .* row 3"), ("line,m,m\nA,0,2\n", "row 1: .* this row")],
)
def test_a_repeated_marker_name_is_refused(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content)


def test_tassel_samples_belong_to_the_line_that_starts_their_name(load, exported):
    load(vcf("B73:C05F2ACXX:5:2500 B73:D08L7ACXX:6:2501 GID:12", "1 10 m A G 0/0 0/0 1/1"))
    assert exported() == {"B73": "0", "B73#sample2": "0", "GID:12": "2"}
    assert Sample.objects.filter(name="B73:C05F2ACXX:5:2500").exists()


def test_a_sample_without_calls_is_reported(load):
    assert "no calls at all: B" in load("line,m1,m2\nA,0,2\nB,NA,NA\n").err


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (gzip.compress(b"BCF\x02\x02\0\0\0\0" + FIRST.encode(), mtime=0), "calls.bcf", "BCF file is damaged"),
        (b"\x6c\x1b\x01\xff\x00", "calls.bed", "needs calls.bim and calls.fam"),
        ("1 m 0 5 A G\n", "calls.bim", "are in its .bed"),
        ("1 A 0 0 1 -9 1 2\n2 B 0 0 1 -9 2 2\n", "calls.ped", "PLINK"),
    ],
    ids=["bcf", "bed", "bim", "ped"],
)
def test_a_file_that_cannot_be_read_is_refused_for_its_true_reason(load, content, name, cause):
    with pytest.raises(CommandError, match=cause):
        load(content, name=name)


def test_further_samples_of_a_line_load_back_from_an_export(load, winnow, write, exported):
    load("line,m1,m2\nA,0,2\nA,0,1\nB#2,2,2\n")
    export = write(winnow("export", "genotypes").out)
    winnow("load", "genotypes", export, "--panel", "copy")
    assert exported("copy") == exported() == {"A": "02", "A#sample2": "01", "B#2": "22"}


def test_exported_names_are_unique(load, exported):
    load("line,m1,m2\nA,0,2\nA,0,1\nB,2,2\n", "--rename", "B=A#sample2")
    assert exported() == {"A": "02", "A#sample3": "01", "A#sample2": "22"}


def test_markers_that_share_a_name_can_be_named_by_their_places(load, exported):
    content = vcf("A", "1 10 m A G 0/0", "1 10 m A T 1/1", "1 30 own A G 0/1")
    with pytest.raises(CommandError, match="--rename-repeats"):
        load(content)
    load(content, "--rename-repeats")
    assert [marker.name for marker in Marker.objects.all()] == ["1:10:A:G", "1:10:A:T", "own"]
    assert exported() == {"A": "021"}
