"""Files as their owners saved them, against counts made with other tools."""

import numpy as np
import pytest
from django.core.management import CommandError

from core.errors import BadFile
from core.tables.source import Source
from genomics.calls import read_calls
from genomics.formats.vcf import read_vcf
from genomics.models import Panel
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
        ("hts-specs/simple", (3, 5), [6, 3, 2, 4], "rs6040355", {"NA00001": -1, "NA00003": -1}),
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
    reasons = {"body_alt": "ALT lists none", "body_samples": "must be GT", "fileformat_header_001": "no variants"}
    reasons |= {"ploidy_000": "polyploid", "ploidy_001": "polyploid"}
    paths = sorted(reference("formats/vcf/hts-specs").glob("passed_*.vcf"))
    assert len(paths) == 24
    for path in paths:
        name = path.stem.removeprefix("passed_")
        if name in records:
            assert len(read_vcf(Source(path)).markers) == records[name]
        else:
            with pytest.raises(BadFile, match=reasons.get(name, "no samples")):
                read_vcf(Source(path))


def test_every_maize_call_equals_plinks(load_reference):
    calls, lines, markers = load_reference("genomics/maize/mdp.vcf.gz")
    bim, fam = (np.loadtxt(reference(f"genomics/maize/mdp.{suffix}"), dtype=str) for suffix in ("bim", "fam"))
    packed = np.fromfile(reference("genomics/maize/mdp.bed"), dtype=np.uint8, offset=3).reshape(len(bim), -1)
    codes = ((packed[:, :, None] >> np.array([0, 2, 4, 6])) & 3).reshape(len(bim), -1)[:, : len(fam)]
    copies_of_first = np.array([2, -1, 1, 0])[codes].T
    alts = dict(Panel.objects.get().markers.values_list("name", "alt"))
    assert list(lines) == fam[:, 1].tolist()
    assert [alts[name] or "0" for name in bim[:, 1]] == bim[:, 4].tolist()
    assert np.array_equal(calls[:, [markers.index(name) for name in bim[:, 1]]], copies_of_first)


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


@pytest.mark.parametrize(
    ("relative", "cause"),
    [
        ("formats/hapmap/one_letter_maize.hmp.txt", "HapMap"),
        ("formats/dart/dartseq_one_row_retyped.csv", "DArT"),
        ("formats/dart/dartseq_two_row.csv", "DArT"),
        ("formats/dart/dartag_allele_dose_potato.csv", "DArT"),
        ("formats/flapjack/tiny.data", "letters"),
        ("formats/kasp/intertek_grid.csv", "letters"),
        ("formats/illumina/final_report_ab.txt", "Illumina"),
        ("genomics/maize/mdp.bed", "PLINK"),
    ],
)
def test_other_formats_are_refused_as_such(load_reference, relative, cause):
    with pytest.raises(CommandError, match=cause):
        load_reference(relative)
