"""From stored values to a fit, its suspects, a decision and the next fit. The trial is simulated."""

import numpy as np
import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.urls import reverse

from analysis.models import LineBlue, ModelDefinition, Run, TrialFit
from breeding.models import Observation, Plot
from core.models import Change, Programme
from core.sections import Link
from tests.breeding.small_trials import member, observe, plots, trait

SLIPPED = 14


@pytest.fixture
def slip(programme):
    """The one yield among 27 whose decimal point has slipped."""
    layouts = [{"line": f"L{n}", "rep": str(rep), "row": rep, "column": n} for rep in (1, 2, 3) for n in range(9)]
    grain, noise = trait(programme, "yield"), np.random.default_rng(2).normal(0, 0.1, 27)
    values = [(3 + place % 9 / 10 + noise[place]) * (10 if place == SLIPPED else 1) for place in range(27)]
    rows = [Observation(plot=p, trait=grain, value=v) for p, v in zip(plots(programme, layouts), values, strict=True)]
    return Observation.objects.bulk_create(rows)[SLIPPED]


def plots_fitted(winnow, *flags):
    run = Run.objects.get(pk=winnow("run", "spatial", *flags).last_line)
    return list(TrialFit.objects.filter(run__in=run.tree()).values_list("plots", flat=True))


def test_an_outlier_is_excluded_with_a_reason_and_can_come_back(winnow, slip):
    assert plots_fitted(winnow) == [27]
    (found,) = winnow("outliers", "list").rows
    assert (found["plot"], float(found["expected"])) == ("15", pytest.approx(3.5, abs=0.3))
    with pytest.raises(CommandError, match="Give a reason"):
        winnow("outliers", "exclude", found["id"], "--reason", " ")
    with pytest.raises(CommandError, match='no value "15"'):
        winnow("outliers", "exclude", found["id"], "15", "--reason", "slip")
    assert Observation.objects.usable().count() == 27

    winnow("outliers", "exclude", found["id"], "--reason", "slipped point")
    assert not winnow("outliers", "list").rows and Change.objects.first().reason == "slipped point"
    assert plots_fitted(winnow) == [26] and Observation.objects.count() == 27

    (decided,) = winnow("outliers", "list", "--reviewed").rows
    winnow("outliers", "restore", decided["id"])
    assert plots_fitted(winnow) == [27]  # the first run again, so the latest fit is not the newest
    assert winnow("outliers", "list").rows == [found]
    winnow("outliers", "keep", found["id"])
    assert not winnow("outliers", "list").rows and plots_fitted(winnow) == [27]


def test_the_pages_offer_it_to_those_who_may_decide(winnow, programme, slip):
    winnow("run", "spatial")
    technician, stranger = member(programme, "technician"), member(Programme.objects.create(name="Other"))
    page, review = reverse("admin:breeding_trial_outliers"), reverse("admin:breeding_trial_review")

    def field_map():
        sections = technician.get(Link.to(slip.plot.trial).url).context["page"].sections
        return next(section for section in sections if section.title == "Field map")

    before = field_map()
    assert np.argmax(before.figures[1]["data"][1]["z"]) == SLIPPED and not before.warnings
    ((key, _),) = technician.get(page).context["waiting_rows"]
    decision = {"key": key, "decision": "exclude", "reason": "ducks"}
    assert not stranger.get(page).context["waiting_rows"]
    stranger.post(review, decision | {"key": [key, f"o{slip.pk}"]})
    stranger.post(review, decision | {"key": f"o{slip.pk}"})
    assert member(programme, "viewer").post(review, decision).status_code == 403
    assert Observation.objects.usable().count() == 27
    assert "excluded: ducks" in technician.post(review, decision, follow=True).text
    assert "have changed since the latest fit" in field_map().warnings[0]


def test_a_derived_trait_is_analysed_and_its_outlier_is_traced_to_an_input(winnow, load_areas, programme, slip):
    trait(programme, "density", formula="yield / area")
    assert plots_fitted(winnow, "--trait", "density") == [27]
    assert [record.file_name for record in Run.objects.first().all_imports()] == ["areas.csv"]
    (found,) = winnow("outliers", "list").rows
    with pytest.raises(CommandError, match="rests on yield, area"):
        winnow("outliers", "exclude", found["id"], "--reason", "slip")
    winnow("outliers", "exclude", found["id"], "--reason", "slip", "--input", "yield")
    assert Observation.objects.exclude(excluded_because="").get() == slip


@pytest.fixture
def load_areas(winnow, write, slip):
    rows = "".join(
        f"{plot.germplasm},{plot.rep},{plot.number},2\n" for plot in Plot.objects.select_related("germplasm")
    )
    winnow("load", "trials", write(f"line,rep,plot,area\n{rows}", "areas.csv"), "--trial", "T1", "--create-missing")


def test_dates_are_analysed_as_days_of_the_year_and_words_not_at_all(winnow, programme):
    flowering, colour = trait(programme, "flowering", kind="date"), trait(programme, "colour", kind="categorical")
    for name, first_of_february in (("2023", 19389), ("2024", 19754)):
        for late, plot in enumerate(plots(programme, [{"line": "A"}, {"line": "B"}], name)):
            observe(plot, flowering, first_of_february + 4 * late)
            observe(plot, colour, "red")
    winnow("run", "spatial")
    blues = LineBlue.objects.order_by("germplasm__name")
    assert [(blue.trait, round(blue.blue)) for blue in blues] == [(flowering, 32), (flowering, 36)]
    with pytest.raises(CommandError, match="colour is a categorical trait"):
        winnow("run", "spatial", "--trait", colour)
    definition = ModelDefinition(programme=programme, name="colour", trait=colour)
    with pytest.raises(ValidationError, match="colour is a categorical trait"):
        definition.clean()
