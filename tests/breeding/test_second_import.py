import pytest
from django.core.management import CommandError

from breeding.models import Observation, Plot, Trial
from tests.breeding.stored import plots, trials, values

FIRST = """trial,rep,plot,row,col,line,yield
T,1,101,1,1,A,4
T,1,102,1,2,B,5
T,2,201,2,1,B,6
T,2,202,2,2,A,7
"""
TWO_SITES = "trial,site,year,line,yield\nT,N,2024,A,1\nT,S,2024,A,2\n"


@pytest.mark.parametrize(
    "later",
    [
        "trial,plot,line,height\nT,202,A,47\nT,101,A,44\n",
        "trial,row,col,line,height\nT,2,2,A,47\nT,1,1,A,44\n",
        "trial,rep,line,height\nT,2,A,47\nT,1,A,44\n",
        "trial,line,yield,height\nT,A,7,47\nT,A,4,44\n",
        "trial,rep,plot,line,height\nt,2.0,,A,47\nt,NA,0101,A,44\n",
    ],
)
def test_a_later_trait_finds_its_plots_with_fewer_columns(load, later):
    load(FIRST)
    load(later)
    assert values("number", trait="height") == [("A", "101", 44), ("A", "202", 47)]
    assert Plot.objects.count() == 4


@pytest.mark.parametrize("rows", ["T,A,44\nT,A,47\n", "T,A,\nT,A,47\n", "T,A,44\n"])
def test_row_order_never_decides_between_plots(load, rows):
    load(FIRST)
    with pytest.raises(CommandError, match=r"row 2: cannot tell which stored plot"):
        load("trial,line,height\n" + rows)


def test_reordered_plots_without_numbers_are_not_doubled(load):
    load("line,yield\nA,5\nA,\n")
    assert load("line,yield\nA,\nA,5\n").last_line == "Nothing changed."


def test_a_corrected_value_needs_overwrite_and_keeps_the_old_one(load):
    load(FIRST)
    corrected = FIRST.replace("A,4", "A,4.4")
    with pytest.raises(CommandError, match=r'row 2, column "yield": the stored value is 4, not 4\.4'):
        load(corrected)
    load(corrected, "--overwrite")
    assert values()[0] == ("A", 4.4)
    assert Observation.objects.get(retracted_by__isnull=False).value == 4


@pytest.mark.parametrize(
    ("row", "role", "plot"),
    [
        ("T,1,101,1,1,C,4", "germplasm", ("C", "1", "101", 1)),
        ("T,2,101,1,1,A,4", "rep", ("A", "2", "101", 1)),
        ("T,1,111,1,1,A,4", "plot", ("A", "1", "111", 1)),
        ("T,1,101,3,1,A,4", "row", ("A", "1", "101", 3)),
    ],
)
def test_a_corrected_layout_changes_the_plot_and_adds_none(load, row, role, plot):
    load(FIRST)
    corrected = FIRST.replace("T,1,101,1,1,A,4", row)
    with pytest.raises(CommandError, match=f"row 2.*the stored plot has {role}"):
        load(corrected)
    load(corrected, "--overwrite")
    assert plot in plots("rep", "number", "row")
    assert (Plot.objects.count(), Observation.objects.count()) == (4, 4)


def test_an_empty_cell_erases_nothing(load):
    load(FIRST)
    assert "stored value is kept: 2" in load(FIRST.replace("A,4", "A,"), "--overwrite").err
    assert len(values()) == 4


def test_plots_that_share_a_number_are_found_by_line(load):
    load("plot,line,yield\n1,A,4\n1,B,5\n")
    load("plot,line,height\n1,B,45\n1,A,44\n")
    assert (values(trait="height"), Plot.objects.count()) == ([("A", 44), ("B", 45)], 2)


def test_a_skipped_row_does_not_hand_its_plot_to_another_line(load):
    load("plot,line,yield\n1,A,4\n")
    load("plot,line,yield\n1,A,x\n1,B,5\n", "--overwrite", "--skip-bad-rows")
    assert values() == [("A", 4), ("B", 5)]


def test_a_trial_may_come_a_replicate_at_a_time(load):
    load("trial,rep,plot,line,yield\nT,1,1,A,4\nT,1,2,B,5\n")
    assert "2 new plots joined" in load("trial,rep,plot,line,yield\nT,2,1,A,6\nT,2,2,B,7\n").err
    assert values("rep") == [("A", "1", 4), ("A", "2", 6), ("B", "1", 5), ("B", "2", 7)]


def test_a_mended_file_adds_the_rows_that_were_skipped(load):
    load("plot,line,yield\n1,A,x\n1,A,5\n2,B,6\n", "--skip-bad-rows")
    load("plot,line,yield\n1,A,4\n1,A,5\n2,B,6\n")
    assert values() == [("A", 4), ("A", 5), ("B", 6)]


def test_a_name_used_at_a_second_site_is_a_second_trial(load):
    load("trial,site,line,yield\nT,N,A,1\n")
    load("trial,site,line,yield\nT,S,A,2\n")
    assert values("trial__name") == [("A", "T", 1), ("A", "T_S", 2)]


def test_sites_tell_trials_apart_without_the_year(load):
    load(TWO_SITES)
    load("trial,site,line,height\nT,S,A,42\nT,N,A,41\n")
    assert values("trial__name", trait="height") == [("A", "T_N_2024", 41), ("A", "T_S_2024", 42)]


def test_a_name_that_fits_two_trials_is_refused(load):
    load(TWO_SITES)
    with pytest.raises(CommandError, match="T could be T_N_2024, T_S_2024"):
        load("trial,line,height\nT,A,40\n")


def test_a_trial_that_fits_two_sites_is_refused(load):
    load("trial,line,yield\nT,A,1\n")
    with pytest.raises(CommandError, match="fits several trials of this file"):
        load(TWO_SITES)


def test_a_renamed_trial_is_still_found(load):
    load(FIRST)
    Trial.objects.update(name="Stage 2")
    load("trial,plot,line,height\nT,101,A,44\n")
    assert trials() == ["Stage 2"]


def test_a_file_without_the_trial_column_points_to_its_neighbour(load):
    load(TWO_SITES)
    assert "new trial beside T_N_2024" in load("site,year,line,height\nN,2024,A,40\n").err


def test_an_unrelated_file_of_the_same_name_is_not_merged(load):
    load("line,yield\nA,1\n")
    with pytest.raises(CommandError, match="another file of this name"):
        load("line,yield\nB,2\n")
    load("line,yield\nB,2\n", "--trial", "data")
    assert values("trial__name") == [("A", "data", 1), ("B", "data", 2)]


def test_a_copy_under_another_name_is_pointed_out(load):
    load("line,yield\nA,1\nB,2\nC,3\nD,4\n")
    assert "same values as data" in load("line;yield\nD;4\nA;1\nB;2\nC;3\n", name="copy.csv").err
