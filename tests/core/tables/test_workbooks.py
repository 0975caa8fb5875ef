import io
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadFile, Refusal
from core.tables.columns import read_mapped
from core.tables.numbers import decimal_marks, parse_number
from core.tables.reader import read_table
from core.tables.source import Source
from core.tables.writer import write_table, write_workbook
from core.text import tidy
from tests.workbooks import save_workbook

PLOTS = [["line", "yield"], ["A", 1]]


def read(path, **options):
    table = read_mapped(Source(path, **options), {"germplasm": ["line"]}, ["germplasm"]).table
    return {row.number: row.cells for row in table}


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_cells_read_as_a_person_sees_them_in_the_rows_where_they_stand(tmp_path, suffix):
    rows = [
        *([], [None, "Yield trial"], []),
        [None, "line", "yield", "sown"],
        [None, "007", 0, date(2021, 6, 4)],
        [],
        [None, 4226, 0.1 + 0.2, None],
        [None, ' Côte\n"d\'Or"\t', 1.234, "4/6/21"],
    ]
    assert read(save_workbook(tmp_path / f"book{suffix}", {"Plots": rows})) == {
        5: ["", "007", "0", "2021-06-04"],
        7: ["", "4226", "0.3", ""],
        8: ["", 'Côte "d\'Or"', "1.234", "4/6/21"],
    }


def test_the_one_sheet_with_the_table_is_found_and_two_are_asked_about(tmp_path):
    sheets = {"Notes": [["Sown late"], ["by", "hand"]], "Empty": [], "2023": PLOTS}
    assert read(save_workbook(tmp_path / "one.xlsx", sheets)) == {2: ["A", "1"]}
    both = save_workbook(tmp_path / "two.xlsx", sheets | {"2024": [["line", "yield"], ["B", 2]]})
    with pytest.raises(BadFile, match="any of the sheets 2023, 2024; say which with --sheet"):
        read(both)
    assert read(both, sheet="2024") == {2: ["B", "2"]}
    with pytest.raises(BadFile, match='no sheet is called "2025"; choose from Notes, 2023, 2024'):
        read(both, sheet="2025")


def test_a_cell_merged_down_a_column_holds_for_its_rows(tmp_path):
    rows = [["Title"], ["rep", "line"], [1, "A"], [None, "B"], [2, "C"]]
    path = save_workbook(tmp_path / "book.xlsx", {"Plots": rows}, merged=["A1:B1", "A3:A4"])
    assert read(path) == {3: ["1", "A"], 4: ["1", "B"], 5: ["2", "C"]}


def test_a_number_keeps_its_value_beside_text_with_decimal_commas(tmp_path):
    path = save_workbook(tmp_path / "book.xlsx", {"Plots": [["line", "yield"], ["A", 1.234], ["B", "2,5"]]})
    texts = [cells[1] for cells in read(path).values()]
    assert [parse_number(text, decimal_marks(texts)) for text in texts] == [1.234, 2.5]


def test_what_is_not_a_whole_workbook_is_refused(tmp_path):
    whole = save_workbook(tmp_path / "book.xlsx", {"Plots": PLOTS}).read_bytes()
    (tmp_path / "cut.xlsx").write_bytes(whole[: len(whole) // 2])
    with zipfile.ZipFile(tmp_path / "plots.zip", "w") as archive:
        archive.writestr("plots.csv", "line\nA\n")
    for name in ("cut.xlsx", "plots.zip"):
        with pytest.raises(BadFile, match=f"{name}: this is a zip archive, or a workbook that is damaged"):
            read(tmp_path / name)


def test_written_text_is_never_a_formula_a_number_or_a_link():
    write_workbook(file := io.BytesIO(), ["name"], [["=1+1"], ["007"], ["https://example.org"], [2.5]])
    cells = [cell for [cell] in openpyxl.load_workbook(file).active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        *(("=1+1", "s", None), ("007", "s", None), ("https://example.org", "s", None), (2.5, "n", None))
    ]


def test_a_table_too_wide_for_a_sheet_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "wide.xlsx").write_text("earlier")
    with pytest.raises(Refusal, match="Export as CSV"):
        write_table(path, ["m"] * 20_000, [])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("wide.xlsx", "earlier")]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text("'=+-@\",;\t é0A_x#", min_size=1).map(tidy).filter(bool), min_size=1),
    st.sampled_from(["csv", "xlsx"]),
)
def test_any_name_loads_back_as_it_was_written(tmp_path_factory, names, suffix):
    path = tmp_path_factory.mktemp("round") / f"table.{suffix}"
    write_table(path, ["kind", "name", "value"], [["line", name, 1] for name in names])
    assert [row.cells[1] for row in read_table(Source(path), lambda cells: cells.count("name"))] == names
