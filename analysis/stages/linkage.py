"""Linkage disequilibrium among a set's markers: its decay over the genome, and every pair of a region."""

from typing import Any

import numpy as np

from analysis.engine.stage import Output, Stage, Step, Stored
from analysis.methods.common import DataError, Flags, Ints, Progress
from analysis.methods.quality.linkage import decay, ends_within, pairs_before, partners, r2_of_pairs
from analysis.methods.quality.statistics import COMMON, MarkerStatistics, evenly
from analysis.stages.genotype_counts import marker_statistics
from analysis.stages.genotypes import calls_in
from core.errors import Refusal
from genomics.columns import genome_map
from genomics.genome import GenomeMap
from genomics.models import CallSet
from genomics.samples import Samples

MOST_PAIRS = 5_000_000
_DECAY_MARKERS, _DECAY_RUN = 20_000, 20


def plan_decay(call_set: CallSet, counts: Step) -> Step:
    genome = genome_map(call_set, counts.snapshot["markers"])
    return Step(DecayStage, f"LD decay in {call_set}", snapshot=genome.snapshot(), needs=[counts])


class DecayStage(Stage):
    name = "ld-decay"

    def compute(self, task: Stored, progress: Progress) -> Output:
        [counts], genome = task.needs, GenomeMap.from_snapshot(task.snapshot)
        usable, order = (marker_statistics(counts).maf >= COMMON) & has_position(genome), genome.order()
        columns = evenly(order[usable[order]], _DECAY_MARKERS, _DECAY_RUN)
        calls = calls_in(counts.snapshot, columns).calls
        return Output(decay(calls, genome.chromosome[columns], genome.position[columns]), {"markers": len(columns)})


def has_position(genome: GenomeMap) -> Flags:
    return (genome.chromosome >= 0) & (genome.position >= 0)


def plan_region(samples: Samples, title: str, columns: Ints, position: Ints, parameters: dict[str, Any]) -> Step:
    """`columns` are those of one chromosome, in order."""
    if (pairs := int(partners(_ends(position, parameters["window_kb"])).sum())) > MOST_PAIRS:
        raise Refusal(
            f"The {len(columns):,} markers make {pairs:,} pairs, and a run holds {MOST_PAIRS:,}. "
            "Narrow it with --start and --end, or with --window-kb."
        )
    snapshot = samples.snapshot() | {"column": columns, "position": position}
    return Step(RegionStage, title, parameters, snapshot=snapshot, import_ids=samples.import_ids)


def _ends(position: Ints, window_kb: float | None) -> Ints:
    if window_kb is None:
        return np.full(len(position), len(position))
    return ends_within(np.zeros_like(position), position, window_kb)


class RegionStage(Stage):
    name = "ld-region"

    def compute(self, task: Stored, progress: Progress) -> Output:
        snapshot, parameters = task.snapshot, task.run.parameters
        calls = calls_in(snapshot, snapshot["column"]).calls
        markers = MarkerStatistics.of(calls)
        used = markers.varies & (markers.maf >= parameters["min_maf"])
        columns, position = snapshot["column"][used], snapshot["position"][used]
        first, second = pairs_before(_ends(position, parameters["window_kb"]))
        r2 = r2_of_pairs(calls.compress(used, axis=1), first, second)
        if not np.isfinite(r2).any():
            raise DataError(
                f"{len(columns):,} of the {len(used):,} markers vary with a MAF of at least {parameters['min_maf']:g}, "
                "and no two of those can be compared. Widen the region or the window."
            )
        summary = {"lines": len(calls), "markers": len(columns), "left_out": len(used) - len(columns), "pairs": len(r2)}
        pairs = {"first": first.astype(np.int32), "second": second.astype(np.int32), "r2": r2}
        return Output({"column": columns, "position": position, **pairs}, {**summary, "mean_r2": np.nanmean(r2)})
