"""One file into a new panel."""

import gzip

import numpy as np
import pytest
from django.core.management import CommandError
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from breeding.models import Germplasm
from core.models import Import
from genomics.models import CallBlock, Marker, Panel, Sample
from tests.genomics.files import table, vcf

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
    files = write(FIRST, "good.vcf"), write(vcf("D", "1 10 m1 A T 1/1"), "bad.vcf")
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
    assert exported() == {"B73": "0", "B73#2": "0", "GID:12": "2"}
    assert Sample.objects.filter(name="B73:C05F2ACXX:5:2500").exists()


def test_a_sample_without_calls_is_reported(load):
    assert "no calls at all: B" in load("line,m1,m2\nA,0,2\nB,NA,NA\n").err


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (gzip.compress(b"BCF\x02\x02\0\0\0\0" + FIRST.encode(), mtime=0), "calls.bcf", "BCF"),
        (b"\x6c\x1b\x01\xff\x00", "calls.bed", "PLINK"),
        ("1 A 0 0 1 -9 1 2\n2 B 0 0 1 -9 2 2\n", "calls.ped", "PLINK"),
        ("FID IID PAT MAT SEX PHENOTYPE m1_A\nF 1 0 0 1 -9 2\n", "calls.raw", "PLINK"),
        ("CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\tA_A\n1\tm\t0\t5\tA\tG\t2\n", "calls.traw", "PLINK"),
        ("rs#\talleles\tchrom\tpos\tstrand\tA\nm\tA/G\t1\t5\t+\tAA\n", "calls.txt", "HapMap"),
        ("AlleleID,CloneID,A,B\n1,1,0,2\n2,2,1,-\n", "calls.csv", "DArT"),
    ],
    ids=["bcf", "bed", "ped", "raw", "traw", "hapmap", "dart"],
)
def test_another_format_is_refused_by_name(load, content, name, cause):
    with pytest.raises(CommandError, match=cause):
        load(content, name=name)


def test_further_samples_of_a_line_load_back_from_an_export(load, winnow, write, exported):
    load("line,m1,m2\nA,0,2\nA,0,1\nB#2,2,2\n")
    export = write(winnow("export", "genotypes").out)
    winnow("load", "genotypes", export, "--panel", "copy")
    assert exported("copy") == exported() == {"A": "02", "A#2": "01", "B#2": "22"}


def test_exported_names_are_unique(load, exported):
    load("line,m1,m2\nA,0,2\nA,0,1\nA#2,2,2\n")
    assert exported() == {"A": "02", "A#3": "01", "A#2": "22"}


@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each example is rolled back
)
@given(calls=arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(-1, 2)))
def test_an_export_loads_back_to_the_same_calls(load, winnow, write, exported, calls):
    with transaction.atomic():
        load(table(calls), "--coding", "0/1/2")
        export = write(winnow("export", "genotypes").out)
        winnow("load", "genotypes", export, "--panel", "copy", "--coding", "0/1/2")
        assert list(exported("copy").values()) == ["".join("012."[call] for call in row) for row in calls]
        transaction.set_rollback(True)
