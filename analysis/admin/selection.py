from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, reverse

from analysis.models import SelectionList, SelectionVersion
from analysis.publishing.publication import refresh_lists
from analysis.reports.versions import entries_table, list_versions_table
from core.access import Action
from core.sections import Link, Section
from core.ui.downloads import FORMATS, format_asked, table_response
from core.ui.pages import Page
from core.ui.scoped import RecordAdmin, ScopedAdmin

_ENTRIES_SHOWN = 500


def _entries(version: SelectionVersion) -> list[Section]:
    total = version.entries.count()
    export = reverse("admin:analysis_selectionversion_export", args=[version.pk])
    links = [
        *(Link(f"Download as {label}", f"{export}?format={end}") for end, label in FORMATS.items()),
        Link.to(version.model_version, "The model version and its checks"),
        Link.to(version.model_version.run, "Full results"),
    ]
    text = f"The first {_ENTRIES_SHOWN} of {total:,} lines are shown." if total > _ENTRIES_SHOWN else ""
    return [
        entries_table(version, _ENTRIES_SHOWN),
        Section(text=text if total else "No line meets the criteria.", links=links),
    ]


@admin.register(SelectionList)
class SelectionListAdmin(ScopedAdmin):
    list_display = ("name", "model", "candidates", "top", "version", "updated")
    list_select_related = ("model", "current")
    search_fields = ("name", "model__name", "model__trait__name")
    fieldsets = (("Definition", {"fields": ("programme", "name", "model", "candidates", "top", "min_reliability")}),)

    @admin.display(ordering="current__number")
    def version(self, selection: SelectionList) -> int | None:
        return selection.current.number if selection.current else None

    @admin.display(ordering="current__created_at")
    def updated(self, selection: SelectionList) -> Any:
        return selection.current and selection.current.created_at

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Clients may have pinned a version, so a list that has any stays."""
        return super().has_delete_permission(request, obj) and not (obj and obj.current_id)

    def save_model(self, request: HttpRequest, obj: SelectionList, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        refresh_lists(obj.model)

    def page(self, request: HttpRequest, row: SelectionList) -> Page:
        if row.current is None:
            text = "The list gets its first version when its model is published."
            return Page([Section(text=text, links=[Link.to(row.model, f"Model {row.model}")])])
        return Page([*_entries(row.current), list_versions_table(row)])


@admin.register(SelectionVersion)
class SelectionVersionAdmin(RecordAdmin):
    list_display = ("__str__", "created_at")
    list_select_related = ("selection_list",)
    ordering = ("-id",)
    search_fields = ("selection_list__name",)

    def get_urls(self) -> list[URLPattern]:
        return [self.row_route("export", self.export, Action.VIEW, post=False), *super().get_urls()]

    def export(self, request: HttpRequest, version: SelectionVersion) -> HttpResponseBase:
        return table_response(f"{version.selection_list}-v{version.number}.{format_asked(request)}", *version.table())

    def page(self, request: HttpRequest, row: SelectionVersion) -> Page:
        return Page(_entries(row))
