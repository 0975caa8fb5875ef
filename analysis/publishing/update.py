"""Bringing one model up to date.

Nothing here decides what to recompute. The plan's keys do: unchanged trials and an unchanged training set have the
keys of finished runs, which are reused.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from django.db import transaction
from django.db.models import BigIntegerField
from django.db.models.functions import Coalesce

from analysis.analyses.gebv import TraitPlan, gebv_step
from analysis.analyses.validate import validate_step
from analysis.choices import GenomicChoice
from analysis.deriving import bring_up_to_date
from analysis.engine.execution import execute
from analysis.engine.planning import store_plan
from analysis.engine.stage import Step
from analysis.methods.trials import RANDOM_TERMS
from analysis.models import ModelDefinition, ModelVersion, Run
from analysis.models.publishing import Base, GenomicMethod, Work
from analysis.publishing.gate import judge
from analysis.publishing.publication import locked, publish, refresh_lists
from analysis.stages.cross_validation import FIVE_FOLD, plan_cross_validation
from analysis.stages.genomic_model import ModelSettings
from core.database import advisory_lock, one_moment
from core.errors import Refusal
from core.models import User
from core.progress import Reporter
from core.text import counted, some
from genomics.derived import find_set, newest_set
from genomics.models import CallSet, Sample

BASE_NAMES = {Base.COHORT.value: "first cohort of tested lines", Base.CHECKS.value: "first checks"}
_SHARED_SETTINGS = (
    *("first_year", "spatial", "chains", "iterations", "seed", "hybrids"),
    *("min_maf", "max_marker_heterozygosity", "max_line_heterozygosity"),
)


@dataclass(frozen=True)
class Update:
    version: ModelVersion
    is_new: bool
    remark: str = ""

    def describe(self) -> str:
        return f"{self._outcome()} {self.remark}".strip()

    def _outcome(self) -> str:
        version = self.version
        if not self.is_new:
            held = f" Version {version.number} is still held. {version.objections}" if version.is_held else ""
            return f"Unchanged.{held}"
        work = version.get_work_display()
        if version.passed:
            return f"{work}; version {version.number} is published."
        return f"{work}; version {version.number} is held. {version.objections}"


def update_model(definition_id: int, reporter: Reporter, user: User | None = None) -> Update:
    with advisory_lock(f"update model {definition_id}"):
        if not (definition := ModelDefinition.objects.filter(pk=definition_id).first()):
            raise Refusal("The model has been deleted.")
        call_set = find_set(definition.panel, definition.calls)
        bring_up_to_date(call_set, reporter, user)
        with one_moment():
            gebvs, validation = _plan(definition, call_set)
            remark = " ".join(_out_of_reach(call_set))
        latest = definition.versions.select_related("run").first()
        same_data = latest is not None and latest.run.key == gebvs.key
        if latest and same_data and not (latest.is_held and latest.limits != definition.limits()):
            refresh_lists(definition)
            return Update(latest, is_new=False, remark=remark)

        run = execute(store_plan(definition.programme, gebvs, user), reporter)
        quick: Run | str
        try:
            quick = execute(store_plan(definition.programme, validation, user), reporter).needs()[-1]
        except Refusal as refusal:
            quick = str(refusal)
        return Update(_add_version(definition_id, run, quick, latest), is_new=True, remark=remark)


def _out_of_reach(call_set: CallSet) -> Iterator[str]:
    """A season typed on another platform, or imputed into a newer version, would otherwise lack GEBVs unnoticed."""
    others = Sample.objects.filter(panel__programme=call_set.panel.programme_id, excluded=False)
    others = others.exclude(germplasm__in=call_set.samples(for_scoring=True).values("germplasm"))
    if found := set(others.values_list("germplasm", "panel__name")):
        lines, panels = counted(len({line for line, _ in found}), "line"), some(sorted({panel for _, panel in found}))
        yield f"Not scored: {lines} whose samples on {panels} are not in {call_set}."
    for parent in call_set.lineage()[1:-1]:
        if (newest := newest_set(parent.panel, parent.name)) and newest != parent:
            yield f"{call_set.label} rests on {parent.label}, and {newest.label} is newer."


def _plan(definition: ModelDefinition, call_set: CallSet) -> tuple[Step, Step]:
    """The GEBVs, and the gate's quick check: five-fold GBLUP on the same training set, whatever the method."""
    random = tuple(term for term in RANDOM_TERMS if getattr(definition, f"random_{term}"))
    options = GenomicChoice(random=random, **{name: getattr(definition, name) for name in _SHARED_SETTINGS})
    trials = options.trials(definition.programme)
    if definition.trials.exists():
        trials = trials.filter(pk__in=definition.trials.all())
    plan = TraitPlan.of(definition.trait, trials, options.samples(call_set), options)
    # A version may have been computed before a merge and published after it.
    fixed = set(
        definition.base_lines.values_list(Coalesce("merged_into", "pk", output_field=BigIntegerField()), flat=True)
    )
    base = fixed or plan.base_lines(definition.base == Base.CHECKS)
    settings = ModelSettings.from_options(definition.method, options)
    scoring = plan.scoring(settings, BASE_NAMES[definition.base], base)
    quick = replace(settings, method=GenomicMethod.GBLUP.value)
    validation = plan_cross_validation(plan.trait, plan.blues, plan.tested, quick, FIVE_FOLD)
    return gebv_step([plan], [scoring], settings), validate_step([plan], [validation])


@transaction.atomic
def _add_version(definition_id: int, run: Run, quick: Run | str, latest: ModelVersion | None) -> ModelVersion:
    definition = locked(definition_id)
    scores = run.needs()[-1]
    [fit] = scores.needs()
    work = Work.REFITTED
    if latest and latest.fit_id == fit.pk:
        work = Work.RECHECKED if latest.scores_id == scores.pk else Work.SCORED
    checks = judge(definition, scores, quick)
    version = ModelVersion.objects.create(
        definition=definition,
        number=latest.number + 1 if latest else 1,
        work=work,
        run=run,
        fit=fit,
        scores=scores,
        validation=quick if isinstance(quick, Run) else None,
        limits=definition.limits(),
        checks=[asdict(check) for check in checks],
        passed=all(check.passed for check in checks),
    )
    if version.passed:
        publish(version, by_hand=False)
    return version
