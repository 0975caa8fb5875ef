"""The files of an export, as streams of bytes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.errors import Refusal
from core.options import option
from core.tables.archives import stream_archive
from core.tables.writer import write_file, write_table
from core.text import some
from genomics.columns import each_marker, markers_at
from genomics.exports.subsets import Subset, SubsetOptions
from genomics.formats import dosage_writer, plink
from genomics.formats.bgzf import compressed
from genomics.formats.flapjack import write_flapjack, write_flapjack_map
from genomics.formats.hapmap import write_hapmap
from genomics.formats.layout import LAYOUTS, LINES_IN_ROWS
from genomics.formats.vcf_writer import write_vcf
from genomics.markers import UNSPECIFIED, assemblies_of
from genomics.models import CallSet

DOSAGE, VCF, PLINK, HAPMAP, FLAPJACK = FORMATS = ("dosage", "vcf", "plink", "hapmap", "flapjack")

Stream = Iterator[bytes]
_SUFFIXES = {DOSAGE: (".csv",), VCF: (".vcf",), PLINK: plink.SUFFIXES, HAPMAP: (".hmp.txt",)}
_SUFFIXES |= {FLAPJACK: (".data", ".map")}
_MARKERS_TRIED = 100_000


@dataclass(frozen=True)
class FormatOptions:
    format: str | None = option(
        None, "The file's format. Without it, that which the file's name shows, or else dosage.", choices=FORMATS
    )
    layout: str = option(
        LINES_IN_ROWS, "A dosage table with markers in rows gives their places and alleles too.", choices=LAYOUTS
    )
    fractional: bool = option(False, "In a dosage table, give imputed dosages instead of whole calls.")


@dataclass(frozen=True)
class ExportOptions(SubsetOptions, FormatOptions):
    pass


def format_of(path: Path | None) -> str:
    name = path.name.lower().removesuffix(".gz") if path else ""
    return next((format for format, suffixes in _SUFFIXES.items() if name.endswith(suffixes[0])), DOSAGE)


@dataclass
class Export:
    subset: Subset
    options: ExportOptions
    format: str
    remarks: list[str] = field(default_factory=list)
    """What the reader should know. It is complete only once the files have been read to their ends."""

    @classmethod
    def of(cls, call_set: CallSet, options: ExportOptions, path: Path | None = None) -> "Export":
        format, subset = options.format or format_of(path), Subset.of(call_set, options)
        if options.fractional and (format != DOSAGE or options.consensus or not call_set.has_dosages):
            raise Refusal("--fractional is for a dosage table of an imputed set's samples, without --consensus.")
        counted = "Dosages count each marker's ALT allele, or the allele that its dosage table counted."
        remarks = [*[counted] * (format == DOSAGE), *subset.remarks]
        if spaced := some(name for name in subset.names() if " " in name):
            remarks += [f"PLINK allows no spaces in names, so they are underscores in {spaced}."] * (format == PLINK)
            remarks += [f"plink2 will need --idspace-to for the spaces in {spaced}."] * (format == VCF)
        return cls(subset, options, format, remarks)

    @property
    def stem(self) -> str:
        call_set = self.subset.call_set
        words = call_set.panel.name if call_set.is_observed else f"{call_set.panel} {call_set.name} {call_set.version}"
        return re.sub(r"[^\w.]+", "-", words).strip("-.")[:100] or "calls"

    def streams(self) -> dict[str, Stream]:
        """By suffix, the main file first."""
        subset, warn = self.subset, self._remark
        assembly = min(assemblies_of(subset.call_set.panel) - {UNSPECIFIED}, default="")
        origin = f"call set {subset.call_set.pk} ({subset.call_set})"
        writers: dict[str, Callable[[], list[Stream]]] = {
            DOSAGE: lambda: [dosage_writer.as_csv(self._dosages())],
            VCF: lambda: [write_vcf(subset.names(), subset.chromosomes, subset.pieces(), warn, assembly, origin)],
            PLINK: self._plink,
            HAPMAP: lambda: [write_hapmap(subset.names(), subset.pieces(), warn, assembly)],
            FLAPJACK: self._flapjack,
        }
        return dict(zip(_SUFFIXES[self.format], writers[self.format](), strict=True))

    def as_one_file(self) -> tuple[str, Stream]:
        """Its name and content. Several files are zipped."""
        files = {self.stem + suffix: stream for suffix, stream in self.streams().items()}
        if len(files) > 1:
            return f"{self.stem}.zip", stream_archive(files)
        [(name, stream)] = files.items()
        return (f"{name}.gz", compressed(stream)) if self.format == VCF else (name, stream)

    def write(self, path: Path) -> list[Path]:
        """A format of several files takes the path for their stem, unless it ends in .zip."""
        suffix, suffixes = path.suffix.lower(), _SUFFIXES[self.format]
        if suffix in (".xlsx", ".xls", ".ods", ".bcf") and (self.format, suffix) != (DOSAGE, ".xlsx"):
            raise Refusal(f"Winnow does not write {self.format} as {suffix}; end the name in {suffixes[0]}.")
        if suffix == ".xlsx":
            write_table(path, *dosage_writer.as_cells(self._dosages()))
            return [path]
        streams = self.streams()
        if suffix == ".zip":
            files = {path: stream_archive({path.stem + own: stream for own, stream in streams.items()})}
        elif len(streams) == 1:
            files = {path: compressed(streams[suffixes[0]]) if suffix == ".gz" else streams[suffixes[0]]}
        else:
            stem = path.with_suffix("") if suffix in suffixes else path
            files = {Path(f"{stem}{own}"): stream for own, stream in streams.items()}
        for target, stream in files.items():
            write_file(target, stream)
        return list(files)

    def foreseen_remarks(self) -> list[str]:
        """For a download, which can say nothing once it has begun: those that its first markers give."""
        subset = self.subset
        first_line = [row for row in subset.samples.rows if row.line_name == subset.samples.rows[0].line_name]
        small = replace(
            subset, samples=replace(subset.samples, rows=first_line), columns=subset.columns[:_MARKERS_TRIED]
        )
        trial = replace(self, subset=small)
        for stream in trial.streams().values():
            sum(map(len, stream))
        return self.remarks

    def _remark(self, remark: str) -> None:
        if remark not in self.remarks:
            self.remarks.append(remark)

    def _dosages(self) -> dosage_writer.DosageTable:
        subset, fractional = self.subset, self.options.fractional
        if self.options.layout == LINES_IN_ROWS:
            markers = (marker.name for marker in each_marker(subset.call_set, subset.columns))
            return dosage_writer.by_line(markers, subset.rows(), fractional)
        return dosage_writer.by_marker(subset.names(), subset.pieces(), fractional)

    def _plink(self) -> list[Stream]:
        subset = self.subset
        bim = plink.write_bim(each_marker(subset.call_set, subset.columns), self._remark)
        return [plink.write_bed(subset.pieces()), bim, plink.write_fam(subset.names(space="_"))]

    def _flapjack(self) -> list[Stream]:
        markers = markers_at(self.subset.call_set, self.subset.columns)
        rows = ((name, typed.calls) for name, typed in self.subset.rows())
        return [write_flapjack(markers, rows, self._remark), write_flapjack_map(markers, self._remark)]
