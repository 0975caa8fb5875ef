"""`winnow load genotypes`."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from breeding.models import Germplasm
from breeding.names import Registry
from core.errors import Refusal
from core.importing import Load, LoadOptions, importer
from core.models.fields import NAME_LENGTH
from core.options import option
from core.tables.glance import Glance
from core.text import counted, some, tidy
from genomics.alignment import align, refuse_other_allele, store_markers
from genomics.calls import read_calls, write_calls
from genomics.consensus import DISCORDANT, contradict
from genomics.exports import NAME_HEADING
from genomics.formats.batch import Batch, Calls, SampleInfo
from genomics.formats.coding import CODINGS
from genomics.formats.dosage import read_dosages
from genomics.formats.foreign import refuse_foreign_binary, refuse_foreign_text
from genomics.formats.layout import LAYOUTS
from genomics.formats.packing import Typed
from genomics.formats.vcf import is_vcf, read_vcf
from genomics.models import CallSet, Panel, Sample

_TASSEL_NAME = re.compile(r"(?P<line>[^:]+):[A-Z0-9]{5,}:[0-9]:[0-9A-Z]+")  # line:flowcell:lane:preparation
_CALLS = {"0", "1", "2", "-1", "0.5", "0.0", "1.0", "2.0", "NA"}
_NUMBERED_NAME = re.compile(r"(?P<line>.+)#[0-9]+")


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


def _recognise(glance: Glance) -> float:
    if glance.lines and glance.lines[0].startswith("##fileformat=VCF"):
        return 1
    wide = [cells for cells in glance.rows if len(cells) > 10]
    cells = [cell for row in wide[-5:] for cell in row[1:]]
    return 0.8 if cells and sum(cell in _CALLS for cell in cells) > 0.9 * len(cells) else 0


@importer("genotypes", GenotypeOptions, _recognise)
def load_genotypes(load: Load, options: GenotypeOptions) -> None:
    """SNP calls, from a VCF or a dosage table. Each sample is named after its line."""
    panel = _panel(load, options.panel)
    lines = Registry(load, Germplasm)
    batch = _read(load, panel, lines, options)
    line_names = [lines.canonical(name) for name in _line_names(load, batch.samples, lines)]
    mentions: dict[str, list[tuple[int | None, str | None]]] = defaultdict(list)
    for name, sample in zip(line_names, batch.samples, strict=True):
        mentions[name].append((sample.row, sample.column))
    lines.check(mentions, options.create_missing)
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
    line_ids = [lines.ids[name] for name in line_names]
    new = _new_samples(load, panel, batch, line_ids, calls, alignment.places)
    if blank := [batch.samples[row].name for row in new if calls[row].max() < 0]:
        load.warnings.append(f"These samples have no calls at all: {some(blank)}.")
    samples = Sample.objects.bulk_create(
        Sample(
            panel=panel,
            germplasm_id=line_ids[row],
            name=batch.samples[row].name[:NAME_LENGTH],
            markers=alignment.n_markers,
            call_rate=np.count_nonzero(calls[row] >= 0) / len(batch.markers),
            source=load.record,
        )
        for row in new
    )
    write_calls(panel.observed_calls().pk, ((s.pk, Typed(calls[row])) for s, row in zip(samples, new)))
    load.added["samples"] += len(new)
    load.unchanged["samples"] += len(batch.samples) - len(new)


def _panel(load: Load, name: str) -> Panel:
    name = tidy(name)
    if not 0 < len(name) <= NAME_LENGTH:
        raise Refusal(f"--panel needs a name of 1 to {NAME_LENGTH} characters.")
    panel = Panel.objects.filter(programme=load.programme, name__iexact=name).first()
    if panel is None:
        panel = Panel.objects.create(programme=load.programme, name=name, source=load.record)
        CallSet.objects.create(panel=panel, source=load.record)
        load.added["panels"] += 1
    return panel


def _read(load: Load, panel: Panel, lines: Registry, options: GenotypeOptions) -> Batch:
    refuse_foreign_binary(load.source)
    markers = {name: (ref, alt) for name, ref, alt in panel.markers.values_list("name", "ref", "alt")}
    if is_vcf(load.source):
        batch = read_vcf(load.source, markers)
    else:
        refuse_foreign_text(load.source)
        batch = read_dosages(
            load.source,
            coding=options.coding,
            usual_coding=panel.coding if markers else None,
            layout=options.layout,
            known_lines=lines,
            known_markers=markers,
        )
    load.notes += batch.notes
    load.warnings += batch.warnings
    return batch


def _line_names(load: Load, samples: list[SampleInfo], registered: Container[str]) -> list[str]:
    """Each sample's line: its own name, less what TASSEL or Winnow's export added to tell samples apart."""
    in_file = {sample.name for sample in samples}

    def line_of(sample: SampleInfo) -> str:
        if sample.name in registered:
            return sample.name
        numbered = _NUMBERED_NAME.fullmatch(sample.name)
        if numbered and sample.column == NAME_HEADING and numbered["line"] in in_file:
            return numbered["line"]
        tassel = _TASSEL_NAME.fullmatch(sample.name)
        return tidy(tassel["line"]) if tassel else sample.name

    names = [line_of(sample) for sample in samples]
    if shortened := [f"{s.name} as {name}" for s, name in zip(samples, names, strict=True) if s.name != name]:
        load.notes.append(f"Samples were matched to lines by the start of their names: {some(shortened, 3)}.")
    return names


def _new_samples(
    load: Load, panel: Panel, batch: Batch, line_ids: list[int], calls: Calls, places: NDArray[np.int64]
) -> list[int]:
    """The rows of the batch to store: all but those that a stored sample of their line repeats at the file's markers.

    A stored sample accounts for one row only, so that replicates within a file are kept even where they agree.
    """
    samples = panel.samples.filter(germplasm__in=line_ids, source__undone_at=None)
    stored = list(samples.values_list("pk", "germplasm", "excluded"))
    stored_calls = read_calls(panel.observed_calls().pk, [sample[0] for sample in stored], calls.shape[1])
    unclaimed, active = defaultdict(list), defaultdict(list)
    for (_, line_id, excluded), row in zip(stored, stored_calls, strict=True):
        unclaimed[line_id].append(row)
        if not excluded:
            active[line_id].append(row)
    new, again = [], set()
    discordant = []
    for place, (sample, line_id, row) in enumerate(zip(batch.samples, line_ids, calls, strict=True)):
        repeats = [np.array_equal(row[places], other[places]) for other in unclaimed[line_id]]
        if any(repeats):
            del unclaimed[line_id][repeats.index(True)]
            continue
        if any(contradict(row, other) for other in active[line_id]):
            discordant.append(sample.name)
        elif active[line_id]:
            again.add(line_id)
        active[line_id].append(row)
        new.append(place)
    if again:
        load.notes.append(
            f"{counted(len(again), 'line')} got a further sample; analyses use the consensus of them all."
        )
    if discordant:
        load.warnings.append(
            f"These samples differ from another of the same line at more than {DISCORDANT:.0%} of their calls: "
            f"{some(discordant)}. All are kept; exclude the wrong ones."
        )
    return new
