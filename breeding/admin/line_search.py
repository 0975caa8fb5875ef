"""Lets a list page's search box find lines by their synonyms and former names."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from breeding.lines.finding import by_name
from breeding.models import Germplasm
from core.text import tidy


class FindsLines(ModelAdmin):
    line_paths: Sequence[str] = ()
    """The ways from a row to its lines."""

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        found, repeats = super().get_search_results(request, queryset, search_term)
        if text := tidy(search_term):
            lines = Germplasm.objects.restrict(request.user).filter(by_name(text)).values("pk")
            found |= queryset.filter(Q.create([(f"{path}__in", lines) for path in self.line_paths], Q.OR))
        return found, repeats
