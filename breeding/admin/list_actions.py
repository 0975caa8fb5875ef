"""Putting the lines chosen on their list page into a list, or taking them out."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from breeding.lines.listing import add_lines, remove_lines
from breeding.models import GermplasmList
from core.access import Action
from core.errors import Refusal
from core.models import Programme
from core.sections import Link, Section
from core.text import counted, some
from core.ui.pages import Page
from core.ui.scoped import ScopedAdmin


@admin.action(description="Add to a list, or make a new one", permissions=["change"])
def add_to_list(model_admin: ScopedAdmin, request: HttpRequest, chosen: Any) -> HttpResponse | None:
    return _with_list(model_admin, request, chosen, add_lines, "Add to the list")


@admin.action(description="Remove from a list", permissions=["change"])
def remove_from_list(model_admin: ScopedAdmin, request: HttpRequest, chosen: Any) -> HttpResponse | None:
    return _with_list(model_admin, request, chosen, remove_lines, "Remove from the list")


def _with_list(
    model_admin: ScopedAdmin, request: HttpRequest, chosen: Any, act: Any, label: str
) -> HttpResponse | None:
    """Ask which list, by a form that posts the same choice of lines again, and then act."""
    lines = list(chosen.restrict(request.user, Action.BREED).unmerged().prefetch_related(None))
    owners = Programme.objects.filter(pk__in={line.programme_id for line in lines})
    if len(owners) != 1:
        model_admin.message_user(request, "Choose lines of one programme in which you may edit.", messages.ERROR)
        return None
    faults = []
    if "list" in request.POST:
        try:
            row, outcome = act(owners[0], request.POST["list"], lines)
        except Refusal as refusal:
            faults.append(str(refusal))
        else:
            model_admin.message_user(request, outcome)
            return redirect(Link.to(row).url)
    names = ("action", "select_across", ACTION_CHECKBOX_NAME)
    context = {
        **model_admin.admin_site.each_context(request),
        **{"opts": model_admin.opts, "label": label, "lists": GermplasmList.objects.filter(programme=owners[0])},
        "page": Page([Section(counted(len(lines), "line"), some(lines, 30), warnings=faults)]),
        "hidden": [(name, value) for name in names for value in request.POST.getlist(name)],
    }
    return TemplateResponse(request, "breeding/choose_list.html", context)
