import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadFile
from core.tables.source import Source
from genomics.formats.vcf import is_vcf, read_vcf
from tests.genomics.files import vcf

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
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=["clean", "crlf", "blanks", "padded", "quoted", "header again", "no last newline", "bom", "utf-16", "gzip"],
)
def test_the_way_it_was_saved_changes_nothing(write, content):
    source = Source(write(content))
    batch = read_vcf(source)
    assert is_vcf(source)
    assert [sample.name for sample in batch.samples] == ["Anna", "Zoë"]
    assert [(m.name, m.position, m.ref, m.alt) for m in batch.markers] == [("m1", 10, "A", "G"), ("m2", 20, "C", "T")]
    assert batch.calls.tolist() == [[0, -1], [1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (vcf("A B", "1 10 m A G 0/0 0/0/1/1"), 'row 3, column "B": .* polyploid'),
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
    content = vcf("A B C", "1 10 m A G,T 0/2 1 ./1").replace(".\t.\tGT", "q10\t.\tGT").rstrip()
    batch = read(content)
    assert batch.calls.tolist() == [[-1], [2], [-1]]
    assert re.search("third allele.*single allele.*FILTER.*cut short", " ".join(batch.warnings))


def test_placeholders_are_not_alleles(read):
    batch = read(vcf("A", "1 10 a A <NON_REF> 0/0", "1 20 b A <*>,G 0/2", "1 30 c N . ./."))
    assert [(marker.ref, marker.alt) for marker in batch.markers] == [("A", ""), ("A", "G"), ("", "")]
    assert batch.calls.tolist() == [[0, 1, -1]]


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
    assert read_vcf(Source(path)).calls[:, 0].tolist() == [plain_dosage(cell) for cell in cells]
