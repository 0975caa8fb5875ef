"""The first page: what is published, and what needs a manager."""

from typing import Any

from django.db.models import OuterRef, Subquery
from django.http import HttpRequest
from django.urls import reverse

from analysis.actors import UPDATE
from analysis.admin.runs import start_links
from analysis.models import ModelDefinition, ModelVersion, SelectionList
from breeding.models import Germplasm, Trial
from core.access import Action
from core.models import Job, Programme
from core.sections import Link, Section
from core.ui.pages import Page
from core.ui.scoped import programmes
from genomics.models import Sample


def add_overview(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    sections = [section for programme in programmes(request) for section in _overview(request, programme)]
    empty = "There is no programme that you can see. A manager can add you to one; `winnow load` starts the first."
    return context | {
        "page": Page([*sections, Section(links=start_links(request))] if sections else [Section(text=empty)])
    }


def _overview(request: HttpRequest, programme: Programme) -> list[Section]:
    def own(model: Any) -> Any:
        return model.objects.restrict(request.user).filter(**{model.programme_path: programme})

    counts = {model: own(model).count() for model in (Germplasm, Trial, Sample)}
    newest = own(ModelVersion).filter(definition=OuterRef("definition")).values("pk")[:1]
    latest = {
        version.definition_id: version
        for version in own(ModelVersion).filter(pk=Subquery(newest)).prefetch_related("publications")
    }
    updates = own(Job).filter(kind=UPDATE).order_by("arguments", "-id").distinct("arguments")
    last_update = {job.arguments["model"]: job for job in updates}
    models = list(own(ModelDefinition).select_related("published__validation"))

    warnings, rows = [], []
    for model in models:
        job, version = last_update.get(model.pk), latest.get(model.pk)
        if job and job.status == Job.Status.FAILED:
            warnings.append(f"{model}: the last update failed. {job.outcome}")
        held = version if version and not version.publications.all() else None
        if held:
            warnings.append(f"{model}: version {held.number} is held. {held.objections}")
        published = model.published
        figures = published.validation.summary if published and published.validation else {}
        rows.append(
            (
                Link.to(model),
                published and Link.to(published, f"Version {published.number}"),
                held and Link.to(held, f"Version {held.number}"),
                *(figures.get(name) for name in ("accuracy", "within_family", "forward")),
                job and job.finished_at,
            )
        )

    facts = [
        (str(model._meta.verbose_name_plural).capitalize(), Link.to_list(f"{n:,}", model))
        for model, n in counts.items()
    ]
    text = "Simulated data: no line, trial or marker here is real." if programme.is_demo else ""
    sections = [Section(programme.name, text, facts=facts, warnings=warnings)]
    if not counts[Trial] or not counts[Sample]:
        sections.append(
            Section(text="Next, load plots and SNP calls with `winnow load trials` and `winnow load genotypes`.")
        )
    elif not models and programme in programmes(request, Action.MANAGE):
        link = Link("Define a model", reverse("admin:analysis_modeldefinition_add"))
        sections.append(Section(text="Next, define a model for the nightly update to keep current.", links=[link]))
    columns = ("Model", "Published", "Held", "Five-fold accuracy", "Within family", "Forward", "Last checked")
    lists = [Link.to(selection) for selection in own(SelectionList)]
    return [*sections, Section(columns=columns, rows=rows), Section("Selection lists" if lists else "", links=lists)]
