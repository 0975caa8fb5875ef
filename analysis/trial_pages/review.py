"""The page on which possible outliers are reviewed."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from analysis.outliers.deciding import DECISIONS, decide
from analysis.outliers.finding import key_of, reviewed, waiting
from breeding.models import Plot, Trial
from breeding.trial_page.registry import beside_trial_list
from core.access import Action
from core.errors import Refusal
from core.sections import Link, Section
from core.text import some
from core.ui.pages import Page
from core.ui.scoped import programmes

ROWS_SHOWN = 100
_ABOUT = (
    "The rest of their trial does not explain these values, by its latest fit. They are analysed until you exclude "
    "them. About one clean trial in twenty has such a plot by chance, so exclude a value only for a reason."
)


@beside_trial_list
def outliers(trial_admin: Any, request: HttpRequest) -> HttpResponse:
    trials, title = Trial.objects.restrict(request.user), "Possible outliers"
    if asked := request.GET.get("trial"):
        if not (trial := trial_admin.get_object(request, asked)):
            raise Http404
        trials, title = trials.filter(pk=trial.pk), f"Possible outliers in {trial}"
    else:
        trials = trials.filter(status=Trial.Status.APPROVED)
    editable = programmes(request, Action.RECORD)
    found = Paginator(waiting(trials), ROWS_SHOWN).get_page(request.GET.get("page"))
    decided = Paginator(reviewed(trials), ROWS_SHOWN).get_page(request.GET.get("reviewed"))
    context = {
        **trial_admin.admin_site.each_context(request),
        **{"opts": trial_admin.opts, "title": title, "page": Page([Section(title, _ABOUT)])},
        **{"found": found, "decided": decided, "may_decide": bool(editable), "trial": asked or ""},
        "waiting_rows": [
            (
                one.key if one.plot.trial.programme in editable else "",
                [
                    *(*_place(one.plot), one.trait.name, one.shown(one.value), one.shown(one.expected)),
                    *(f"{one.score:+.1f}", some(map(one.shown, one.others), 4) or None, one.remark),
                ],
            )
            for one in found
        ],
        "decided_rows": [
            (
                key_of(seen) if seen.plot.trial.programme in editable else "",
                [
                    *(*_place(seen.plot), seen.trait.name, Link.to(seen, seen.trait.show(seen.value, seen.text))),
                    f"excluded: {seen.excluded_because}" if seen.excluded_because else "kept",
                ],
            )
            for seen in decided
        ],
    }
    return TemplateResponse(request, "analysis/outliers.html", context)


@beside_trial_list
def review(trial_admin: Any, request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if not programmes(request, Action.RECORD):
        raise PermissionDenied
    decision, keys = request.POST.get("decision", ""), request.POST.getlist("key")
    try:
        if decision not in DECISIONS or not keys:
            raise Refusal("Tick the values first.")
        plots = Plot.objects.restrict(request.user, Action.RECORD)
        messages.success(request, decide(plots, decision, keys, request.POST.get("reason", "")))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    trial = request.POST.get("trial", "")
    return redirect(reverse("admin:breeding_trial_outliers") + (f"?trial={trial}" if trial.isdecimal() else ""))


def _place(plot: Plot) -> list[Any]:
    return [Link.to(plot.trial), Link.to(plot, plot.number or f"#{plot.pk}"), Link.to(plot.germplasm)]
