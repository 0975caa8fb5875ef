from django.contrib import admin
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import URLPattern
from django.utils.http import content_disposition_header

from core.access import Action
from core.models import Import
from core.sections import Link, Section
from core.text import tidy
from core.ui.pages import Page
from core.ui.scoped import RecordAdmin

_SKIPPED_SHOWN = 500


@admin.register(Import)
class ImportAdmin(RecordAdmin):
    list_display = ("file_name", "id", "kind", "created_at")
    list_filter = ("kind",)
    search_fields = ("file_name", "sha256")

    def get_urls(self) -> list[URLPattern]:
        return [self.row_route("download", self.download, Action.VIEW, post=False), *super().get_urls()]

    def download(self, request: HttpRequest, record: Import) -> StreamingHttpResponse:
        headers = {"Content-Disposition": content_disposition_header(True, tidy(record.file_name)) or ""}
        return StreamingHttpResponse(record.content(), content_type="application/octet-stream", headers=headers)

    def page(self, request: HttpRequest, row: Import) -> Page:
        options = ", ".join(f"{name} = {value}" for name, value in row.options.items() if value)
        counts = [(state, name, number) for state, named in row.counts.items() for name, number in named.items()]
        sections = [
            Section(
                text=f"Options: {options or 'none'}. SHA-256: {row.sha256}.",
                facts=[("Kind", row.kind), ("Loaded", row.created_at), ("Bytes", row.size)],
                links=[Link("Download the file", self.row_url("download", row))],
                warnings=row.warnings,
            ),
            Section("What it stored", columns=("State", "Of", "Number"), rows=counts),
        ]
        if row.skipped:
            sections.append(
                Section(f"Problems in skipped rows: {len(row.skipped):,}", warnings=row.skipped[:_SKIPPED_SHOWN])
            )
        return Page(sections)
