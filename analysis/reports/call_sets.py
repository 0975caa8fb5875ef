"""What analyses add to a call set's page: the runs that made it, and those that can start from it."""

from urllib.parse import urlencode

from django.urls import reverse

from analysis.deriving import first_run, still_waiting
from analysis.engine.declaration import analyses
from core.sections import Link, Section
from core.text import counted
from core.ui.pages import Button, Page
from genomics.choices import CallsChoice
from genomics.models import CallSet

_RUNS_SHOWN = 50


def call_set_page(call_set: CallSet, may_run: bool) -> Page:
    query = urlencode({"programme": call_set.panel.programme_id, "panel": call_set.panel, "calls": call_set.label})
    starts = [
        Link(analysis.label, f"{reverse('admin:analysis_run_start', args=[name])}?{query}")
        for name, analysis in analyses().items()
        if may_run and issubclass(analysis.options, CallsChoice)
    ]
    made = call_set.derivations.select_related("run").order_by("-pk")[:_RUNS_SHOWN]
    rows = [(Link.to(own.run), own.run.finished_at, " ".join(own.run.notes)) for own in made]
    sections = [
        Section("Start a run on these calls" * bool(starts), links=starts),
        Section("Made by" * bool(rows), columns=("Run", "Finished", "Notes"), rows=rows),
    ]
    if not (waiting := still_waiting(call_set)):
        return Page(sections)
    text = f"Not in this set yet: {counted(len(waiting), 'sample')}. A model that uses the set brings them in nightly."
    url = reverse("admin:analysis_run_extend", args=[first_run(call_set).pk])
    return Page([*sections, Section(warnings=[text])], [Button("Bring them in now", url)] * may_run)
