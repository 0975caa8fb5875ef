import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadFile
from core.tables.source import Source
from genomics.formats import vcf as reader
from genomics.formats import vcf_text
from genomics.formats.batch import Hints, Loss
from genomics.formats.vcf import read_vcf
from genomics.formats.vcf_text import is_vcf
from tests.genomics.files import HEADER, vcf

CLEAN = vcf("Anna Zoë", "1 10 m1 A G,T 0/0 0/1", "1 20 m2 C T ./. 1|1")


@pytest.fixture
def read(write):
    return lambda content: read_vcf(Source(write(content, "calls.vcf")))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\t\t\n\n"),
        CLEAN.replace("\t", " \t"),
        CLEAN.replace("G,T", '"g,t"'),
        CLEAN.replace("1\t20", CLEAN.splitlines()[1] + "\n1\t20"),
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=[
        "clean",
        "crlf",
        "blanks",
        "padded",
        "quoted",
        "header again",
        "no last newline",
        "bom",
        "utf-16",
        "western",
        "cr",
        "gzip",
    ],
)
def test_the_way_it_was_saved_changes_nothing(write, content):
    source = Source(write(content))
    batch = read_vcf(source)
    assert is_vcf(source)
    assert [sample.name for sample in batch.samples] == ["Anna", "Zoë"]
    assert [(m.name, m.position, m.ref, m.alt) for m in batch.markers] == [("m1", 10, "A", "G"), ("m2", 20, "C", "T")]
    assert batch.calls[:].tolist() == [[0, -1], [1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (vcf("A B", "1 10 m A G 0/0/0/0 0/0/1/1"), "row 3: most of the calls are polyploid"),
        (vcf("A B", "1 10 m A G 0/0 01-Jan"), 'row 3, column "B": "01-Jan" is not a call'),
        (vcf("A B", "1 10 m A G 0/2 0/0"), 'row 3, column "A": .* ALT lists 1'),
        (vcf("A B", "1 10 m A . 0/0 0/1"), 'row 3, column "B": .* ALT lists none'),
        (vcf("A B", "1 1e5 m A G 0/0 0/0"), 'row 3, column "POS"'),
        (vcf("A B", "1 10 m A A 0/0 0/0"), 'row 3, column "REF"'),
        (vcf("A B", "1 10 m A G 0/0"), "row 3: has calls for 1 sample"),
        (vcf("A B"), "no variants"),
        (CLEAN.replace("\tGT\t", "\tDS\t"), 'row 3, column "FORMAT"'),
        (CLEAN.replace("\tQUAL", ""), "row 2: the header must start"),
        (CLEAN + vcf("Zoë Anna", "2 10 m3 A G 0/0 1/1"), "row 6: a second header names other samples"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(BadFile, match=f"calls.vcf.*{message}"):
        read(content)


def test_a_file_cut_anywhere_in_its_last_record_is_refused(read):
    for lost in range(2, len(CLEAN.splitlines()[-1]) + 1):
        with pytest.raises(BadFile, match=r"row 4: .*cut short"):
            read(CLEAN[:-lost])
    with pytest.raises(BadFile, match="cut short"):
        read(gzip.compress(CLEAN.encode())[:-12])


def test_what_is_lost_or_doubtful_is_reported(read):
    content = vcf("A B C D", "1 10 m A G,T 0/2 1 0/0/1 ./1").replace(".\t.\tGT", "q10\t.\tGT").rstrip()
    batch = read(content)
    assert batch.calls[:].tolist() == [[-1], [2], [-1], [-1]]
    assert batch.losses == {cause: {"m": 1} for cause in (Loss.THIRD_ALLELE, Loss.HAPLOID, Loss.POLYPLOID)}
    assert re.search("FILTER.*cut short", " ".join(batch.warnings))


@pytest.mark.parametrize(
    ("calls", "alleles", "dosages"),
    [
        ("0/0 2/2 0/1 2/2", "AT", [0, 2, -1, 2]),
        ("1/2 2/2 1/1 ./.", "GT", [1, 2, 0, -1]),
        ("1/2 ./. ./. ./.", "AG", [-1] * 4),
    ],
)
def test_of_three_alleles_those_are_kept_that_lose_fewest_calls(read, calls, alleles, dosages):
    batch = read(vcf("A B C D", f"1 10 m A G,T {calls}"))
    assert (batch.markers.alleles(0), batch.calls[:][:, 0].tolist()) == (tuple(alleles), dosages)


def test_placeholders_are_not_alleles(read):
    batch = read(vcf("A", "1 10 a A <NON_REF> 0/0", "1 20 b A <*>,G 0/2", "1 30 c N . ./."))
    assert [(marker.ref, marker.alt) for marker in batch.markers] == [("A", ""), ("A", "G"), ("", "")]
    assert batch.calls[:].tolist() == [[0, 1, -1]]


def plain_dosage(cell):
    alleles = re.split("[/|]", cell.split(":")[0])
    return alleles.count("1") * 2 // len(alleles) if set(alleles) <= {"0", "1"} else -1


ALLELE = st.sampled_from(["0", "0", "1", "1", ".", "2", "10"])
CELL = st.builds(
    lambda alleles, join, rest: join.join(alleles) + rest,
    st.lists(ALLELE, min_size=1, max_size=2),
    st.sampled_from("/|"),
    st.sampled_from(["", ":7", ":0/1:.", ":é"]),
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(CELL, min_size=1, max_size=8))
def test_reading_all_samples_at_once_agrees_with_reading_each_cell(tmp_path_factory, cells):
    alts = ",".join("C" * length for length in range(1, 11))
    path = tmp_path_factory.getbasetemp() / "cells.vcf"
    path.write_bytes(vcf("S " * len(cells), f"1 10 m A {alts} {' '.join(cells)}").encode())
    assert read_vcf(Source(path), Hints({"m": ("A", "C")})).calls[:][:, 0].tolist() == [
        plain_dosage(cell) for cell in cells
    ]


def test_torrent_variant_callers_ids_and_no_calls_are_read(read):
    content = vcf("A", "1 10 . A G 0/1", "1 20 . C T 0/0").replace(".\t.\tGT\t0/0", "NOCALL\tHS;OID=k2\tGT\t0/0")
    batch = read(content.replace(".\tGT\t0/1", "HS;OID=k1\tGT\t0/1"))
    assert (batch.markers.name, batch.calls[:].tolist()) == (["k1", "k2"], [[1, -1]])


def test_an_imputed_file_gives_dosages_and_phase(write):
    content = vcf("A B C D", "1 10 m A G 0|1:0.897 1|0:1.2 ./.:1.6 0/0:.").replace("\tGT\t", "\tGT:DS\t")
    typed = read_vcf(Source(write(content)), Hints(imputed=True)).typed(slice(None))
    assert [plane[:, 0].tolist() for plane in typed] == [[1, 1, 2, 0], [90, 120, 160, 0], [1, 2, 0, 0]]


def outcome(source, imputed):
    try:
        batch = read_vcf(source, Hints(imputed=imputed))
    except BadFile as refusal:
        return str(refusal)
    planes = [plane if plane is None else plane.tolist() for plane in batch.typed(slice(None))]
    return list(batch.markers), planes, dict(batch.losses), batch.warnings


def usually(usual, *others):
    return st.sampled_from([*usual] * 12 + [*others])


CALL = usually(["0/0", "0/1", "1|0", "0|1", "1|1", "./.", "./1", "."], "0", "1", "0/2", "0/1/1", "", "0/", "00", " 0/1")
REST = usually(["", ":0.5", ":1.999:3", ":."], ":2", ":3", ":1e-3", ":", ":.5", ":0.1,0.2", ":1.0.0", ":0.5 ")
SITE = st.tuples(
    usually(["1", "chrX"], "é", "#1", ""),
    usually(["10", "020"], "1e3", " 5"),
    usually(["m", "."], "a b", '"m"'),
    usually(["A", "AT"], "a", "N"),
    usually(["G", "ATT"], ".", ".", "A", "AT", "G,T", "<*>", ".G"),
    st.just("."),
    usually(["PASS", "."], "q10", "PASSED", "NOCALL"),
    usually([".", "DP=3"], "é"),
    usually(["GT", "GT:DS", "GT:DP:DS"], "DS", "GTX", "GT:DSX"),
)
CELLS = st.lists(st.tuples(CALL, REST).map("".join), min_size=2, max_size=2) | st.lists(CALL, min_size=2, max_size=2)
RECORD = st.builds(
    lambda site, cells, end: "\t".join([*site, *cells]) + end, SITE, CELLS, usually(["\n"], "\r\n", "\t\n", "\t0/0\n")
)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.lists(RECORD, min_size=1, max_size=3), st.booleans(), st.sampled_from([40, 1 << 20]))
def test_the_scanner_and_the_plain_reader_agree(tmp_path_factory, records, imputed, block_bytes):
    path = tmp_path_factory.getbasetemp() / "scanned.vcf"
    path.write_bytes(f"{HEADER}A\tB\n{''.join(records)}".encode())
    plainly = outcome(Source(path), imputed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "LINES_WORTH_COMPILING", 0)
        patch.setattr(vcf_text, "BLOCK_BYTES", block_bytes)
        assert outcome(Source(path), imputed) == plainly
