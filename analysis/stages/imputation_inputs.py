"""What an imputation reads: its samples, the sets they come from, and the map. Columns are those of the imputed set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analysis.engine.artifacts import texts
from analysis.methods.common import Dosages, Flags, Ints
from analysis.methods.imputation import Stretch, map_places, stretches
from analysis.stages.lines import CodedLines
from genomics.calls import in_pieces, read_calls
from genomics.columns import genome_map
from genomics.formats.batch import NO_POSITION
from genomics.genome import GenomeMap
from genomics.links import link_sets
from genomics.samples import Samples

NOT_TYPED = -1


def samples_snapshot(by_source: Sequence[Samples]) -> dict[str, Any]:
    rows = [row for samples in by_source for row in samples.rows]
    lines = CodedLines.of([row.line_name for row in rows], [row.germplasm for row in rows])
    return {
        "call_set": by_source[0].call_set.pk,
        "sample": np.array([row.id for row in rows]),
        "sample_line": lines.code,
        "sample_source": np.repeat(np.arange(len(by_source)), [len(samples.rows) for samples in by_source]),
        "sample_trains": np.array([row.trains for row in rows]),
        "line_name": lines.name,
    }


def version_snapshot(by_source: Sequence[Samples]) -> dict[str, Any]:
    """What a version fixes for all its samples. The first source is the dense one."""
    dense = by_source[0]
    genome = genome_map(dense.call_set, dense.snapshot()["markers"])
    order = genome.order()
    links = [link_sets(low.call_set, dense.call_set) for low in by_source[1:]]
    arrays = {"source_column_0": order.astype(np.int32), "source_swapped_0": np.zeros(len(order), bool)}
    for source, link in enumerate(links, start=1):
        column, swapped = np.full(len(order), NOT_TYPED, np.int32), np.zeros(len(order), bool)
        shared = link.dense < len(order)
        column[link.dense[shared]], swapped[link.dense[shared]] = link.low[shared], link.swapped[shared]
        arrays |= {f"source_column_{source}": column[order], f"source_swapped_{source}": swapped[order]}
    return {
        **arrays,
        **genome.take(order).snapshot(),
        "source_set": np.array([samples.call_set.pk for samples in by_source]),
        "source_name": texts(samples.call_set.panel.name for samples in by_source),
        "source_markers": np.array([samples.snapshot()["markers"] for samples in by_source]),
        "link_notes": texts(note for link in links for note in link.notes),
    }


@dataclass(frozen=True, eq=False)
class Source:
    """A call set whose samples are imputed."""

    name: str
    call_set: int
    markers: int
    column: Ints
    """Its own column for each of the imputed set's, or NOT_TYPED."""
    swapped: Flags

    @cached_property
    def typed(self) -> Flags:
        return self.column != NOT_TYPED

    def read(self, sample_ids: Ints, columns: Ints) -> Dosages:
        """At columns that it has, counting the dense panel's ALT."""
        calls = read_calls(self.call_set, sample_ids.tolist(), self.column[columns].astype(np.int64))
        swapped = np.flatnonzero(self.swapped[columns])
        calls[:, swapped] = np.array([2, 1, 0, -1], np.int8)[calls[:, swapped]]
        return calls

    def each(self, sample_ids: Ints) -> Iterator[Dosages]:
        """Each sample's calls at all the columns that it has."""
        columns = np.flatnonzero(self.typed)
        for some in in_pieces(len(sample_ids), len(columns)):
            yield from self.read(sample_ids[some], columns)


@dataclass(frozen=True, eq=False)
class Version:
    genome: GenomeMap
    sources: list[Source]
    stretches: list[Stretch]
    unit: str

    @classmethod
    def of(cls, snapshot: Mapping[str, Any]) -> "Version":
        genome = GenomeMap.from_snapshot(snapshot)
        chromosome = genome.chromosome.astype(np.int64)
        position = np.where(genome.position == NO_POSITION, np.nan, genome.position)
        place, unit = map_places(chromosome, position, genome.centimorgans)
        described = zip(*(snapshot[f"source_{name}"].tolist() for name in ("name", "set", "markers")), strict=True)
        sources = [
            Source(name, call_set, markers, snapshot[f"source_column_{place}"], snapshot[f"source_swapped_{place}"])
            for place, (name, call_set, markers) in enumerate(described)
        ]
        return cls(genome, sources, stretches(chromosome, place), unit)
