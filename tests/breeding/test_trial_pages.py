from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from breeding.models import Observation, Trait
from core.sections import Link
from tests.breeding.small_trials import member, observe, plots, trait


@pytest.fixture
def breeder(programme):
    return member(programme)


def sections(client, row, **query):
    return {section.title: section for section in client.get(Link.to(row).url, query).context["page"].sections}


def cells(section, key="z"):
    return [figure["data"][1][key] for figure in section.figures]


def test_the_map_shows_every_kind_of_trait(breeder, programme):
    field = plots(programme, [{"row": 1, "column": column, "line": "<b>"} for column in (1, 2, 3)])
    rust, sown = trait(programme, "rust"), trait(programme, "sown", kind="date")
    colour = trait(programme, "colour", kind="categorical", categories="W=white | R=red")
    due = trait(programme, "due", kind="date", formula="sown + rust")
    for plot, readings in zip(field, [(0, 19844, "R"), (3, 19845, "W")], strict=False):
        for one, reading in zip((rust, sown, colour), readings, strict=True):
            observe(plot, one, reading)
    maps = {one: sections(breeder, field[0].trial, trait=one.pk)["Field map"] for one in (rust, colour, due)}
    assert (cells(maps[rust]), cells(maps[rust], "text")) == ([[[0, 3, None]]], [[["0", "3", ""]]])
    assert cells(maps[colour], "text") == [[["R (red)", "W (white)", ""]]]
    assert cells(maps[due], "hovertext")[0][0][1] == "Row 1, column 2<br>&lt;b&gt;, plot 2: 2024-05-05"


def test_no_plot_vanishes_from_the_map(breeder, programme):
    restarting = [{"rep": rep, "row": 1, "column": column} for rep in "123" for column in (1, 2, 3)]
    field = plots(programme, [*restarting, {"rep": "3", "row": 1, "column": 3}, {"rep": "1", "row": 2}])
    height = trait(programme, "height")
    for place, plot in enumerate(field):
        observe(plot, height, place)
    page = sections(breeder, field[0].trial)
    assert cells(page["Field map"]) == [[[0, 1, 2]], [[3, 4, 5]], [[6, 7, None]]]
    assert [row[-1] for row in page["Plots without a place of their own"].rows] == ["8", "9", "10"]
    assert len(page["Field map"].warnings) == 3


def test_a_zero_survives_every_screen(breeder, programme):
    (plot,), rust = plots(programme, [{}]), trait(programme, "rust", minimum=0)
    trait(programme, "twice", formula="rust * 2")
    form = {"plot": plot.pk, "trait": rust.pk, "entered": "0", "subsample": 1}
    breeder.post(reverse("admin:breeding_observation_add"), form)
    seen, viewer = Observation.objects.get(value=0), member(programme, "viewer")
    assert breeder.get(Link.to(seen).url).context["adminform"].form["entered"].value() == "0"
    assert sections(viewer, seen)[""].facts[0] == ("Value", "0")
    assert [section.rows[0][1] for section in sections(viewer, plot).values()] == ["0", "0"]
    assert ">0</td>" in viewer.get(Link.to_list("", Observation).url).text
    assert ("Valid values", "from 0") in sections(viewer, rust)[""].facts


@pytest.mark.parametrize(
    ("fields", "entered", "outcome"),
    [
        ({}, "1,5", (1.5, "")),
        ({}, "1,500", "is unclear"),
        ({"kind": "date"}, "2 May 2024", (19845, "")),
        ({"kind": "date"}, "02/05/2024", "could be either of two"),
        ({"kind": "date", "maximum": 19844}, "2024-05-02", "above the maximum of 2024-05-01"),
        ({"kind": "ordinal", "categories": "0=none | 1=some"}, "None", (0, "")),
        ({"kind": "ordinal", "categories": "1=none | 9=dead", "minimum": 1, "maximum": 9}, "4", (4, "")),
        ({"kind": "categorical", "categories": "R=red"}, "red", (None, "R")),
        ({"kind": "categorical", "categories": "R=red"}, "blue", "not a category"),
        ({"kind": "text"}, "007", (None, "007")),
    ],
)
def test_a_value_is_taken_as_typed(breeder, programme, fields, entered, outcome):
    form = {"plot": plots(programme, [{}])[0].pk, "trait": trait(programme, "t", **fields).pk, "subsample": 1}
    response = breeder.post(reverse("admin:breeding_observation_add"), form | {"entered": entered})
    stored = list(Observation.objects.values_list("value", "text"))
    assert (outcome in response.text and not stored) if isinstance(outcome, str) else stored == [outcome]


def test_excluding_keeps_a_value_whole_and_retyping_unconfirms_it(breeder, programme):
    seen = observe(
        plots(programme, [{}])[0], trait(programme, "t"), 1 / 3, confirmed=True, observed_on=date(2024, 5, 2)
    )
    form = {
        "plot": seen.plot_id,
        "trait": seen.trait_id,
        "subsample": 1,
        "confirmed": "on",
        "observed_on": "2024-05-02",
    }
    breeder.post(Link.to(seen).url, form | {"entered": seen.trait.show(1 / 3), "excluded_because": "ducks"})
    assert Observation.objects.values_list("value", "excluded_because").get() == (1 / 3, "ducks")
    assert {date(2024, 5, 2), "excluded: ducks"} < set(sections(breeder, seen.plot)["Observations"].rows[0])
    breeder.post(Link.to(seen).url, form | {"entered": "2"})
    assert Observation.objects.values_list("value", "confirmed").get() == (2, False)


def test_the_trait_form_takes_dates_and_protects_formulas(breeder, programme):
    form = {"programme": programme.pk, "name": "sown", "kind": "date", "direction": "higher", "collapse": "mean"}
    breeder.post(reverse("admin:breeding_trait_add"), form | {"minimum": "2024-05-01"})
    sown = Trait.objects.get(minimum=19844)
    assert breeder.get(Link.to(sown).url).context["adminform"].form["minimum"].value() == "2024-05-01"
    due = trait(programme, "due", kind="date", formula="sown + 90")
    breeder.post(Link.to(sown).url, form | {"name": "sown on"})
    assert Trait.objects.get(pk=due.pk).formula == "{sown on} + 90"
    refused = breeder.post(reverse("admin:breeding_trait_delete", args=[sown.pk]), {"post": "yes"})
    assert "The formula of due" in refused.text and Trait.objects.count() == 2
    breeder.post(f"{reverse('admin:breeding_trait_examples')}?programme={programme.pk}")
    file = breeder.get(reverse("admin:breeding_trait_fieldbook"), {"q": "absorbance"})
    assert len(file.text.splitlines()) == 1 + 3


def test_pages_run_the_same_queries_whatever_they_hold(breeder, programme):
    counts = []
    for size in (2, 12):
        field = plots(programme, [{"row": 1, "column": n, "line": f"{size}-{n}"} for n in range(size)], f"T{size}")
        for number in range(size // 2):
            one = trait(programme, f"t{size}_{number}")
            trait(programme, f"d{size}_{number}", formula=f"{one} + 1")
            Observation.objects.bulk_create(Observation(plot=plot, trait=one, value=1) for plot in field)
        urls = [Link.to(row).url for row in (field[0].trial, field[0], one)]
        urls += [Link.to_list("", type(row)).url for row in (field[0].trial, field[0], one, Observation())]
        urls.append(Link.to_list("", Observation, trial=field[0].trial_id, q=f"T{size} {size}-1").url)
        with CaptureQueriesContext(connection) as queries:
            responses = [breeder.get(url) for url in urls]
        assert {response.status_code for response in responses} == {200}
        counts.append((len(queries), responses[-1].context["cl"].result_count))
    assert counts == [(counts[0][0], 1), (counts[0][0], 3 * 6)]
