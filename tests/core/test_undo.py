"""Undoing imports. The data are made up."""

import numpy as np
import pytest
from django.core.management import CommandError

from breeding.models import Germplasm, Observation, Plot, Trait, Trial
from core.models import Change, Import
from core.undo.footprint import imported_models
from genomics.models import CallBlock, Marker, Panel, Sample
from tests.winnow.two_programmes import OURS, build

FIRST = "trial,site,plot,line,yield\nT,N,1,A,1\nT,N,2,B,2\n"
VCF = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{}\n"
VCF += "1\t5\tm1\tA\tG\t.\t.\t.\tGT\t0/1\n"


def everything():
    return {model: list(model.objects.order_by("pk").values_list()) for model in imported_models()}


@pytest.fixture
def load(winnow, write, programme):
    """Loads text, and returns the number of its import."""

    def load_text(content, *flags, kind="trials"):
        path = write(content, f"file{Import.objects.count()}.csv")
        return winnow("load", kind, path, "--create-missing", *flags).last_line.rstrip(".").split()[-1]

    return load_text


def test_an_undo_leaves_the_file_and_the_log_and_the_file_loads_again(winnow, write, programme):
    before, words = everything(), ("load", "trials", write(FIRST), "--create-missing")
    winnow(*words)
    assert "observations 2" in winnow("undo", "data.csv", "--dry-run").out and Observation.objects.count() == 2
    winnow("undo", "data.csv")
    record = Import.objects.get()
    assert everything() == before and b"".join(record.content()) == FIRST.encode()
    assert "(command line)" in record.undone_by
    gone = Change.objects.filter(model="breeding.observation", action="deleted", reason=f"Undo of import {record.pk}")
    assert sorted(change.before["value"] for change in gone) == [1, 2]
    with pytest.raises(CommandError, match="already undone"):
        winnow("undo", record.pk)
    assert "observations 2" in winnow(*words).out


def test_what_was_overwritten_comes_back_once_later_work_is_undone(winnow, load):
    first = load(FIRST)
    after_first = everything()
    second = load("trial,year,plot,rep,line,yield,height\nT,2024,1,1,C,5,40\nT,2024,3,1,A,6,\n", "--overwrite")
    with pytest.raises(
        CommandError, match=rf"Undo these first:\n  file1.csv \(import {second}\) changed 1 observation"
    ):
        winnow("undo", first)
    assert "Restored: " in winnow("undo", second).out
    assert everything() == after_first
    winnow("undo", first)
    assert not any(everything().values())


def test_names_that_a_later_file_uses_stay_until_it_goes_too(winnow, load):
    first, second = load(FIRST), load("trial,plot,line,yield\nU,1,A,3\n")
    assert "Kept, as runs or later work use them: " in winnow("undo", first).out
    assert [model.objects.get().name for model in (Germplasm, Trait, Trial)] == ["A", "yield", "U"]
    winnow("undo", second)
    assert not any(everything().values())


def test_edits_by_hand_are_discarded_only_when_asked(winnow, load):
    load(FIRST)
    before = everything()
    second = load("trial,plot,line,yield\nT,1,A,9\nT,3,A,4\n", "--overwrite")
    Observation.objects.filter(value=9).update(value=8, source=None)
    Observation.objects.create(plot=Plot.objects.get(number="3"), trait=Trait.objects.get(), subsample=2, value=5)
    with pytest.raises(CommandError, match="changed 1 observation from this file and added 1 observation to its plots"):
        winnow("undo", second)
    winnow("undo", second, "--discard-edits")
    assert everything() == before


def test_a_merge_is_an_edit_until_it_is_reversed(winnow, load):
    first = load(FIRST)
    winnow("germplasm", "merge", "B", "A")
    with pytest.raises(CommandError, match="someone has changed 1 plot from this file"):
        winnow("undo", first)
    winnow("germplasm", "unmerge", "B")
    winnow("undo", first)
    assert not Plot.objects.exists()


def test_an_edit_to_another_column_of_a_changed_row_stands(winnow, load):
    load(FIRST)
    second = load("trial,plot,rep,line\nT,1,7,A\n")
    Plot.objects.filter(number="1").update(discarded=True)
    winnow("undo", second)
    assert Plot.objects.values_list("rep", "discarded").get(number="1") == ("", True)


def test_a_later_file_that_repeated_the_rows_can_bring_them_back(winnow, write, load):
    first = load(FIRST)
    cumulative = ("load", "trials", write(FIRST + "U,N,1,A,3\n", "all.csv"), "--create-missing")
    winnow(*cumulative)
    assert "may also be in all.csv" in winnow("undo", first).out
    winnow(*cumulative)
    assert Observation.objects.count() == 3


def test_a_restored_pedigree_may_not_loop(winnow, load):
    load("line,female,male\nA,B,\n", kind="pedigree")
    second = load("line,female,male\nA,C,\n", "--overwrite", kind="pedigree")
    load("line,female,male\nB,A,\n", kind="pedigree")
    before = everything()
    with pytest.raises(CommandError, match="is a parent of"):
        winnow("undo", second)
    assert everything() == before and not Import.objects.filter(undone_at__isnull=False).exists()


def test_markers_go_only_from_the_end_of_a_panel(winnow, load):
    panel = ("--panel", "P", "--coding", "0/1/2", "--layout", "lines-in-rows")
    first = load("line,m1,m2\nA,0,2\n", *panel, kind="genotypes")
    second = load("line,m2,m3\nB,2,0\n", *panel, kind="genotypes")
    third = load("line,m1,m4\nC,0,1\n", *panel, kind="genotypes")
    winnow("undo", third)
    winnow("undo", first)
    assert winnow("export", "genotypes").rows == [{"germplasm": "B", "m1": "", "m2": "2", "m3": "0"}]
    winnow("undo", second)
    assert not any(model.objects.exists() for model in (Panel, Marker, Sample, CallBlock))


def test_alleles_that_a_later_batch_was_aligned_to_cannot_be_taken_back(winnow, load):
    load("line,m1\nA,0\nB,2\n", "--panel", "P", "--coding", "0/1/2", "--layout", "lines-in-rows", kind="genotypes")
    second, _ = (load(VCF.format(name), "--panel", "P", kind="genotypes") for name in "CD")
    with pytest.raises(CommandError, match="builds on its markers"):
        winnow("undo", second)


def test_after_a_night_an_undo_takes_data_out_of_the_model_and_leaves_old_runs_whole(winnow, write, tmp_path):
    build(OURS, tmp_path)
    gebvs = winnow("export", "run", "gebv", "gebvs").rows
    noise = np.random.default_rng(1).normal(size=60)
    rows = "".join(f"{OURS}-line{number},{value}\n" for number, value in enumerate(noise))
    winnow("load", "trials", write(f"line,{OURS}-trait\n{rows}", "wrong.csv"))
    winnow("nightly")
    wrong = winnow("export", "run", "gebv", "gebvs").rows
    winnow("undo", "wrong.csv")
    winnow("nightly")
    run = winnow("run", "gebv", "--model", "gblup", "--min-maf", 0.02).last_line
    assert (
        [row["gebv"] for row in winnow("export", "run", run, "gebvs").rows]
        == [row["gebv"] for row in gebvs]
        != [row["gebv"] for row in wrong]
    )

    winnow("undo", f"{OURS}-odd.vcf")
    winnow("undo", f"{OURS}-genotypes.csv")
    assert set(Sample.objects.values_list("excluded", flat=True)) == {True}
    winnow("reproduce", run)
    assert (
        "samples 60" in winnow("load", "genotypes", tmp_path / f"{OURS}-genotypes.csv", "--panel", f"{OURS}-panel").out
    )
