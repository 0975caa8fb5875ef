"""Files as their owners saved them, against counts made with other tools."""

import numpy as np
import pytest

from core.errors import BadFile
from core.tables.source import Source
from genomics.calls import read_calls
from genomics.formats.vcf import read_vcf
from genomics.models import Panel
from tests.genomics.files import in_letters
from tests.reference import reference


@pytest.fixture
def load_reference(winnow, programme):
    """The calls of a file once stored, with the names of their lines and markers."""

    def load_and_read(relative):
        winnow("load", "genotypes", reference(relative), "--panel", "chip", "--create-missing")
        panel = Panel.objects.get()
        ids, lines = zip(*panel.samples.order_by("pk").values_list("pk", "germplasm__name"), strict=True)
        markers = list(panel.markers.values_list("name", flat=True))
        return read_calls(panel.observed_calls().pk, ids, len(markers)), lines, markers

    return load_and_read


@pytest.mark.parametrize(
    ("name", "shape", "counts", "marker", "spots"),
    [
        ("tassel_gbs_maize", (20, 120), [913, 17, 153, 1317], "S9_66696", {"M0297": 0, "M0262": -1, "NC230": 2}),
        ("beagle_phased_maize", (20, 108), [1795, 85, 280, 0], "S9_66696", {"NC230": 2, "Va35": 1}),
        ("tassel_beagle_dosage_cassava", (21, 18), [196, 3, 0, 179], "S1_21594", {"UG120001": -1, "UG120010": 0}),
        ("hts-specs/simple", (3, 5), [6, 5, 3, 1], "rs6040355", {"NA00001": 1, "NA00003": 2}),
    ],
)
def test_vcf_counts_and_spot_values(load_reference, name, shape, counts, marker, spots):
    calls, lines, markers = load_reference(f"formats/vcf/{name}.vcf")
    assert calls.shape == shape
    assert [np.count_nonzero(calls == copies) for copies in (0, 1, 2, -1)] == counts
    assert {line: calls[lines.index(line), markers.index(marker)] for line in spots} == spots


def test_the_specifications_examples_are_read_or_refused_for_a_true_reason():
    records = {"body_chrom": 5, "body_filter": 6, "body_id": 4, "body_info": 51, "body_pos": 3, "body_qual": 8}
    records |= {"body_ref": 2, "symbolic_duplicates": 2, "fileformat_header_002": 1}
    records |= {"body_samples": 6, "ploidy_000": 2, "ploidy_001": 4}
    reasons = {"body_alt": "ALT lists none", "fileformat_header_001": "no variants"}
    paths = sorted(reference("formats/vcf/hts-specs").glob("passed_*.vcf"))
    assert len(paths) == 24
    for path in paths:
        name = path.stem.removeprefix("passed_")
        if name in records:
            assert len(read_vcf(Source(path)).markers) == records[name]
        else:
            with pytest.raises(BadFile, match=reasons.get(name, "no samples")):
                read_vcf(Source(path))


def test_the_maize_panel_gives_the_same_calls_from_vcf_hapmap_and_plink(winnow, programme):
    letters = {}
    for name in ("mdp.vcf.gz", "mdp_genotype.hmp.txt.gz", "mdp.bed"):
        winnow("load", "genotypes", reference(f"genomics/maize/{name}"), "--panel", name, "--create-missing")
        letters[name] = in_letters(Panel.objects.get(name=name).observed_calls())
    from_vcf, from_hapmap, from_plink = letters.values()
    assert from_vcf.shape == (281, 3093)
    assert from_hapmap.loc[from_vcf.index, from_vcf.columns].equals(from_vcf)
    assert from_plink.loc[from_vcf.index].equals(from_vcf.drop(columns="PZB00063.1"))
    again = winnow("load", "genotypes", reference("genomics/maize/mdp_genotype.hmp.txt.gz"), "--panel", "mdp.vcf.gz")
    assert "unchanged: markers 2,954, samples 281" in again.out  # the 139 monomorphic markers gain their ALT


def test_beagles_dosages_are_kept_in_an_imputed_set(winnow, programme):
    path = reference("formats/vcf/tassel_beagle_dosage_cassava.vcf")
    winnow("load", "genotypes", path, "--panel", "gbs", "--imputed", "beagle", "--create-missing")
    rows = winnow("export", "genotypes", "--calls", "beagle", "--fractional").rows
    dosages = {row["germplasm"]: float(row["S1_21594"]) for row in rows}
    assert (dosages["UG120001"], dosages["UG120010"]) == pytest.approx((0.897, 0.305), abs=0.00501)


@pytest.mark.parametrize(
    ("relative", "samples", "markers"),
    [
        ("hapmap/one_letter_maize.hmp.txt", 10, 15),
        ("dart/dartseq_one_row_retyped.csv", 120, 5),
        ("dart/dartseq_two_row.csv", 40, 60),
        ("kasp/intertek_grid.csv", 17, 5),
        ("kasp/lgc_long_export.csv", 94, 4),
        ("illumina/final_report_ab.txt", 3, 6),
        ("illumina/final_report_three_strands.txt", 1, 5),
        ("agriseq/tvc_allele_table.xls", 4, 15),
        ("flapjack/tiny.data", 5, 5),
    ],
)
def test_each_labs_file_is_stored_and_leaves_again_unchanged(
    winnow, load_reference, tmp_path, relative, samples, markers
):
    calls, _, _ = load_reference(f"formats/{relative}")
    assert calls.shape == (samples, markers)
    winnow("export", "genotypes", "--output", path := tmp_path / "out.vcf")
    assert winnow("load", "genotypes", path, "--panel", "chip").last_line == "Nothing changed."


@pytest.mark.parametrize(
    ("relative", "shape", "line", "spots"),
    [
        ("genomics/wheat/markers.csv.gz", (599, 1279), "775", {"wPt.0538": 0, "wPt.8463": 2}),
        ("programmes/g2f_maize/genotypes.csv.gz", (1069, 10920), "TX205/LH195", {"S1_2304094": 2}),
    ],
)
def test_dosage_tables_load_without_flags(load_reference, relative, shape, line, spots):
    calls, lines, markers = load_reference(relative)
    assert calls.shape == shape
    assert {marker: calls[lines.index(line), markers.index(marker)] for marker in spots} == spots
