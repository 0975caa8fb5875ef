from django.contrib import admin
from django.http import HttpRequest, JsonResponse
from django.urls import URLPattern

from core.access import Action
from core.models import Job
from core.sections import Link, Section
from core.ui.pages import Page
from core.ui.scoped import RecordAdmin


@admin.register(Job)
class JobAdmin(RecordAdmin):
    list_display = ("title", "status", "outcome", "created_by", "created_at")
    list_filter = ("status",)
    list_select_related = ("created_by",)
    search_fields = ("title", "outcome")

    def get_urls(self) -> list[URLPattern]:
        return [self.row_route("progress", self.progress, Action.VIEW, post=False), *super().get_urls()]

    def progress(self, request: HttpRequest, job: Job) -> JsonResponse:
        return JsonResponse({"open": job.is_open, "status": job.status, "step": job.step, "progress": job.progress})

    def page(self, request: HttpRequest, row: Job) -> Page:
        failed = row.status == Job.Status.FAILED
        facts = [("Status", row.status), ("Queued", row.created_at), ("Started", row.started_at)]
        facts += [("Ended", row.finished_at), ("Asked for by", str(row.created_by or "the schedule or a command"))]
        section = Section(
            text="" if failed else row.outcome,
            warnings=[row.outcome] if failed else [],
            facts=facts,
            links=[Link("See the result", row.link)] if row.link else [],
        )
        return Page([section], job=row if row.is_open else None)
