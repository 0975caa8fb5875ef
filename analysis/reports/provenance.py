"""Where a run's numbers came from."""

import json

from analysis.engine.declaration import stage_of
from analysis.models import Run
from core.sections import Link, Section


def provenance(run: Run) -> list[Section]:
    software = ", ".join(f"{name} {version}" for name, version in run.software.items())
    text = f"Method {run.method}, version {run.method_version}. Parameters: {json.dumps(run.parameters)}."
    text += f" Seed {run.seed}." if run.seed is not None else ""
    text += f" Computed with {software}. `winnow reproduce {run.pk}` computes it again." if software else ""
    # Stages that come by the hundred are listed only on the page of the run that reads them.
    direct = {needed.pk for needed in run.needs()}
    stages = [stage for stage in run.tree().exclude(pk=run.pk) if stage.pk in direct or not stage_of(stage).activity]
    files = [(Link.to(record), record.kind, record.created_at) for record in run.all_imports()]
    return [
        Section(
            "Provenance",
            text,
            columns=("Rests on", "Status", "Finished"),
            rows=[(Link.to(stage), stage.status, stage.finished_at) for stage in stages],
        ),
        Section(columns=("File", "Kind", "Loaded"), rows=files),
    ]
