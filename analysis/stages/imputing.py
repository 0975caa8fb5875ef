"""The work of an imputation run: making a version's reference, and imputing other samples against it."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from analysis.deriving import DerivedCalls
from analysis.engine.artifacts import texts
from analysis.engine.stage import Output, Stored
from analysis.methods.common import Flags, Ints, Progress
from analysis.methods.imputation import Copier, Design, ReferenceBuilder, Stretch, Tuning
from analysis.methods.imputation.accuracy import Accuracy
from analysis.methods.imputation.haplotypes import Haplotypes, phased
from analysis.methods.imputation.reference import BLIND_LIMIT, Trial
from analysis.stages import imputation_notes
from analysis.stages.imputation_inputs import Version
from analysis.stages.imputed_calls import ImputedCalls
from genomics.calls import in_pieces, read_typed
from genomics.derived import Verdict
from genomics.formats.packing import ALT_FIRST
from genomics.models import CallSet, Encoding, Standing

DENSE = 0.5
"""A sample joins the reference if it has at least this share of the calls of the panel's fullest."""
HETEROZYGOUS = 0.1
"""A sample with more than this share of heterozygous calls is not counted as inbred."""


def make_version(task: Stored, progress: Progress) -> Output:
    snapshot, version = task.snapshot, Version.of(task.snapshot)
    ids, dense, markers = snapshot["sample"], version.sources[0], len(version.genome)
    own = np.flatnonzero(snapshot["sample_source"] == 0)
    called, heterozygous = np.array([((c >= 0).sum(), (c == 1).sum()) for c in dense.each(ids[own])]).T
    dense_calls = max(1, DENSE * called.max())
    chosen = (called >= dense_calls) & snapshot["sample_trains"][own]
    rows, sparse = own[chosen], own[(called > 0) & (called < dense_calls)]

    designs = {f"Lifting {source.name}": Design(source.typed, source.typed) for source in version.sources[1:]}
    if len(sparse):
        times_called = sum((calls >= 0 for calls in dense.each(ids[sparse])), np.zeros(markers, np.int32))
        designs[f"Lifting sparse samples of {dense.name}"] = Design(dense.typed, 2 * times_called >= len(sparse))
    assert task.run.seed is not None
    builder = ReferenceBuilder(
        partial(dense.read, ids[rows]),
        np.unique(snapshot["sample_line"][rows], return_inverse=True)[1],
        (heterozygous > HETEROZYGOUS * called)[chosen],
        version.stretches,
        list(designs.values()),
        task.run.seed,
    )
    trials = [builder.filling, *builder.lifting]
    tunings = [trial.tuning for trial in trials[: len(version.sources)]]
    results, in_reference = ImputedCalls(len(ids), version.stretches, progress), np.isin(np.arange(len(ids)), rows)

    def work_through(stretch: Stretch) -> None:
        reference = builder.phase(stretch, lambda row, imputed: results.add(stretch, rows[row], imputed))
        _impute_others(snapshot, ~in_reference, version, tunings, reference, stretch, results)

    for stretch in version.stretches:
        work_through(stretch)

    names = [f"Filling {dense.name}", *designs]
    typed = [markers, *(int(design.called.sum()) for design in designs.values())]
    summary = {
        "markers": markers,
        "unit": version.unit,
        "reference_lines": len(np.unique(snapshot["sample_line"][rows])),
        "held_out_lines": len(np.unique(snapshot["sample_line"][rows][builder.held_out])),
        "dense_calls": dense_calls,
        "uses": [_described(*use) for use in zip(names, typed, trials, strict=True)],
    }
    arrays = {"tally": np.stack([trial.tally for trial in trials])}
    notes = [*snapshot["link_notes"].tolist(), *imputation_notes.of_version(version, summary, len(sparse))]
    return _output(snapshot, version, summary, in_reference, results, Output(arrays, summary, notes))


def extend_version(task: Stored, first: Stored, call_set: CallSet, progress: Progress) -> Output:
    snapshot, version, settings = task.snapshot, Version.of(first.snapshot), first.run.summary
    tunings = [Tuning(**use["tuning"]) for use in settings["uses"][: len(version.sources)]]
    reference_ids = first.snapshot["sample"][first.output["in_reference"]]
    new = np.ones(len(snapshot["sample"]), bool)
    results = ImputedCalls(len(new), version.stretches, progress)
    for stretch in version.stretches:
        _impute_others(snapshot, new, version, tunings, _stored(call_set, reference_ids, stretch), stretch, results)
    return _output(snapshot, version, settings, ~new, results, Output())


def _described(name: str, typed: int, trial: Trial) -> dict[str, Any]:
    settings = {"tuning": asdict(trial.tuning), "misfit_limit": trial.misfit_limit()}
    return {"name": name, "typed": typed, **settings, **Accuracy.of(trial.tally)._asdict()}


def _stored(call_set: CallSet, sample_ids: Ints, stretch: Stretch) -> Haplotypes:
    haplotypes = np.empty((len(sample_ids), 2, len(stretch)), np.int8)
    for some in in_pieces(len(sample_ids), len(stretch)):
        calls, _, phase = read_typed(call_set, sample_ids[some].tolist(), stretch.columns)
        haplotypes[some] = phased(calls, np.asarray(phase) == ALT_FIRST)
    return haplotypes


def _impute_others(
    snapshot: Mapping[str, Any],
    wanted: Flags,
    version: Version,
    tunings: list[Tuning],
    reference: Haplotypes,
    stretch: Stretch,
    results: ImputedCalls,
) -> None:
    for place, (source, tuning) in enumerate(zip(version.sources, tunings, strict=True)):
        if not len(rows := np.flatnonzero(wanted & (snapshot["sample_source"] == place))):
            continue
        copier = Copier(reference, stretch, source.typed[stretch.columns], tuning)
        columns = stretch.columns[copier.typed]
        for some in in_pieces(len(rows), len(columns)):
            for row, imputed in copier.impute_all(source.read(snapshot["sample"][rows[some]], columns)):
                results.add(stretch, rows[some][row], imputed)


def _output(
    snapshot: Mapping[str, Any],
    version: Version,
    settings: Mapping[str, Any],
    in_reference: Flags,
    results: ImputedCalls,
    so_far: Output,
) -> Output:
    """Judge each sample by the version's settings, and add what every run has to `so_far`."""
    ids, source, uses, kept = snapshot["sample"], snapshot["sample_source"], settings["uses"], results.typed > 0
    limit = np.array([use["misfit_limit"] for use in uses])[source]
    # Far-apart markers predict each other less well, so the dense samples' limit would be unfair to sparse ones.
    sparse_limit = (
        uses[-1]["misfit_limit"] if len(uses) > len(version.sources) else max(BLIND_LIMIT, uses[0]["misfit_limit"])
    )
    limit[(source == 0) & (results.typed < settings["dense_calls"])] = sparse_limit
    shared = np.array([use["typed"] for use in uses])[source]
    doubts = texts(imputation_notes.doubts(results, limit, shared, source > 0))
    standings = np.select([~kept, snapshot["sample_trains"]], [Standing.LEFT_OUT, Standing.KEPT], Standing.SCORED_ONLY)
    # A reference sample's calls are nearly all its own, so a poor fit there is worth a note but holds nothing up.
    verdicts = map(Verdict, standings.tolist(), np.where(in_reference, "", doubts).tolist())
    names = snapshot["line_name"][snapshot["sample_line"]]
    missing = int((results.markers - results.typed - results.filled)[kept].sum())
    counts = {"samples": kept.sum(), "filled": results.filled.sum(), "still_missing": missing}
    return Output(
        {**so_far.arrays, **results.arrays(), "in_reference": in_reference, "doubt": doubts},
        so_far.summary | counts | {"reference_samples": in_reference.sum()},
        [*so_far.notes, *imputation_notes.of_samples(names, kept, doubts, missing)],
        DerivedCalls(
            dict(zip(ids.tolist(), verdicts, strict=True)),
            results.rows(ids, kept),
            version.sources[0].column.astype(np.int64),
            Encoding.PHASED_DOSAGE,
        ),
    )
