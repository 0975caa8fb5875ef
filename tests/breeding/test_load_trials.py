import pytest
from django.core.management import CommandError
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from breeding.models import Germplasm, Location, Observation, Plot, Trait, Trial
from tests.breeding.stored import plots, trials, values

FIELD = """trial,location,year,rep,plot,row,col,line,yield,height
T,North,2024,1,1,1,1,007,4.5,40
T,North,2024,1,2,1,2,=Côte,0,
T,North,2024,1,2,1,2,=Côte,0.5,41
T,North,2024,2,1,2,1,=Côte,-1.25,42
T,South,2024,1,1,1,1,007,3.5,43
"""


def test_a_zero_is_a_value_and_a_blank_is_not(load, winnow):
    load("line,yield\nA,0\nB,3\nC,\n")
    assert [row["value"] for row in winnow("export", "observations").rows] == ["0.0", "3.0"]
    assert Plot.objects.count() == 3


def test_names_stay_text(load):
    names = ["#12", "007", "1E5", "33-16", "7", "Max", "NA", "NA1", "ND"]
    printed = load("line,yield\n" + "".join(f"{name},1\n" for name in names))
    assert [name for name, _ in values()] == names
    assert '"7" and "007"' in printed.err


def test_codes_for_a_missing_number_can_be_names(load):
    load("site,treatment,line,yield\nND,none,A,1\nND,NA,B,ND\n")
    assert plots("trial__location__name", "treatment") == [("A", "ND", "none"), ("B", "ND", "")]


def test_an_unknown_line_is_refused_with_a_suggestion(load, winnow, write):
    load("line,yield\nPBA Jumbo,1\n")
    with pytest.raises(CommandError, match=r'row 2, column "line": unknown line "PBA Jumb" \(did you mean "PBA Jumbo"'):
        winnow("load", "trials", write("line,yield\nPBA Jumb,1\n", "next.csv"))


def test_clashing_plots_are_listed_and_all_kept(load):
    content = "rep,plot,row,col,line,yield\n1,1,1,1,A,1\n2,1,1,1,A,2\n2,1,1,2,B,3\n"
    preview = load(content, "--dry-run").err
    assert "row 1 column 1" in preview
    assert "plot 1 of replicate 2" in preview
    load(content)
    assert Plot.objects.count() == 3


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("line,yield\nA,1\n", ["data"]),
        ("site,year,line,yield\nN,2023,A,1\nN,2024,A,2\n", ["N_2023", "N_2024"]),
        ("trial,site,line,yield\nT,N,A,1\nT,S,A,2\n", ["T_N", "T_S"]),
        ("trial,env,line,yield\nT,E1,A,1\nT,E2,A,2\n", ["T_E1", "T_E2"]),
        ("trial,site,line,yield\nT1,Dow,A,1\nt1,DOW,B,2\nT1,Dow.,C,3\nT1,Dow,D,4\n", ["T1"]),
    ],
)
def test_which_trials_a_file_holds(load, content, names):
    load(content)
    assert trials() == names


def test_trials_are_approved_unless_loaded_as_drafts(load):
    load("trial,line,yield\nT1,A,1\n")
    load("trial,line,yield\nT2,A,1\n", "--draft")
    assert list(Trial.objects.values_list("status", flat=True)) == ["approved", "draft"]


@pytest.mark.parametrize(("heading", "cells"), [("is_check", "TF"), ("type", "TF"), ("type", "CT"), ("check", "10")])
def test_checks_are_told_from_test_lines(load, heading, cells):
    load(f"line,{heading},yield\nA,{cells[0]},1\nB,{cells[1]},2\n", "--column", f"entry_type={heading}")
    assert plots("entry_type") == [("A", "check"), ("B", "test")]


@pytest.mark.parametrize(
    "footer", ["Total,,9\n", "Mean,,4.5\nLSD (0.05),,1\nCV%,,12\n", "Source: field book\n", "Mean,,4\nNote: hail,,\n"]
)
def test_totals_and_footnotes_are_left_out(load, footer):
    assert "of totals or notes, left out: 4" in load("line,rep,yield\nA,1,4\nB,1,5\n" + footer).err
    assert plots() == [("A",), ("B",)]


def test_a_registered_line_is_never_a_total(load, programme):
    Germplasm.objects.create(programme=programme, name="Total")
    load("line,yield\nA,4\nTotal,5\n")
    assert values() == [("A", 4), ("Total", 5)]


@pytest.mark.parametrize("content", ["line,yield\n,t/ha\nA,4\n", "line,yield (t/ha)\nA,4\n"])
def test_a_stated_unit_is_kept_and_checked(load, content):
    load(content, "--trait", "yield")
    assert (values(), Trait.objects.get().unit) == ([("A", 4)], "t/ha")
    with pytest.raises(CommandError, match="says kg/ha, but yield is kept in t/ha"):
        load(content.replace("t/ha", "kg/ha"), name="next.csv")


def test_percentages_are_read_as_shown(load):
    load("line;yield\nA;12,5%\nB;1,125 %\n")
    assert (values(), Trait.objects.get().unit) == ([("A", 12.5), ("B", 1.125)], "%")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("trial,line,yield\nT,A,1\n,B,2\n", 'row 3, column "trial": the trial is empty'),
        ("trial,site,line,yield\nT,N,A,1\nT,,B,2\n", "row 3.*the location is empty"),
        ("rep,line,yield\n1,A,1\n,B,2\n2,A,3\n,B,4\n", 'row 3, column "rep".*merged cell'),
        ("line,rep,yield\nA,1,1\n,2,2\n", 'row 3, column "line": there is a value but no line'),
        ("row,line,yield\n1.5,A,1\n", 'row 2, column "row": "1.5" is not a whole number'),
        ("discard,line,yield\nmaybe,A,1\n", '"maybe" is not yes or no'),
        ('line,yield\nA,4.12\nB,3.9\nC,"4,125"\n', "row 4.*far above the other values"),
        ("line,yield\nA,-1.5\nB,-999\n", "row 3.*--missing=-999"),
        ("line,yield\nA,3\nB,-9\n", "row 3.*--missing=-9"),
        ("line,gen,yield\nA,F5,1\n", "--column germplasm=HEADER"),
        ("line,yield,Yield\nA,1,2\n", "2 columns hold the trait yield"),
        ("line,yield\nA,1,5\nB,2,5\n", "every row has more cells"),
        ("line,value\nA,1\n", "values of which trait"),
        ("line,trait,score\nA,rust,1\n", "--column value=HEADER"),
        ("line,trait,value\nA,yield,1\nA,yield,2\n", "row 3.*same plot, trait and subsample"),
        ("line,trait,value,unit\nA,yield,1,t\nB,yield,900,kg\n", "several units"),
        ("line,location,yield\nA,42.44 ; -76.46,1\n", "GPS reading"),
        ("line,yield\n", "no rows below the header"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content)
    assert not Germplasm.objects.exists()


def test_a_value_outside_the_range_is_refused(load, programme):
    Trait.objects.create(programme=programme, name="rust", maximum=9)
    with pytest.raises(CommandError, match='row 2, column "Rust": 12 is above the maximum'):
        load("line,Rust\nA,12\n")


def test_codes_for_missing_values(load):
    printed = load("line,yield\nA,1\nB,-999\nC,0.0\nD,lost\n", "--missing", "0", "--missing", "lost")
    assert values() == [("A", 1)]
    assert "-999 was read as missing" in printed.err


def test_the_decimal_mark_can_be_given(load):
    load("line;yield\nA;1.234\n", "--decimal", "comma")
    assert values() == [("A", 1234)]


def test_a_row_pasted_twice_is_read_once(load):
    assert "read once: 3" in load("plot,line,yield\n1,A,4\n1,A,4\n2,B,5\n").err
    assert values() == [("A", 4), ("B", 5)]


def test_equal_subsamples_all_count(load):
    load("plot,line,yield\n1,A,4\n1,A,4\n1,A,7\n")
    assert (values(), Plot.objects.count()) == ([("A", 4), ("A", 4), ("A", 7)], 1)


def test_skipped_rows_leave_nothing_behind(load):
    load("trial,site,year,line,yield,rust\nT,N,2024,A,1,\nT,N,2O24,B,2,\nU,S,2024,C,x,3\n", "--skip-bad-rows")
    assert trials() == ["T"]
    assert [model.objects.get().name for model in (Germplasm, Location, Trait)] == ["A", "N", "yield"]


def test_a_long_table_is_read_by_its_trait_column(load):
    load("line,rep,trait,value\nA,1,yield,4\nA,1,height,40\nA,2,yield,5\nA,1,colour,red\n")
    assert values("rep") == [("A", "1", 4), ("A", "2", 5)]
    assert values(trait="height") == [("A", 40)]
    assert (Plot.objects.count(), Observation.objects.get(trait__name="colour").text) == (2, "red")


def test_an_export_loads_back_as_it_was(load, winnow):
    load(FIELD)
    exported = winnow("export", "observations").out
    assert load(exported, name="export.csv").last_line == "Nothing changed."
    load(exported, "--programme", "Copy")
    assert winnow("export", "observations", "--programme", "Copy").out == exported


@settings(
    max_examples=10,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    st.permutations(FIELD.splitlines()[1:]),
    st.permutations(range(10)),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_order_separator_and_encoding_change_nothing(load, rows, order, separator, encoding):
    table = [line.split(",") for line in (FIELD.splitlines()[0], *rows)]
    shuffled = "".join(separator.join(cells[place] for place in order) + "\n" for cells in table).encode(encoding)

    def outcome(first, second):
        with transaction.atomic():
            load(first)
            assert load(second, "--overwrite").last_line == "Nothing changed."
            found = values("trial__name", "rep", "number", "row", "column"), Observation.objects.count()
            transaction.set_rollback(True)
        return found

    assert outcome(shuffled, FIELD) == outcome(FIELD, shuffled)
