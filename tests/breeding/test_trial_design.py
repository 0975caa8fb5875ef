import shlex

import pytest
from django.core.management import CommandError
from django.urls import reverse

from breeding.models import Germplasm, GermplasmList, ListEntry, Observation, Plot, Trial
from tests.breeding.small_trials import member, observe, plots, trait

LAYOUT = ("number", "germplasm__name", "rep", "block", "row", "column", "entry_type")


@pytest.fixture
def design(winnow, programme):
    lines = Germplasm.objects.bulk_create(Germplasm(programme=programme, name=f"L{n}") for n in range(9))
    for name, own in (("Stage 1", lines[:8]), ("Best", lines[1:3])):
        listed = GermplasmList.objects.create(programme=programme, name=name)
        ListEntry.objects.bulk_create(ListEntry(list=listed, germplasm=one, position=n) for n, one in enumerate(own))
    common = ("--list", "stage 1", "--check", "L0", "--check", "L8", "--columns", 3)
    return lambda kind, name, *flags: winnow("design", kind, "--name", name, *common, *flags)


@pytest.mark.parametrize(
    ("kind", "flags", "count"),
    [
        ("crd", (), 27),
        ("rcbd", ("--reps", 2), 18),
        ("alpha", (), 18),
        ("augmented", ("--blocks", 3), 13),
        ("p-rep", ("--repeat", "Best"), 13),
    ],
)
def test_a_design_is_a_draft_that_its_recorded_command_repeats(design, winnow, kind, flags, count):
    design(kind, "It's one", *flags)
    trial = Trial.objects.get()
    layout = list(trial.plots.values_list(*LAYOUT))
    assert (trial.status, trial.design.lower(), len(layout)) == ("draft", kind, count)
    assert len({plot[4:6] for plot in layout}) == count and layout[3][4:6] == (2, 3)
    assert {plot[1] for plot in layout if plot[-1] == "check"} == {"L0", "L8"}
    winnow(*shlex.split(trial.notes.partition("Made by: winnow ")[2]), "--name", "It/s one")
    assert list(Trial.objects.latest("pk").plots.values_list(*LAYOUT)) == layout
    assert len(set(Plot.objects.values_list("name", flat=True))) == 2 * count


def test_without_a_seed_each_trial_has_its_own_layout(design):
    design("rcbd", "A")
    design("rcbd", "B")
    first, second = (list(trial.plots.values_list("germplasm")) for trial in Trial.objects.all())
    assert first != second


@pytest.mark.parametrize(
    ("flags", "message"),
    [(("--check", "L99"), '"L99"'), (("--name", "taken"), "already a trial"), (("--list", "None"), "Best, Stage 1")],
)
def test_a_refused_design_stores_nothing(design, programme, flags, message):
    Trial.objects.create(programme=programme, name="Taken")
    with pytest.raises(CommandError, match=message):
        design("rcbd", "New", *flags)
    assert Trial.objects.count() == 1 and not Plot.objects.exists()


def test_values_from_field_book_find_their_plots_by_id_alone(design, winnow, load):
    design("alpha", "Site <1>")
    rows = winnow("trial", "fieldbook", "Site <1>").rows
    assert list(rows[0])[:8] == ["plot_id", "row", "column", "plot", "rep", "block", "germplasm", "entry_type"]
    load("plot_id,height\n" + "".join(f"{row['plot_id']},{row['plot']}\n" for row in reversed(rows)))
    stored = Observation.objects.values_list("plot__number", "value")
    assert Plot.objects.count() == len(stored) == 18 and all(int(number) == value for number, value in stored)


def test_the_form_makes_a_trial_whose_file_any_member_can_fetch(design, programme):
    url, form = reverse("admin:breeding_trial_design") + "?design=alpha", {"list": "Stage 1", "columns": 3}
    breeder, viewer = member(programme), member(programme, "viewer")
    assert viewer.post(url, form | {"name": "No"}).status_code == 403
    assert "holds all 8 lines" in breeder.post(url, form | {"name": "No", "block_size": 8}).text
    page = breeder.post(url, form | {"name": 'A/B "1"?', "check": "L8\r\nL0"}, follow=True)
    assert "efficiency factor is 0.6667" in page.text and "Layout: replicates by colour" in page.text
    file = viewer.get(reverse("admin:breeding_trial_fieldbook", args=[Trial.objects.get().pk]))
    assert file["Content-Disposition"] == 'attachment; filename="A-B-1.csv"'
    assert len(file.getvalue().splitlines()) == 19


def test_loaded_plots_get_ids_that_stay_and_shared_ids_are_refused(winnow, programme):
    plots(programme, [{"number": "1", "rep": "1"}, {"number": "1", "rep": "2"}, {"name": "T1_N1"}])
    for _ in range(2):
        assert [row["plot_id"] for row in winnow("trial", "fieldbook", "T1").rows] == ["T1-2_N1", "T1-2_N2", "T1_N1"]
    plots(programme, [{"name": "T1_N1"}], "T2")
    with pytest.raises(CommandError, match="these are shared: T1_N1"):
        winnow("trial", "fieldbook", "T2")


def test_a_draft_goes_with_its_plots_until_it_has_values(design, programme):
    design("rcbd", "Used")
    design("rcbd", "Spare")
    observe(Plot.objects.filter(trial__name="Used").first(), trait(programme, "height"), 0)
    breeder = member(programme)
    for trial in Trial.objects.all():
        breeder.post(reverse("admin:breeding_trial_delete", args=[trial.pk]), {"post": "yes"})
    assert (Trial.objects.get().name, Plot.objects.count()) == ("Used", 27)
