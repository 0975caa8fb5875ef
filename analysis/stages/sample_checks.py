"""Whether samples are what their names say: against their line's other samples, other lines, and the pedigree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from analysis.engine.artifacts import texts
from analysis.engine.stage import Output, Stage, Step, Stored
from analysis.methods.common import Dosages, Ints, Progress
from analysis.methods.quality.identity import FEWEST_SHARED, Differences, NearIdentical, usual_difference
from analysis.methods.quality.kernels import planes_of
from analysis.methods.quality.parent_search import ParentSearch
from analysis.methods.quality.pedigree import FAULTS, UNKNOWN, Check, Descent, Parents, Pedigree, Verdict
from analysis.methods.quality.statistics import evenly, share
from analysis.methods.quality.trios import ERROR_RATE
from analysis.stages.genotype_counts import by_line, marker_statistics, named_snapshot, sample_calls
from breeding.models.pedigrees import CrossType, ancestry
from core.text import counted
from genomics.consensus import contradict
from genomics.samples import Samples

MOST_MARKERS = 20_000
_MANY_CHECKS = 10
_DESCENTS: dict[str, Descent] = {
    CrossType.F1: Descent.F1,
    CrossType.SELF: Descent.WITHIN,
    CrossType.BACKCROSS: Descent.WITHIN,
    CrossType.SIB: Descent.WITHIN,
    CrossType.DOUBLED_HAPLOID: Descent.DOUBLED_HAPLOID,
    CrossType.DIHAPLOID: Descent.FEMALE_ONLY,
    CrossType.OPEN: Descent.OPEN,
    CrossType.POLYCROSS: Descent.OPEN,
    CrossType.RESELECTED: Descent.LOOSE,
}

FINDINGS = {
    "discordant": ("sample", "others", "contradicted", "difference"),
    "alike": ("first", "second", "shared", "different", "relation"),
    "pedigree": ("sample", "verdict", "first_generation", "tested", "against", "allowance"),
    "f1": ("sample", "verdict", "like_female", "heterozygous", "like_male", "foreign"),
    "parents": (
        *("sample", "rank", "first", "second", "fits", "tested", "against"),
        *("first_distance", "second_distance", "known_cross", "may_be_sib"),
    ),
}
"""The arrays of each kind of finding. Samples and parents are places among the snapshot's samples and relatives."""


def findings(checks: Stored, kind: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(checks.output[f"{kind}_{name}"].tolist() for name in FINDINGS[kind]), strict=True)


def _arrays(kind: str, rows: Iterable[Sequence[Any]]) -> dict[str, np.ndarray]:
    rows = list(rows)
    return {f"{kind}_{name}": np.array([row[place] for row in rows]) for place, name in enumerate(FINDINGS[kind])}


def plan_checks(samples: Samples, counts: Step, parameters: dict[str, Any]) -> Step:
    snapshot = named_snapshot(samples)
    typed = dict(zip(snapshot["germplasm"].tolist(), snapshot["line_name"].tolist(), strict=True))
    links = sorted(ancestry(typed).select_related("germplasm", "female", "male"), key=lambda link: link.germplasm.name)
    named = {(line.name, line.pk) for link in links for line in (link.germplasm, link.female, link.male) if line}
    relatives = typed | {pk: name for name, pk in sorted(named)}
    place = {None: UNKNOWN} | {pk: number for number, pk in enumerate(relatives)}
    snapshot |= {
        "relative": np.array(list(relatives)),
        "relative_name": texts(relatives.values()),
        "link": np.array([[place[link.germplasm_id], place[link.female_id], place[link.male_id]] for link in links]),
        "link_type": texts(link.cross_type for link in links),
    }
    imports = samples.import_ids | {link.source_id for link in links if link.source_id}
    title = f"Identity and pedigree of {samples.call_set}"
    return Step(ChecksStage, title, parameters, snapshot=snapshot, needs=[counts], import_ids=imports)


def links_in(snapshot: dict[str, Any]) -> dict[int, tuple[int, int, str]]:
    """Each line's female, male and cross type."""
    links = zip(snapshot["link"].tolist(), snapshot["link_type"].tolist(), strict=True)
    return {line: (female, male, kind) for (line, female, male), kind in links}


class ChecksStage(Stage):
    name = "sample-checks"

    def compute(self, task: Stored, progress: Progress) -> Output:
        snapshot, parameters, [counts] = task.snapshot, task.run.parameters, task.needs
        columns = evenly(np.flatnonzero(marker_statistics(counts).n_called), MOST_MARKERS)
        calls, line_of = sample_calls(snapshot, columns), snapshot["sample_line"]
        descents = _DESCENTS | ({CrossType.BIPARENTAL: Descent.F1} if parameters["biparental_as_f1"] else {})
        parents = {
            line: Parents(female, male, descents.get(kind, Descent.CROSS))
            for line, (female, male, kind) in links_in(snapshot).items()
        }
        pedigree = Pedigree(by_line(snapshot, calls), parents)
        pedigree = replace(pedigree, error_rate=parameters["error_rate"] or pedigree.likely_error_rate())
        if (difference := parameters["max_difference"]) is None:
            difference = usual_difference(pedigree.error_rate, len(columns))
        alike = NearIdentical.among(calls, line_of, difference)
        copies = list(zip(line_of[alike.first].tolist(), line_of[alike.second].tolist(), strict=True))
        relations = [pedigree.relation(*pair) for pair in copies]
        linked = {sample: line for sample, line in enumerate(line_of.tolist()) if line in parents}
        checks = {sample: pedigree.check(line, calls[sample]) for sample, line in linked.items()}
        hybrids = {sample: checks[sample] for sample, line in linked.items() if parents[line].descent == Descent.F1}
        wrong = {sample: check for sample, check in checks.items() if check.verdict == Verdict.CONTRADICTED}
        arrays = {
            **_arrays("discordant", _discordant(calls, line_of)),
            **_arrays("alike", zip(alike.first, alike.second, alike.shared, alike.different, relations, strict=True)),
            **_arrays("pedigree", _pedigree_rows(checks)),
            **_arrays("f1", _f1_rows(hybrids)),
            **_arrays("parents", _parent_rows(ParentSearch(pedigree, copies), wrong, calls, linked, progress)),
        }
        allowed = {"error_rate": pedigree.error_rate, "max_difference": difference}
        notes = list(_notes(alike, list(checks.values())))
        if pedigree.error_rate > ERROR_RATE and not parameters["error_rate"]:
            notes.append(f"Most families are noisy, so {pedigree.error_rate:.1%} of the calls were taken to be wrong.")
        return Output(arrays, {"markers": len(columns), "unjudged": alike.unjudged, **allowed}, notes)


def _discordant(calls: Dosages, line_of: Ints) -> Iterator[tuple[Any, ...]]:
    """A sample that contradicts more of its line's samples than the others do is the likely stray."""
    for line in np.flatnonzero(np.bincount(line_of) > 1):
        own = np.flatnonzero(line_of == line)
        clashes = np.zeros((len(own), len(own)), dtype=bool)
        for x, y in combinations(range(len(own)), 2):
            clashes[x, y] = clashes[y, x] = contradict(calls[own[x]], calls[own[y]])
        if clashes.any():
            shared, different, _ = Differences.between(planes_of(calls[own]), planes_of(calls[own]))
            for x in sorted(np.flatnonzero(clashes.any(axis=1)).tolist(), key=lambda x: -clashes[x].sum()):
                yield own[x], len(own) - 1, clashes[x].sum(), share(different, shared)[x, clashes[x]].max()


def _pedigree_rows(checks: dict[int, Check]) -> Iterator[tuple[Any, ...]]:
    for sample in sorted(checks, key=lambda sample: list(Verdict).index(checks[sample].verdict)):
        verdict, count, first_generation, _ = checks[sample]
        yield sample, verdict.value, first_generation, count.tested, count.against, count.allowance


def _f1_rows(checks: dict[int, Check]) -> Iterator[tuple[Any, ...]]:
    for sample, check in checks.items():
        foreign = check.trio.contradictions(first_generation=False).against
        yield sample, check.trio.f1_verdict().value, *check.trio.informative, foreign


def _parent_rows(
    search: ParentSearch, checks: dict[int, Check], calls: Dosages, line_of: dict[int, int], progress: Progress
) -> Iterator[tuple[Any, ...]]:
    for done, (sample, check) in enumerate(checks.items(), start=1):
        for rank, pair in enumerate(search.likeliest(line_of[sample], calls[sample], check.first_generation), start=1):
            evidence = pair.fits, pair.evidence.tested, pair.evidence.against, *pair.distances
            yield sample, rank, pair.first, pair.second, *evidence, pair.known_cross, pair.may_be_sib
        progress(done, len(checks))


def _notes(alike: NearIdentical, checks: list[Check]) -> Iterator[str]:
    if alike.unjudged:
        pairs = counted(alike.unjudged, "pair")
        yield f"Identity was not judged for {pairs} of samples that share under {FEWEST_SHARED} informative markers."
    judged = [check.verdict in FAULTS for check in checks if check.verdict in (*FAULTS, Verdict.CONSISTENT)]
    if len(judged) >= _MANY_CHECKS and sum(judged) > len(judged) / 2:
        yield (
            "Most samples go against their pedigree. A plate may be shifted, a parent's sample may be wrong, or the "
            "calls may have more errors than --error-rate allows."
        )
