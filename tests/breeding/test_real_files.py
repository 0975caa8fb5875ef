"""Public files, as their owners saved them."""

import pytest
from django.core.management import CommandError

from breeding.models import Germplasm, Observation, Parentage, Plot, Trait, Trial
from tests.reference import reference


def counts():
    return tuple(model.objects.count() for model in (Trial, Plot, Germplasm))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("trials/nebraska_nursery/data.csv", (1, 224, 56)),
        ("trials/lupin_sites/data.csv", (3, 1236, 337)),
        ("trials/met_swedish_wheat/data.csv", (18, 1069, 30)),
        ("formats/breedbase/trial_upload_single.csv", (1, 8, 4)),
        ("formats/fieldbook/field_import.csv", (1, 200, 169)),
        ("genomics/maize/mdp_traits.txt", (1, 301, 301)),
    ],
)
def test_plot_files_load_unaided_and_only_once(winnow, path, expected):
    winnow("load", "trials", reference(path), "--create-missing")
    assert counts() == expected
    assert winnow("load", "trials", reference(path), "--overwrite").last_line == "Nothing changed."


def test_a_breedbase_download_gives_only_its_traits(winnow):
    winnow("load", "trials", reference("formats/breedbase/phenotype_download.csv"), "--create-missing")
    assert not Trait.objects.exclude(name__contains="|").exists()
    assert Plot.objects.filter(entry_type="check").count() == 6
    assert Observation.objects.filter(plot__number="1122", trait__name__startswith="dry matter", value=39.1).exists()


def test_rows_wider_than_their_header_are_refused(winnow):
    with pytest.raises(CommandError, match="add the missing heading"):
        winnow("load", "trials", reference("formats/breedbase/trial_upload_multi.csv"), "--create-missing")


def test_a_breedbase_pedigree(winnow):
    winnow("load", "pedigree", reference("formats/pedigree/breedbase_pedigree_upload.txt"), "--create-missing")
    assert (Parentage.objects.count(), Parentage.objects.filter(male=None).count()) == (4, 1)


def test_four_years_of_maize(winnow):
    files = sorted(reference("programmes/g2f_maize").glob("plots_*.csv.gz"))
    winnow("load", "trials", *files, "--create-missing", "--trait", "yield=Grain Yield [bu/A]")
    assert counts() == (111, 61126, 2521)
    assert Plot.objects.filter(discarded=True).count() == 3208
