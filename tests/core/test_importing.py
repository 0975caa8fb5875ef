import pytest
from django.core.management import CommandError

from breeding.models import Germplasm, Observation, Trait
from core.models import Import, Programme

GOOD = "line,yield\nA,1\nB,2\n"


def test_the_file_is_kept_with_its_counts(winnow, write):
    winnow("load", "trials", write(GOOD), "--create-missing")
    record = Import.objects.get()
    assert b"".join(record.content()) == GOOD.encode()
    assert record.counts["new"]["observations"] == 2


def test_a_dry_run_reports_the_same_and_stores_nothing(winnow, write):
    words = ("load", "trials", write(GOOD), "--create-missing")
    preview = winnow(*words, "--dry-run")
    assert not Programme.objects.exists()
    assert preview.out.splitlines()[:-1] == winnow(*words).out.splitlines()[:-1]


def test_one_bad_file_keeps_the_others_out(winnow, write, programme):
    files = write(GOOD), write("line,yield\nC,1\nD,x\n", "bad.csv")
    with pytest.raises(CommandError, match=r'bad\.csv, row 3, column "yield": "x" is not a number'):
        winnow("load", "trials", *files, "--create-missing")
    assert not Import.objects.exists()
    assert not Germplasm.objects.exists()


@pytest.mark.parametrize("flags", [["--create-missing"], ["--overwrite"], []])
def test_the_same_file_twice_changes_nothing(winnow, write, flags):
    winnow("load", "trials", write(GOOD), "--create-missing")
    assert winnow("load", "trials", write(GOOD), *flags).last_line == "Nothing changed."
    assert Import.objects.count() == 1


def test_a_file_that_is_stored_whole_is_not_even_read(winnow, write):
    words = ("load", "trials", write(GOOD), "--create-missing")
    winnow(*words)
    assert "already loaded, as data.csv" in winnow(*words, "--skip-bad-rows").err


def test_a_file_is_read_again_once_its_other_trait_is_registered(winnow, write, programme):
    winnow("load", "trials", write(GOOD), "--create-missing")
    later = write("line,yield,height\nA,3,40\n", "later.csv")
    assert "Not loaded" in winnow("load", "trials", later).err
    Trait.objects.create(programme=programme, name="height")
    winnow("load", "trials", later)
    assert Observation.objects.get(trait__name="height").value == 40


def test_skipped_rows_are_counted_and_listed(winnow, write):
    printed = winnow("load", "trials", write(GOOD + "C,x\n"), "--create-missing", "--skip-bad-rows")
    assert "skipped: rows 1" in printed.out
    assert Import.objects.get().skipped == ['data.csv, row 4, column "yield": "x" is not a number']


def test_skipping_every_row_is_a_refusal(winnow, write, programme):
    Trait.objects.create(programme=programme, name="yield")
    with pytest.raises(CommandError, match="No row could be loaded"):
        winnow("load", "trials", write(GOOD), "--skip-bad-rows")


def test_a_file_that_is_not_there_is_named(winnow, tmp_path):
    with pytest.raises(CommandError, match=r"absent\.csv: cannot be read"):
        winnow("load", "trials", tmp_path / "absent.csv")


def test_a_presumed_encoding_is_stated(winnow, write):
    content = GOOD.replace("A", "Côte").encode("cp1252")
    assert "read as Western European" in winnow("load", "trials", write(content), "--create-missing").err
