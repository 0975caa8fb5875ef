"""Exporting a call set from its page: as a download that streams, or as a job."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern

from core.access import Action
from core.errors import Refusal
from core.options import as_json, build, option
from core.sections import Link, Section
from core.ui.downloads import file_response
from core.ui.flags import without_flags
from core.ui.option_forms import options_form
from core.ui.pages import Page
from core.ui.scoped import ScopedAdmin, signed_in
from genomics.actors import export_later
from genomics.exports.files import Export, ExportOptions
from genomics.models import CallSet

_LONGEST_QUERY = 3_500
"""Servers refuse a longer address, so a choice of very many names can only be a job."""


class ExportsCalls(ScopedAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.row_route("choose", self.choose_export, Action.VIEW, post=False),
            self.row_route("file", self.stream_export, Action.VIEW, post=False),
            *super().get_urls(),
        ]

    def choose_export(self, request: HttpRequest, call_set: CallSet) -> HttpResponse:
        form = _form(call_set, request.POST if request.method == "POST" else None)
        sections = [Section(f"Export {call_set}", "Whatever is left empty is not narrowed down.")]
        may_queue = self.may(request, Action.RECORD, call_set)
        if form.is_valid():
            try:
                export = Export.of(call_set, build(ExportOptions, form.cleaned_data))
                if may_queue and form.cleaned_data["as_job"]:
                    return redirect(Link.to(export_later(call_set, export.options, signed_in(request))).url)
                sections.append(self._summary(export))
            except Refusal as refusal:
                form.add_error(None, without_flags(str(refusal)))
        if not may_queue:
            del form.fields["as_job"]
        return self.ask(request, f"Export {call_set}", Page(sections), form, "Export")

    def stream_export(self, request: HttpRequest, call_set: CallSet) -> HttpResponseBase:
        form = _form(call_set, request.GET)
        if not form.is_valid():
            return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
        try:
            return file_response(*Export.of(call_set, build(ExportOptions, form.cleaned_data)).as_one_file())
        except Refusal as refusal:
            return HttpResponseBadRequest(str(refusal), content_type="text/plain")

    def _summary(self, export: Export) -> Section:
        chosen = as_json(export.options).items()
        query = urlencode({name: "\n".join(own) if isinstance(own, list) else own for name, own in chosen if own})
        if len(query) > _LONGEST_QUERY:
            raise Refusal("So many names do not fit a link. Put the lines in a list, or have it prepared as a job.")
        subset = export.subset
        facts = [("Lines" if subset.consensus else "Samples", len(subset.names())), ("Markers", len(subset.columns))]
        link = Link(f"Download {export.as_one_file()[0]}", f"{self.row_url('file', subset.call_set)}?{query}")
        remarks = [without_flags(remark) for remark in export.foreseen_remarks()]
        return Section("The file is ready", facts=facts, warnings=remarks, links=[link])


@dataclass(frozen=True)
class _Choices(ExportOptions):
    as_job: bool = option(False, "Have a worker prepare the file, which suits a large one. It waits under Downloads.")


def _form(call_set: CallSet, data: Any) -> Any:
    return options_form(_Choices, call_set.panel.programme)(data)
