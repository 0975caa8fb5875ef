"""The page behind the search box."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from core.search import LONGEST, search
from core.sections import Section
from core.text import tidy
from core.ui.pages import Page
from core.ui.scoped import programmes


def search_page(request: HttpRequest) -> HttpResponse:
    text = tidy(request.GET.get("q", ""))[:LONGEST]
    sections = search(text, lambda model: model.objects.restrict(request.user), len(programmes(request)) > 1)
    hint = "Search for a line, attribute, list, trial, trait, location, plot id, sample, marker, model, run or import."
    page = Page(sections or [Section(text=f'Nothing matches "{text}".' if text else hint)])
    context = {**admin.site.each_context(request), "title": "Search", "page": page, "searched": text}
    return TemplateResponse(request, "core/record.html", context)
