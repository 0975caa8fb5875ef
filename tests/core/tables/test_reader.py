import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.errors import Refusal
from core.tables.columns import read_mapped
from core.tables.reader import read_table
from core.tables.source import Source
from core.tables.writer import csv_lines, guard, unguard
from core.text import tidy

ROLES = {"germplasm": ("line", "gen", "name", "entry"), "rep": ("rep",)}
CLEAN = "line,rep,yield\nCôte 1,1,4.5\n007,2,0\n"
ROWS = [["Côte 1", "1", "4.5"], ["007", "2", "0"]]

quick = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@pytest.fixture
def read(write):
    return lambda content, **options: read_mapped(Source(write(content)), ROLES, ["germplasm"], **options)


SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "gzip under a plain name": gzip.compress(CLEAN.encode(), mtime=0),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Yield trial, 2024\n\n" + CLEAN,
    "title that holds a heading": "Name:,Yield trial,\n" + CLEAN,
    "remarks": "# exported today\n" + CLEAN + "# checked, twice\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "padding": CLEAN.replace(",", " , "),
    "no-break space": CLEAN.replace(" ", "\u00a0"),
    "separate accent": CLEAN.replace("ô", "o\u0302"),
    "separator after each row": "line,rep,yield\nCôte 1,1,4.5,\n007,2,0,\n",
    "empty rows": CLEAN + ",,\n\n \n",
    "end-of-file mark": CLEAN + "\x1a",
    "no last line end": CLEAN.rstrip(),
    "header repeated": CLEAN.replace("007", "line,rep,yield\n007"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    table = read(SAVED[form]).table
    assert table.header == ["line", "rep", "yield"]
    assert [(row.cells, row.fault) for row in table] == [(cells, "") for cells in ROWS]


def test_rows_are_numbered_as_in_the_file(read):
    assert [row.number for row in read("Title\n\nline,rep\nA,1\n\nB,2\n").table] == [4, 6]


def test_a_name_may_start_with_a_hash(read):
    assert [row.cells[0] for row in read("line,rep\n#12,\n# 13,1\n").table] == ["#12", "# 13"]


def test_a_single_column_is_not_split_at_spaces(read):
    assert [row.cells for row in read("line\nPBA Jumbo\nPBA Bolt\n").table] == [["PBA Jumbo"], ["PBA Bolt"]]


def test_a_stray_separator_is_a_fault_even_if_the_last_cell_is_empty(read):
    table = read("line,yield,height,note\nA,4.5,40,\nB,4,5,41,\nC,4.7,42,\n").table
    assert [row.number for row in table if row.fault] == [3]


def test_a_remark_in_the_margin_is_no_fault(read):
    assert [row.fault for row in read("line,yield,\nA,4.5,hail\nB,4,\n").table] == ["", ""]


def test_a_last_row_that_stops_early_is_a_fault(read):
    assert "cut short" in list(read(CLEAN + "C,1").table)[-1].fault


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no table"),
        (b"PK\x03\x04\x00\x00", "workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or cut short"),
        (CLEAN + "C\0,1,2\n", "row 4: holds binary data"),
        (CLEAN + '"C,1,2\nD,1,2\n', "row 4: a quotation mark"),
        ("line,line,yield\nA,B,1\n", "stands in columns 1, 2"),
        ("sample,kind,yield\nA,entry,3\nB,check,4\n", "row 1: no column for germplasm"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refusal, match=f"data.csv.*{cause}"):
        list(read(content).table)


def test_rival_headings_are_asked_about(read):
    content, rivals = "gen,line,yield\nF5,A,1\n", ("gen", "line")
    with pytest.raises(Refusal, match="could be in gen or line"):
        read(content, rivals=rivals)
    assert read(content, rivals=rivals, chosen=["germplasm=Line"]).places == {"germplasm": 1}


def test_a_named_encoding_is_used(write):
    table = read_table(Source(write("line,yield\nЮлия,1\n".encode("cp1251")), "cp1251"))
    assert next(iter(table)).cells == ["Юлия", "1"]


def test_joiners_stay_only_where_they_are_spelling():
    persian = "\u0645\u06cc\u200c\u0634"
    assert tidy(persian) == persian
    assert tidy("\u200dA\u200c1\u200b ") == "A1"


names = st.text("abZé07 ,;|\"'=+-@/", min_size=1, max_size=8).map(tidy).filter(bool)


@quick
@given(
    st.lists(names.map(lambda name: f"L{name}"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_separator_encoding_and_quoting_change_nothing(read, lines, separator, encoding, quoting):
    rows = [[name, "1", "2.5"] for name in lines]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["line", "rep", "yield"], *rows])
    assert [row.cells for row in read(text.getvalue().encode(encoding)).table] == rows


@quick
@given(st.text("'=+-@\t\ra1", max_size=5))
def test_the_guard_disarms_formulas_and_can_be_undone(text):
    assert not guard(text).startswith(("=", "+", "-", "@", "\t", "\r"))
    assert unguard(guard(text)) == text


@quick
@given(st.lists(names, min_size=1, max_size=5))
def test_written_names_read_back_unchanged(read, lines):
    written = "".join(csv_lines(["line", "rep"], [[name, -1] for name in lines]))
    assert [row.cells for row in read(written).table] == [[name, "-1"] for name in lines]


def test_a_quotation_mark_before_a_separator_stays_in_its_cell(read):
    assert next(iter(read('line,rep\n"6"" , tall" ,1\n').table)).cells == ['6" , tall', "1"]


def test_a_decimal_comma_in_every_cell_is_not_the_separator(write):
    table = read_table(Source(write("line;m1;m2\nA;0,0;0,5\nB;1,0;0,5\n")))
    assert [table.header, *(row.cells for row in table)] == [
        ["line", "m1", "m2"],
        ["A", "0,0", "0,5"],
        ["B", "1,0", "0,5"],
    ]
