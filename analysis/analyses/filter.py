from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from analysis.deriving import DerivedCalls, Deriving, first_run, waiting_samples
from analysis.engine.stage import Output, Step, Stored
from analysis.methods.common import Ints, Progress
from analysis.methods.quality.limits import MARKER_RULES, SAMPLE_RULES
from analysis.models import Run
from analysis.reports.filtering import MARKERS, SAMPLES, STEPS
from analysis.stages.filtering import PRUNING, plan_marker_filter, plan_sample_filter, standings
from analysis.stages.genotypes import call_set_in
from core.errors import Refusal
from core.models import Programme
from core.options import option
from core.sections import Link, Section
from core.text import counted
from genomics.calls import in_pieces, read_typed
from genomics.choices import CallsChoice
from genomics.derived import Verdict
from genomics.formats.batch import Typed
from genomics.models import CallSet, SetKind, Standing
from genomics.samples import Samples

PRESETS = {
    "lentil-inbred": {
        "min_maf": 0.05,
        "max_marker_heterozygosity": 0.2,
        "max_sample_heterozygosity": 0.5,
        "max_r2": 0.99,
    }
}
WINDOW_KB = 250.0


def _limit(help_text: str, high: float = 1) -> Any:
    return option(None, help_text, metavar="F", low=0, high=high)


@dataclass(frozen=True)
class FilterOptions(CallsChoice):
    name: str = option("filtered", "The set to make, or to give a new version.", metavar="NAME")
    preset: str | None = option(
        None,
        "MAF 0.05, heterozygosity 0.2 for a marker and 0.5 for a sample, and r2 0.99 within 250 kb. "
        "Any limit that is given replaces the preset's.",
        choices=tuple(PRESETS),
    )
    min_sample_call_rate: float | None = _limit("Samples with fewer calls are left out.")
    max_sample_heterozygosity: float | None = _limit("More heterozygous samples are scored, but train no model.")
    min_call_rate: float | None = _limit("Markers with fewer calls are removed.")
    min_maf: float | None = _limit("Rarer markers are removed.", 0.5)
    max_marker_heterozygosity: float | None = _limit("More heterozygous markers are removed.")
    min_gene_diversity: float | None = _limit("Less diverse markers are removed.", 0.5)
    min_pic: float | None = _limit("Less informative markers are removed.", 0.375)
    group: str | None = option(None, "Markers must also pass within each value of this.", metavar="ATTRIBUTE")
    max_r2: float | None = _limit("Prune until no two markers in a window exceed this. 1 turns pruning off.")
    window_kb: float | None = option(None, f"The window; {WINDOW_KB:g} unless given.", metavar="KB", low=0, high=1e9)
    window_markers: int | None = option(None, "The window as a count instead.", metavar="N", low=2, high=10**9)
    step: int | None = option(None, "How many markers such a window moves; 1 unless given.", metavar="N", low=1)

    def settings(self) -> dict[str, Any]:
        """The limits in force, and no others."""
        names = (*(rule.option for rule in (*SAMPLE_RULES, *MARKER_RULES)), *PRUNING, "group")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        settings = PRESETS.get(self.preset or "", {}) | given
        if settings.get("max_r2", 1) < 1:
            settings |= self._window()
        elif given.keys() & set(PRUNING) - {"max_r2"}:
            raise Refusal("A window is for pruning, which needs a --max-r2 below 1.")
        else:
            settings.pop("max_r2", None)
        if self.group and not any(rule.option in settings for rule in MARKER_RULES):
            raise Refusal("--group applies the limits for markers within each group, and none is given.")
        if not settings:
            raise Refusal("Give at least one limit, such as --min-maf 0.05, or --preset lentil-inbred.")
        return settings

    def _window(self) -> dict[str, float]:
        if self.window_markers and self.window_kb is not None:
            raise Refusal("Give the window as --window-kb or as --window-markers, not both.")
        if self.step and self.step > (self.window_markers or 0):
            raise Refusal("--step needs a --window-markers that is at least as large.")
        if self.window_markers:
            return {"step": self.step or 1}
        return {"window_kb": WINDOW_KB if self.window_kb is None else self.window_kb}


def _rows(parent: CallSet, sample_ids: list[int], columns: Ints) -> Iterator[tuple[int, Typed]]:
    for piece in in_pieces(len(sample_ids), len(columns)):
        typed = read_typed(parent, sample_ids[piece], columns)
        yield from ((pk, typed.row(place)) for place, pk in enumerate(sample_ids[piece]))


class Filter(Deriving):
    """Make a call set of the samples and markers that pass limits, and prune it by LD."""

    name = "filter"
    label = "Filter genotypes"
    kind = SetKind.FILTERED
    options = FilterOptions
    tables = (STEPS.table, SAMPLES.table, MARKERS.table)

    def plan(self, programme: Programme, options: FilterOptions) -> Step:
        settings, parent = options.settings(), options.call_set(programme)
        samples = Samples.of(parent, for_scoring=True)
        judged = plan_sample_filter(samples, settings)
        needs = [judged, plan_marker_filter(samples, judged, settings)]
        return self.as_new_version(Step(Filter, f"Filter of {parent}", settings, needs=needs), parent, options.name)

    def plan_extension(self, call_set: CallSet) -> Step:
        [parent], (first_samples, first_markers) = self.sources(call_set), Stored(first_run(call_set)).needs
        samples, limits = waiting_samples(call_set, parent), first_samples.run.parameters
        judged = plan_sample_filter(samples, limits, first_samples.snapshot["markers"].item())
        snapshot = {"columns": first_markers.output["columns"]}
        return Step(Filter, f"Later samples for {call_set}", limits, snapshot=snapshot, needs=[judged])

    def compute(self, task: Stored, progress: Progress) -> Output:
        judged, *markers = task.needs
        columns, parent = (markers[0].output if markers else task.snapshot)["columns"], call_set_in(judged.snapshot)
        standing = dict(zip(judged.snapshot["sample"].tolist(), standings(judged), strict=True))
        rows = _rows(parent, [pk for pk in standing if standing[pk] != Standing.LEFT_OUT], columns)
        return Output(
            summary={"markers": len(columns), **Counter(standing.values())},
            notes=super().compute(task, progress).notes,
            payload=DerivedCalls({pk: Verdict(own) for pk, own in standing.items()}, rows, columns, parent.encoding),
        )

    def headline(self, run: Run) -> list[Section]:
        call_set, summary = run.derivation.call_set, run.summary
        kept, scored, left = (summary.get(standing, 0) for standing in Standing.values)
        text = (
            f"{counted(summary['markers'], 'marker')} and {counted(kept, 'sample')}, with {scored:,} more that are "
            f"only scored and {left:,} left out. Use it with `--calls {call_set.label}`."
        )
        title = f"{'Added to' if 'extends' in run.parameters else 'Made'} {call_set}"
        return [replace(STEPS.section(title, text, STEPS.records(Stored(run))), links=[Link.to(call_set)])]

    def report(self, run: Run, query: Mapping[str, str]) -> list[Section]:
        failed = [sample for sample in SAMPLES.records(Stored(run).needs[0]) if sample["reason"]]
        text = "A scored-only sample gets a GEBV, but trains no model and counts in no marker statistic."
        return [*self.headline(run), *([SAMPLES.section("Samples that failed", text, failed)] if failed else [])]
