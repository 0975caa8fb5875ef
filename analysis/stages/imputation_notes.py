"""What an imputation run warns of."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from analysis.methods.common import Flags, Floats, Ints
from analysis.stages.imputation_inputs import Version
from analysis.stages.imputed_calls import ImputedCalls
from core.text import counted, some

POOR_R2 = 0.8
FEW_SHARED = 0.5
"""Of a lifted panel's own markers."""
FEW_ON_CHROMOSOME = 10
FEW_CALLS, FEW_CALLS_ON_DENSE_PANEL = 0.25, 100
MISFIT, FEW = "fits the reference badly", "has too few calls to impute from"


def of_version(version: Version, summary: Mapping[str, Any], sparse_samples: int) -> Iterator[str]:
    dense, genome = version.sources[0], version.genome
    if unplaced := sum(int((stretch.chromosome < 0).sum()) for stretch in version.stretches):
        yield f"{counted(unplaced, 'marker')} without a place on the map cannot be phased or imputed."
    if sparse_samples:
        yield (
            f"Kept out of the reference and imputed from it, for lacking most of {dense.name}'s markers: "
            f"{counted(sparse_samples, 'sample')}."
        )
    placed = genome.chromosome >= 0
    large = np.bincount(genome.chromosome[placed], minlength=len(genome.chromosomes)) >= 0.01 * len(genome)
    for source in version.sources[1:]:
        if (shared := int(source.typed.sum())) < FEW_SHARED * source.markers:
            yield f"Only {shared:,} of {source.name}'s {source.markers:,} markers are on {dense.name}."
        on_each = np.bincount(genome.chromosome[placed & source.typed], minlength=len(large))
        if bare := genome.chromosomes[large & (on_each < FEW_ON_CHROMOSOME)].tolist():
            yield f"{source.name} shares fewer than {FEW_ON_CHROMOSOME} markers on these chromosomes: {some(bare)}."
    for use in summary["uses"]:
        if not use["calls"]:
            yield f"{use['name']}: accuracy could not be measured, as there were too few lines or no calls to hide."
        elif (r2 := use["dosage_r2"] or 0) < POOR_R2:
            yield (
                f"{use['name']}: accuracy is poor. Dosage r2 is {r2:.2f}, and {use['concordance']:.1%} "
                f"of hidden calls were recovered, where the commonest genotype gives {use['baseline']:.1%}."
            )


def doubts(results: ImputedCalls, limit: Floats, shared: Ints, lifted: Flags) -> Iterator[str]:
    """For each sample, why its imputed calls may be wrong. `shared` is how many calls its panel could have given."""
    fewest = np.where(lifted, FEW_CALLS * shared, np.minimum(FEW_CALLS * shared, FEW_CALLS_ON_DENSE_PANEL))
    for row, (typed, checked) in enumerate(zip(results.typed.tolist(), results.checked.tolist(), strict=True)):
        unpredicted, allowed = results.unpredicted[row], limit[row] * checked
        if 0 < typed < fewest[row]:
            yield f"{FEW}: {typed:,} of {shared[row]:,}"
        elif unpredicted > allowed + 2 * math.sqrt(allowed):  # with few markers, chance alone may pass the limit
            yield f"{MISFIT}: {unpredicted / checked:.0%} of its alleles are unexpected (limit {limit[row]:.0%})"
        else:
            yield ""


def of_samples(names: np.ndarray, kept: Flags, doubt: np.ndarray, still_missing: int) -> Iterator[str]:
    for flags, words in (
        (~kept, "Left out for having no call at the dense panel's markers"),
        (np.char.startswith(doubt, FEW), "Imputed from too few calls to be trusted"),
        (np.char.startswith(doubt, MISFIT), "A bad fit to the reference (unrelated, mixed, or on another strand?)"),
    ):
        if flags.any():
            lines = some(dict.fromkeys(names[flags].tolist()), 10)
            yield f"{words}: {counted(int(flags.sum()), 'sample')}, of {lines}."
    if still_missing:
        yield (
            f"Still missing: {counted(still_missing, 'call')}. Nothing is imputed at a marker without a place or "
            "without a call in the reference, or on a chromosome where the sample has no call."
        )
