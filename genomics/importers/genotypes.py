from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from breeding.models import Germplasm
from breeding.names import Registry
from core.errors import Refusal
from core.importing import Load, LoadOptions, importer
from core.models.fields import NAME_LENGTH
from core.options import option
from core.text import counted, some, tidy
from genomics.alignment import align, refuse_other_allele, store_markers
from genomics.calls import DISCORDANT, discordance, read_calls, write_calls
from genomics.formats.batch import Batch, Calls
from genomics.formats.dosage import CODINGS, LAYOUTS, read_dosages
from genomics.formats.vcf import is_vcf, read_vcf
from genomics.models import CallSet, Panel, Sample


@dataclass(frozen=True)
class GenotypeOptions(LoadOptions):
    panel: str = option(
        "", "The panel to add the samples to. A new name makes a new panel.", required=True, metavar="NAME"
    )
    assembly: str | None = option(None, "The genome of a VCF's positions, if its header does not say.", metavar="NAME")
    coding: str | None = option(None, "A dosage table's coding; centred is -1/0/1.", choices=tuple(CODINGS))
    layout: str | None = option(None, "Which way round a dosage table is.", choices=LAYOUTS)
    same_alleles: bool = option(
        False, "Trust that a dosage table counts the panel's alleles, whatever its frequencies."
    )


@importer("genotypes", GenotypeOptions)
def load_genotypes(load: Load, options: GenotypeOptions) -> None:
    """SNP calls, from a VCF or a dosage table. Each sample is named after its line."""
    panel = _panel(load, options.panel)
    lines = Registry(load, Germplasm)
    batch = _read(load, panel, lines, options)
    mentions = defaultdict(list)
    for sample in batch.samples:
        mentions[sample.name].append((sample.row, sample.column))
    lines.check({**mentions}, options.create_missing)  # type: ignore[dict-item]
    alignment = align(load, panel, batch)
    load.settle()
    calls = alignment.arrange(batch)
    if not options.same_alleles:
        refuse_other_allele(load, panel, alignment, calls)
    load.settle()

    lines.register(set(mentions))
    store_markers(load, panel, alignment, tidy(options.assembly or "") or batch.assembly or "unspecified")
    if batch.coding and not panel.coding:
        panel.coding = batch.coding
        panel.save(update_fields=["coding"])
    line_ids = [lines.ids[sample.name] for sample in batch.samples]
    new = _new_samples(load, panel, batch, line_ids, calls)
    samples = Sample.objects.bulk_create(
        Sample(
            panel=panel,
            germplasm_id=line_ids[row],
            name=batch.samples[row].name,
            markers=alignment.n_markers,
            call_rate=np.count_nonzero(calls[row] >= 0) / len(batch.markers),
            source=load.record,
        )
        for row in new
    )
    write_calls(panel.observed_calls().pk, [sample.pk for sample in samples], (calls[row] for row in new))
    load.added["samples"] += len(new)
    load.unchanged["samples"] += len(batch.samples) - len(new)


def _panel(load: Load, name: str) -> Panel:
    name = tidy(name)
    if not 0 < len(name) <= NAME_LENGTH:
        raise Refusal(f"--panel needs a name of 1 to {NAME_LENGTH} characters.")
    panel = Panel.objects.filter(programme=load.programme, name__iexact=name).first()
    if panel is None:
        panel = Panel.objects.create(programme=load.programme, name=name, source=load.record)
        CallSet.objects.create(panel=panel)
        load.added["panels"] += 1
    return panel


def _read(load: Load, panel: Panel, lines: Registry, options: GenotypeOptions) -> Batch:
    if is_vcf(load.source):
        batch = read_vcf(load.source)
    else:
        markers = set(panel.markers.values_list("name", flat=True))
        batch = read_dosages(
            load.source,
            coding=options.coding,
            usual_coding=panel.coding if markers else None,
            layout=options.layout,
            known_lines=lines.ids,
            known_markers=markers,
        )
    load.notes += batch.notes
    load.warnings += batch.warnings
    return batch


def _new_samples(load: Load, panel: Panel, batch: Batch, line_ids: list[int], calls: Calls) -> list[int]:
    """The rows of the batch to store: all but those that repeat, call for call, a sample that their line has."""
    stored = list(panel.samples.filter(germplasm__in=line_ids).values_list("pk", "germplasm", "excluded"))
    stored_calls = read_calls(panel.observed_calls().pk, [sample[0] for sample in stored], calls.shape[1])
    of_line = defaultdict(list)
    for (_, line_id, excluded), row in zip(stored, stored_calls, strict=True):
        of_line[line_id].append((row, excluded))
    new, again, discordant = [], [], []
    for place, (sample, line_id, row) in enumerate(zip(batch.samples, line_ids, calls, strict=True)):
        if any(np.array_equal(row, other) for other, _ in of_line[line_id]):
            continue
        if active := [other for other, excluded in of_line[line_id] if not excluded]:
            clashes = any(discordance(row, other) > DISCORDANT for other in active)
            (discordant if clashes else again).append(sample.name)
        of_line[line_id].append((row, False))
        new.append(place)
    if again:
        load.notes.append(
            f"{counted(len(again), 'line')} got a further sample; analyses use the consensus of them all."
        )
    if discordant:
        load.warnings.append(
            f"{counted(len(discordant), 'sample')} differ from another of the same line at more than {DISCORDANT:.0%} "
            f"of their calls: {some(discordant)}. Both are kept; exclude the wrong one."
        )
    return new
