"""Public files, as their owners saved them."""

from datetime import date

import pytest

from breeding.models import Germplasm, Location, Observation, Plot, Trait, Trial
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


def load(winnow, *paths):
    return winnow("load", "auto", *(reference(f"formats/{path}") for path in paths), "--create-missing")


def values(**plot):
    found = Observation.objects.filter(plot__in=Plot.objects.filter(**plot))
    return {seen.trait.name: seen.trait.show(seen.value, seen.text) for seen in found}


def test_a_breedbase_download(winnow):
    load(winnow, "breedbase/phenotype_download.csv")
    assert (Plot.objects.count(), Plot.objects.filter(entry_type="check").count()) == (55, 6)
    assert Trait.objects.count() == Trait.objects.filter(ontology_id__startswith="CO_334:").count() == 63
    plot, trial = Plot.objects.get(number="1122"), Trial.objects.get()
    assert (plot.germplasm, plot.row, plot.column) == (Germplasm.objects.called("TMS 00/0070").get(), 7, 14)
    assert (plot.germplasm.name, trial.planted_on, trial.design) == ("IITA-TMS-IBA000070", date(2019, 7, 18), "Alpha")
    measured = values(number="1122")
    assert measured["dry matter content percentage"] == "39.1"
    assert measured["fresh storage root weight per plot"] == "12.3"


def test_the_breedbase_template_of_one_trial(winnow):
    load(winnow, "breedbase/trial_upload_single.csv")
    plot = Plot.objects.get(name="plot_name5")
    assert (plot.germplasm.name, plot.block, plot.row, plot.column) == ("test_accession3", "2", 1, 2)


def test_the_surplus_cell_of_breedbases_template_of_several_trials_shifts_nothing(winnow):
    assert "25 cells under 24 headings" in load(winnow, "breedbase/trial_upload_multi.csv").err
    assert [trial.plots.count() for trial in Trial.objects.all()] == [5] * 4
    first = Plot.objects.earliest("pk")
    assert (first.germplasm.name, first.trial.planted_on) == ("UG120002", date(1999, 6, 4))
    assert (first.number, first.rep, first.row, first.column) == ("1", "2", 10, 1)


@pytest.mark.parametrize(("export", "plots", "observations"), [("table", 5, 15), ("database", 2, 5)])
def test_field_book_from_its_field_and_traits_to_its_export(winnow, export, plots, observations):
    load(winnow, "fieldbook/field_import.csv", "fieldbook/traits_csv.trt", f"fieldbook/export_{export}_retyped.csv")
    plot = Plot.objects.get(name="13RPN00005")
    assert (counts(), plot.row, plot.column, plot.germplasm.name) == ((1, 200, 169), 1, 5, "G980172W")
    assert (Observation.objects.values("plot").order_by().distinct().count(), Observation.objects.count()) == (
        plots,
        observations,
    )
    assert values(name="13RPN00001") == {"height": "75", "color": "Blue", "lodging": "27"}


def test_an_old_field_book_export_keeps_its_zeros(winnow):
    load(winnow, "fieldbook/export_database_old.csv")
    assert (Plot.objects.count(), Trait.objects.count(), Observation.objects.count()) == (15, 2, 28)
    assert Observation.objects.filter(value=0).count() == 2 and not Location.objects.exists()
    assert values(name="test_trial21")["dry matter content"] == "42"
