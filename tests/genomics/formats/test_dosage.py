import pytest

from core.errors import BadFile
from core.tables.source import Source
from genomics.formats.batch import Hints
from genomics.formats.dosage import read_dosages

CLEAN = "line,aa,bb,cc\nAnna,0,1,2\n007,2,NA,0\n"


@pytest.fixture
def read(write):
    return lambda content, **choices: read_dosages(Source(write(content)), Hints(**choices))


SAME_CALLS = {
    "clean": CLEAN,
    "halves": "line,aa,bb,cc\nAnna,0,0.5,1\n007,1,,0\n",
    "decimal commas": "Line;aa;bb;cc\r\nAnna;0;0,5;1\r\n007;1;-;0\r\n",
    "centred": "line,aa,bb,cc\nAnna,-1,0,1\n007,1,NA,-1\n",
    "minus one missing": CLEAN.replace("NA", "-1"),
    "nine missing": CLEAN.replace("NA", "9"),
    "title": "Batch 4\n\n" + CLEAN,
    "tassel": "<Numeric>\n<Marker>\taa\tbb\tcc\nAnna\t0\t0.5\t1\n007\t1\tNA\t0\n",
    "markers in rows": "SNP ID,Anna,007\naa,0,2\nbb,1,NA\ncc,2,0\n",
    "row numbers": '"","line","aa","bb","cc"\n"1","Anna",0,1,2\n"2","007",2,NA,0\n',
    "row numbers without a heading": '"line" "aa" "bb" "cc"\n"1" "Anna" 0 1 2\n"2" "007" 2 NA 0\n',
    "names last": "aa,bb,cc,line,Remarks\n0,1,2,Anna,checked\n2,NA,0,007,\n",
    "family column": "line,family,aa,bb,cc\nAnna,1,0,1,2\n007,2,2,NA,0\n",
    "places": "marker,chrom,pos,Anna,007\naa,1,1,0,2\nbb,1,2,1,NA\ncc,2,1,2,0\n",
    "places first": "CHR,cM,SNP,Anna,007\n1,0,aa,0,2\n1,0.5,bb,1,NA\n2,1,cc,2,0\n",
}
FROM_R = {
    "write.csv": '"","aa","bb","cc"\n"Anna",0,1,2\n"007",2,NA,0\n',
    "write.table": '"aa" "bb" "cc"\n"Anna" 0 1 2\n"007" 2 NA 0\n',
    "write.table with tabs": "aa\tbb\tcc\nAnna\t0\t1\t2\n007\t2\t\t0\n",
    "write.table transposed": "Anna\t007\naa\t0\t2\nbb\t1\tNA\ncc\t2\t0\n",
}


def assert_clean(batch):
    assert [sample.name for sample in batch.samples] == ["Anna", "007"]
    assert [marker.name for marker in batch.markers] == ["aa", "bb", "cc"]
    assert batch.calls[:].tolist() == [[0, 1, 2], [2, -1, 0]]


@pytest.mark.parametrize("form", SAME_CALLS)
def test_usual_forms_give_the_same_calls(read, form):
    assert_clean(read(SAME_CALLS[form]))


@pytest.mark.parametrize("form", FROM_R)
def test_a_matrix_from_r_is_read_once_its_layout_is_known(read, form):
    with pytest.raises(BadFile, match="--layout"):
        read(FROM_R[form])
    assert_clean(read(FROM_R[form], known_lines={"Anna"}))
    assert_clean(read(FROM_R[form], known_alleles={"aa": ("", ""), "bb": ("", "")}))
    assert_clean(read(FROM_R[form], layout="markers-in-rows" if "transposed" in form else "lines-in-rows"))


def test_names_that_look_like_markers_settle_the_layout(read):
    assert read(",Anna,Beta,Cleo\nS1_100,0,1,2\nS1_250,2,2,0\n").calls[:].shape == (3, 2)


def test_a_table_can_give_places_and_alleles(read):
    batch = read("CHROM,POS,ID,REF,ALT,Anna\nHa2,150,aa,a,G,2\nNA,NA,bb,C,T,0\n")
    assert list(batch.markers) == [("aa", 2, "Ha2", 150, "A", "G", None), ("bb", 3, "", None, "C", "T", None)]


def test_a_line_may_be_called_ref(read):
    assert [sample.name for sample in read("marker,Ref,Anna\naa,0,2\n").samples] == ["Ref", "Anna"]


@pytest.mark.parametrize(("usual", "calls"), [(None, [0, 2]), ("0/0.5/1", [0, 2]), ("0/1/2", [0, 1])])
def test_zeros_and_ones_follow_the_panel(read, usual, calls):
    batch = read("line,aa,bb\nAnna,0,1\n", usual_coding=usual)
    assert batch.calls[:].tolist() == [calls]
    assert "only 0s and 1s" in batch.notes[0]


@pytest.mark.parametrize(
    ("rows", "usual"),
    [("A,0,1,1\n", ""), ("A,0,1,1\n" * 60, "0/1/2"), ("A,-1,0,1\n", "0/1/2"), ("A,-1,0,1\nB,0,0,1\n", None)],
    ids=["panel from a VCF", "many calls and no 2", "not the panel's", "few of minus one"],
)
def test_an_unclear_coding_is_asked_for(read, rows, usual):
    with pytest.raises(BadFile, match="--coding"):
        read("line,aa,bb,cc\n" + rows, usual_coding=usual)
    assert read("line,aa,bb,cc\n" + rows, usual_coding=usual, coding="0/1/2").calls[:][0, 2] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("NA", "4"), 'row 3, column "bb": .*polyploid'),
        (CLEAN.replace("NA", "0.75"), 'row 3, column "bb": 0.75 is not a whole diploid call'),
        (CLEAN.replace("NA", "0.5"), 'row 3, column "bb": 0.5 does not belong'),
        (CLEAN.replace("NA", "A/G"), 'row 3, column "bb": .*letters'),
        (CLEAN.replace("NA", "l"), 'row 3, column "bb": "l" is not a dosage'),
        (CLEAN.replace("007", ""), 'row 3, column "line": the name is empty'),
        (CLEAN.replace("NA,", ""), "row 3: has fewer cells"),
        (CLEAN[:-3], "row 3: .*cut short"),
        (CLEAN + "chrom,1,1,2\n", "row 4: .*holds no calls"),
        (CLEAN + "Total,2,1,2\n", "row 4: .*holds no calls"),
        (CLEAN.replace("bb", ""), "row 1: column 3 has no heading"),
        (CLEAN.replace("bb,", ""), "row 1.*heading"),
        (CLEAN.partition("\n")[2], "row 1: this row holds calls"),
        ("m1,m2,m3\n0,1,2\n2,0,0\n", 'row 1, column "m1": this column holds calls'),
        ("line,aa,bb\n", "no rows"),
        ("marker,chr,pos,Anna\naa,1,2.5,0\n", 'row 2, column "pos": .*base pairs'),
        ("marker,Anna,Beta\n1002|F|0-62:C>T,0,2\n1003|F|0-9:A>G,1,-\n", "DArTseq"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(BadFile, match=f"data.csv.*{message}"):
        read(content)


def test_a_column_of_centimorgans_is_kept(read):
    batch = read("marker;LG;cM;Anna\naa;1H;0;2\nbb;1H;12,5;0\n")
    assert [(marker.chromosome, marker.centimorgans) for marker in batch.markers] == [("1H", 0), ("1H", 12.5)]


@pytest.mark.parametrize(
    ("content", "coding"),
    [
        ("line,aa,bb,cc\nAnna,0.04,1.496,2.003\n007,1.7,NA,0.3\n", None),
        ("marker,Anna,007\naa,-0.96,0.7\nbb,0.496,NA\ncc,1,-0.7\n", "centred"),
        ("line;aa;bb;cc\nAnna;0,02;0,748;1\n007;0,85;-1;0,15\n", "0/0.5/1"),
    ],
)
def test_imputed_dosages_are_kept_in_hundredths_and_rounded_to_calls(read, content, coding):
    batch = read(content, imputed=True, coding=coding)
    assert batch.dosages[:].tolist() == [[4, 150, 200], [170, 255, 30]]
    assert batch.calls[:].tolist() == [[0, 2, 2], [2, -1, 0]]


@pytest.mark.parametrize(("cell", "message"), [("0.9", "--coding"), ("3.2", "polyploid"), ("-0.5", "coded otherwise")])
def test_imputed_dosages_on_another_scale_are_refused(read, cell, message):
    with pytest.raises(BadFile, match=message):
        read(f"line,aa,bb\nAnna,0.1,{cell}\n", imputed=True)


def test_a_quoted_name_half_way_down_changes_nothing(read):
    rows = [f"L{line},{line % 3},NA,2\n" for line in range(6)]
    quoted = [*rows[:3], rows[3].replace("L3", '"L3"'), *rows[4:]]
    plain, mixed = (read("line,aa,bb,cc\n" + "".join(own)) for own in (rows, quoted))
    assert plain.samples == mixed.samples
    assert plain.calls[:].tolist() == mixed.calls[:].tolist() == [[line % 3, -1, 2] for line in range(6)]
