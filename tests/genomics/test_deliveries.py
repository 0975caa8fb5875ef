"""Files that come together: archives, PLINK's three, sample sheets; and files that were imputed elsewhere."""

import gzip
import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client
from django.urls import reverse

from breeding.models import Germplasm
from core import uploads
from core.models import Import, Upload, User
from core.progress import Reporter
from genomics.models import CallSet, Sample
from tests.genomics.files import vcf

LAB = vcf("S01 S02 S03", "1 10 m1 A G 0/0 0/1 1/1", "1 20 m2 C T 1/1 ./. 0/0")
SHEET = "Plate,Lab ID,Line\n1,S03,007\n1,S01,Nipper\n1,S02,Nipper\n"
BY_SHEET = {"007": "20", "Nipper": "02", "Nipper#sample2": "1."}
FILESET = {
    "x.bed": b"\x6c\x1b\x01\x0b\x01",
    "x.bim": "1 m1 0 10 G A\n1 m2 0 20 T 0\n",
    "x.fam": "f A 0 0 0 -9\nf B 0 0 0 -9\n",
}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_zip_of_one_sample_files_joins_them_by_letters(load, exported):
    files = {
        "run/a.vcf.gz": gzip.compress(vcf("A", "1 10 . A . 0/0", "1 20 m2 C T 0/1").encode()),
        "run/b.vcf": vcf("B", "1 10 . A G 1/1", "1 20 m2 T C 1/1", "2 5 m3 G T 0/1"),
        "run/a.vcf.gz.tbi": b"\0",
        "__MACOSX/run/._b.vcf": b"\0",
    }
    printed = load(zipped(files), name="run.zip")
    assert exported() == {"A": "01.", "B": "201"}
    assert "files of A lack markers" in printed.err


def test_files_with_one_placeholder_for_a_sample_are_named_after_themselves(load, exported):
    files = {f"{name}.vcf": vcf("SAMPLE", f"1 10 m A G {call}") for name, call in (("S1", "0/0"), ("S2", "1/1"))}
    load(zipped(files | {"key.csv": "sample,germplasm\nS1,Anna\nS2,Bo\n"}), name="run.zip")
    assert exported() == {"Anna": "0", "Bo": "2"}


def test_a_zip_of_chromosomes_gives_whole_samples(load, exported):
    load(zipped({"1.vcf": vcf("A B", "1 10 m1 A G 0/0 1/1"), "2.vcf": vcf("A B", "2 9 m2 A G 0/1 0/0")}), name="c.zip")
    assert exported() == {"A": "01", "B": "20"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            zipped({"a.vcf": vcf("A", "1 10 m A G 0/0"), "b.vcf": vcf("B", "1 x m A G 0/0")}),
            r'b\.vcf, row 3, column "POS"',
        ),
        (zipped({"README.txt": "Enjoy", "a.pdf": "%PDF"}), "holds no file of calls"),
        (zipped({"a.vcf": LAB * 9}).replace(b"a.vcf", b"a.vcf\0\0\0\0", 1), "damaged"),
        (zipped(FILESET | {"x.bim": "1 m1 0 10 G A\n"}), "are they one fileset"),
        (zipped(FILESET | {"x.fam": "f A 0\n"}), r"x\.fam, row 1: has 3 columns"),
        (zipped({"a.vcf": vcf("A", "1 10 m A G 0/0"), "b.vcf": vcf("B", "1 10 m T C 0/0")}), "another strand"),
        (zipped({"a.csv": "line,m1,m2\nA,0,2\n", "b.csv": "line,m1,m2\nB,2,0\n"}), "without allele letters"),
    ],
    ids=["bad member", "no calls", "damaged", "short bim", "bad fam", "strands", "no letters"],
)
def test_a_fault_in_an_archive_is_named_and_nothing_is_stored(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content, name="run.zip")
    assert not Import.objects.exists()


@pytest.mark.parametrize("given", [["x.bed"], ["x.fam"], ["x"], list(FILESET)])
def test_any_of_plinks_files_brings_the_others_and_all_are_kept(winnow, programme, write, exported, tmp_path, given):
    for name, content in FILESET.items():
        write(content, name)
    winnow("load", "genotypes", *(tmp_path / name for name in given), "--panel", "chip", "--create-missing")
    assert exported() == {"A": "0.", "B": "10"}
    assert zipfile.ZipFile(io.BytesIO(b"".join(Import.objects.get().content()))).namelist() == list(FILESET)
    winnow("undo", "x.bed")
    assert not Sample.objects.exists()


@pytest.mark.parametrize(
    "sheet",
    [SHEET, SHEET.replace(",", ";").encode("utf-16"), "tube\tVariety\nS01\tNipper\nS02\t Nipper\nS03\t007\nS04\tX\n"],
)
def test_a_sample_sheet_gives_the_lines_and_samples_keep_their_ids(load, write, exported, sheet):
    load(LAB, "--sample-sheet", write(sheet, "sheet.csv"))
    assert exported() == BY_SHEET
    assert list(Sample.objects.values_list("name", flat=True)) == ["S01", "S02", "S03"]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.replace("1,S02,Nipper\n", ""), 'column "S02": the sample S02 is not in sheet.csv'),
        (SHEET + "2,S01,Other\n", 'sheet.csv, row 5, column "Line": the sample S01 is "Other" here'),
        ("S01,A\nS02,B\nS03,C\n", "the first must head the columns"),
        ("sample,line\nX,A\n", "no column holds the names"),
        ("line,sample name\nS01,a\nS02,b\nS03,c\n", "no column for the line"),
        ("sample,plate\nS01,1\nS02,1\nS03,1\n", "no column for the line"),
    ],
)
def test_a_sheet_that_leaves_a_line_open_is_refused(load, write, sheet, message):
    with pytest.raises(CommandError, match=message):
        load(LAB, "--sample-sheet", write(sheet, "sheet.csv"))
    assert not Germplasm.objects.exists()


def test_a_sample_that_the_sheet_gives_no_line_is_left_out(load, write, exported):
    assert "no line: S02" in load(LAB, "--sample-sheet", write(SHEET.replace("S02,Nipper", "S02,"), "sheet.csv")).err
    assert list(exported()) == ["007", "Nipper"]


def test_in_the_browser_a_fileset_is_one_upload_and_a_sheet_can_be_added(programme, exported):
    client, user = Client(), User.objects.create_superuser("manager")
    client.force_login(user)
    files = [SimpleUploadedFile(name, own if isinstance(own, bytes) else own.encode()) for name, own in FILESET.items()]
    client.post(reverse("admin:core_upload_start"), {"file": files[::-1]})
    upload = Upload.objects.get()
    assert (upload.file_name, upload.kind) == ("x.bed.zip", "genotypes")
    for sheet in (b"sample,line\nA,Wrong\nB,Bo\n", b"sample,line\nA,Anna\nB,Bo\n"):
        choices = {"kind": "genotypes", "panel": "chip", "create_missing": "on"}
        choices["sample_sheet"] = SimpleUploadedFile("sheet.csv", sheet)
        client.post(reverse("admin:core_upload_choose", args=[upload.pk]), choices)
    uploads.store(upload, user, Reporter())
    assert exported() == {"Anna": "0.", "Bo": "10"}


def imputed(samples, *records):
    return vcf(samples, *records).replace("\tGT\t", "\tGT:DS\t")


def test_an_imputed_file_makes_a_set_of_its_own_turned_to_the_panels_alleles(load, winnow, exported):
    load(vcf("A B", "1 10 m1 A G 0/0 ./."))
    load(imputed("A B", "1 5 m0 C T 0|0:0.1 1|1:2", "1 10 m1 G A 1|1:2 0|1:0.75"), "--imputed", "beagle")
    assert exported() == {"A": ".0", "B": ".."}
    assert exported("chip", "--calls", "beagle") == {"A": "00", "B": "21"}
    assert winnow("export", "genotypes", "--calls", "beagle", "--format", "vcf").last_line.endswith("0|0:0\t1|0:1.25")


def test_new_lines_join_an_imputed_set_and_known_ones_make_a_version(load, winnow, exported):
    for number, (line, call) in enumerate([("A", "0|1:1"), ("B", "1|1:2"), ("A", "1|1:2")]):
        load(imputed(line, f"1 5 m C T {call}"), "--imputed", "beagle", name=f"{number}.vcf")
    assert exported("chip", "--calls", "beagle@1") == {"A": "1", "B": "2"}
    assert exported("chip", "--calls", "beagle") == {"A": "2"}
    winnow("undo", "2.vcf")
    assert exported("chip", "--calls", "beagle") == {"A": "1", "B": "2"}
    with pytest.raises(CommandError, match=r"1\.vcf .* builds on its call sets"):
        winnow("undo", "0.vcf")
    winnow("undo", "1.vcf")
    winnow("undo", "0.vcf")
    assert not CallSet.objects.exists()


def test_an_imputed_files_further_markers_do_not_count_against_later_observed_samples(load, winnow):
    load(vcf("A", "1 10 m1 A G 0/0"))
    load(imputed("A", "1 10 m1 A G 0|0:0", "1 20 m2 C T 1|1:2"), "--imputed", "beagle")
    load(vcf("B", "1 10 m1 A G 1/1"))
    winnow("run", "marker-stats")
    assert [row["call_rate"] for row in winnow("export", "run", "marker-stats", "samples").rows] == ["1.0", "1.0"]


def test_a_much_denser_imputed_file_needs_a_panel_of_its_own(load):
    load(vcf("A", "1 1 m1 A G 0/0"))
    with pytest.raises(CommandError, match="29 of its markers are not on chip"):
        load(imputed("A", *(f"1 {n} m{n} A G 0|0:0" for n in range(1, 31))), "--imputed", "beagle")


def test_row_numbers_in_a_sheet_are_not_taken_for_numeric_ids(load, write, exported):
    calls, rows = vcf("1 2", "1 10 m A G 0/0 1/1"), "1,2,B\n2,1,A\n"
    with pytest.raises(CommandError, match="could be those of No, Tube"):
        load(calls, "--sample-sheet", write(f"No,Tube,germplasm\n{rows}", "sheet.csv"))
    load(calls, "--sample-sheet", write(f"id,sample,germplasm\n{rows}", "sheet.csv"))
    assert exported() == {"A": "0", "B": "2"}
