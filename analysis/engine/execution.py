"""Computing stored runs, and computing them again to confirm them."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.metadata import version
from itertools import groupby
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone

from analysis.engine.artifacts import digest_of, save_arrays
from analysis.engine.declaration import Analysis, stage_of
from analysis.engine.stage import Output, Stored
from analysis.methods.common import DataError, use_one_blas_thread
from analysis.models import Run
from core.errors import Refusal
from core.progress import Advance, Reporter

BATCH = 64
"""Runs computed together are stored this many at a time, so a crash loses little."""


def execute(run: Run, reporter: Reporter) -> Run:
    """Compute whatever the run still lacks. Finished stages are kept even if a later one fails."""
    try:
        for task, output in _outputs(list(run.tree().exclude(status=Run.Status.FINISHED)), reporter):
            _finish(task, output)
    except Exception as error:
        cause = str(error) if isinstance(error, Refusal) else f"Winnow failed unexpectedly: {error!r}"
        Run.objects.filter(pk=run.pk, status=Run.Status.PENDING).update(status=Run.Status.FAILED, error=cause)
        raise
    run.refresh_from_db()
    return run


def differences(run: Run, reporter: Reporter) -> list[Run]:
    """Compute every stage again from its snapshot, store nothing, and return those whose output differs."""
    again = _outputs(list(run.tree()), reporter)
    return [
        task.run
        for task, output in again
        if digest_of(output.arrays) != task.run.output_id or _json_safe(output.summary) != task.run.summary
    ]


def _outputs(runs: Sequence[Run], reporter: Reporter) -> Iterator[tuple[Stored, Output]]:
    """A run's id is above those of the runs it needs, so the order of ids is an order in which they can be done."""
    use_one_blas_thread()
    for _, same_kind in groupby(runs, lambda run: (run.method, run.trait_id) if stage_of(run).activity else run.pk):
        group = list(same_kind)
        first, stage = group[0], stage_of(group[0])
        if any(run.method_version != stage.version for run in group):
            raise Refusal(f"{first} was planned by another version of Winnow, whose method differs. Start a new run.")
        title = f"{stage.activity} of {first.trait}" if stage.activity else first.title
        only_gathers = type(stage).compute is Analysis.compute
        with (Reporter() if only_gathers else reporter).step(title) as advance:
            for start in range(0, len(group), BATCH):
                tasks = [Stored(run) for run in group[start : start + BATCH]]
                progress = partial(_offset, advance, start, len(group)) if stage.activity else advance
                try:
                    outputs = stage.compute_many(tasks, progress)
                except DataError as error:
                    raise Refusal(f"{first.title}: {error}") from error
                yield from zip(tasks, outputs, strict=True)


def _offset(advance: Advance, start: int, total: int, done: int, _: int) -> None:
    advance(start + done, total)


@transaction.atomic
def _finish(task: Stored, output: Output) -> None:
    run = Run.objects.select_for_update(no_key=True).get(pk=task.run.pk)
    if run.is_finished:  # another worker got there first, with the same result
        return
    run.output_id = digest_of(output.arrays)
    save_arrays({run.output_id: output.arrays})
    stage_of(run).store_rows(task, output)
    run.summary, run.notes, run.software = _json_safe(output.summary), list(output.notes), _software()
    run.status, run.error, run.finished_at = Run.Status.FINISHED, "", timezone.now()
    run.save()


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_safe(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


@cache
def _software() -> dict[str, str]:
    return {package: version(package) for package in ("winnow", "numpy", "scipy", "numba")}
