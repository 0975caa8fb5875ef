"""What a filter removed, and why."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.engine.stage import Stored
from analysis.methods.quality.limits import (
    CONSTANT,
    FEW_CALLS,
    MARKER_RULES,
    PASSED,
    PRUNED,
    SAMPLE_RULES,
    Limits,
    Rule,
)
from analysis.reports.listings import Listing, Row, sample_links
from analysis.stages.filtering import MarkerFilterStage, SampleFilterStage, standings
from analysis.stages.genotypes import call_set_in
from genomics.columns import each_marker
from genomics.models import Standing


def _reasons(rules: tuple[Rule, ...], parameters: dict[str, Any]) -> dict[int, str]:
    """Each step in words, by its number."""
    within = f", overall or in a group by {parameters['group']}" if parameters.get("group") else ""
    reasons = {
        number: f"{rule.label} {'below' if rule.is_minimum else 'above'} {limit:g}{within}"
        for number, rule, limit in Limits(parameters).applied(rules)
    }
    if parameters.get("max_r2") is None:
        return reasons
    count, step = parameters["window_markers"], parameters["step"]
    window = f"{count:,} markers, in steps of {step:,}" if count else f"{parameters['window_kb']:g} kb"
    return reasons | {CONSTANT: "calls do not vary", PRUNED: f"r2 above {parameters['max_r2']:g} within {window}"}


def _steps(run: Stored) -> Iterator[Row]:
    for stage, of, rules in zip(run.needs, ("samples", "markers"), (SAMPLE_RULES, MARKER_RULES), strict=False):
        left = len(stage.output["failed"])
        for number, reason in _reasons(rules, stage.run.parameters).items():
            failed = int(np.count_nonzero(stage.output["failed"] == number))
            fate = Standing.SCORED_ONLY if of == "samples" and number != FEW_CALLS else Standing.LEFT_OUT
            yield of, reason, left, failed, fate.value, left - failed
            left -= failed


def _samples(judged: Stored) -> Iterator[Row]:
    reasons = _reasons(SAMPLE_RULES, judged.run.parameters)
    columns = (judged.output[name].tolist() for name in ("call_rate", "heterozygosity", "failed"))
    for sample, (standing, *figures, failed) in enumerate(zip(standings(judged), *columns, strict=True)):
        inherited = None if standing == Standing.KEPT else "as in the parent set"
        yield *sample_links(judged.snapshot, sample), *figures, standing, reasons.get(failed, inherited)


def _markers(judged: Stored) -> Iterator[Row]:
    reasons, failed = _reasons(MARKER_RULES, judged.run.parameters), judged.output["failed"]
    for marker, number in zip(
        each_marker(call_set_in(judged.needs[0].snapshot), len(failed)), failed.tolist(), strict=True
    ):
        yield marker.name, marker.chromosome, marker.position, number == PASSED, reasons.get(number)


STEPS = Listing("steps", ("of", "reason", "before", "failed", "standing", "after"), "filter", _steps)
SAMPLES = Listing(
    "samples",
    ("sample", "germplasm", "call_rate", "heterozygosity", "standing", "reason"),
    SampleFilterStage.name,
    _samples,
)
MARKERS = Listing("markers", ("marker", "chromosome", "position", "kept", "reason"), MarkerFilterStage.name, _markers)
