"""The allele table of Torrent Variant Caller, which AgriSeq labs deliver: a row for each sample and variant."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.tables.columns import MappedTable
from core.tables.numbers import is_missing
from core.tables.reader import Row, read_table
from core.tables.source import Source
from core.text import counted, fold
from genomics.formats.alphabet import DELETION, NO_CALL, Alphabet, Call
from genomics.formats.batch import Batch, Hints, MarkerInfo, SampleInfo
from genomics.formats.letters import LetterCalls
from genomics.formats.matrix import CONTROL_NAME
from genomics.formats.naming import name_from_place
from genomics.formats.places import BadFact, describe
from genomics.formats.sections import places_by_heading
from genomics.formats.tally import Tally

_NEEDED = ("chrom", "position", "ref", "variant", "allelecall", "allelesource", "allelename")
_COPIES = {"absent": 0, "heterozygous": 1, "homozygous": 2, "nocall": None}
# Every hotspot is tallied in these terms, and gets its own letters afterwards.
_REF, _ALT, _OTHER = "ref", "variant", "other"


class _Variant(NamedTuple):
    chromosome: str
    position: str
    ref: str
    alt: str

    @property
    def site(self) -> tuple[str, str, bool]:
        """An insertion lies between bases, and so is no rival of a variant of the base at its position."""
        return self.chromosome, self.position, self.ref == DELETION

    def includes(self, other: "_Variant") -> bool:
        """A change of several bases includes that of its first."""
        substitutes = len(self.ref) == len(self.alt) and DELETION not in (self.ref, self.alt)
        return self == other or (substitutes and (self.ref[:1], self.alt[:1]) == (other.ref, other.alt))


def is_header(folded: Sequence[str]) -> bool:
    return "allelecall" in folded and "allelesource" in folded


def read_agriseq(source: Source, hints: Hints) -> Batch:
    table = read_table(source, lambda cells: 2 * is_header([fold(cell) for cell in cells]))
    mapped = MappedTable(table, places_by_heading(table))
    if not mapped.places.keys() >= set(_NEEDED):
        cause = "an allele table needs Chrom, Position, Ref, Variant, Allele Call, Allele Source and Allele Name"
        raise source.refuse(cause, table.header_row)
    rows = _Rows(mapped)
    for row in table:
        rows.add(row)
    tally = rows.tally
    tally.settle()

    calls = LetterCalls(source, tally.samples, rows.alphabet, hints)
    variants_of = Counter(name for name, _ in rows.hotspots)
    for (name, variant), (marker, codes) in zip(rows.hotspots, tally.by_marker(), strict=True):
        # "Absent" says only that the sample lacks this variant; it may have another at the site.
        rivals = [places for other, places in rows.carriers[variant.site].items() if not other.includes(variant)]
        lacks_ref = np.isin(np.arange(len(codes)), [place for places in rivals for place in places])
        codes[lacks_ref & np.isin(codes, rows.codes[:2])] = rows.alphabet.code(Call((_OTHER, _OTHER)))
        if variants_of[name] > 1:
            marker = marker._replace(name=f"{name}:{marker.position}:{marker.alt}")
        calls.add_fixed(marker, codes, (_REF, _ALT))
    batch = calls.finish("a Torrent Variant Caller allele table")
    batch.warnings += tally.warnings()
    if rows.novel:
        batch.notes.append(
            f"Left out {counted(rows.novel, 'row')} of novel variants, which are reported only for their carriers."
        )
    if rows.controls:
        batch.notes.append(f"Left out {counted(rows.controls, 'row')} of control wells.")
    return batch


class _Rows:
    def __init__(self, mapped: MappedTable) -> None:
        self._mapped = mapped
        self.tally, self.alphabet = Tally(mapped.table), Alphabet()
        self.codes = [self.alphabet.code(Call(pair)) for pair in ((_REF, _REF), (_REF, _ALT), (_ALT, _ALT))]
        self.hotspots: dict[tuple[str, _Variant], int] = {}
        self.carriers: dict[tuple[str, str, bool], dict[_Variant, array[int]]] = defaultdict(dict)
        self.novel = self.controls = 0

    def add(self, row: Row) -> None:
        chromosome, position, ref, alt, call, origin, name = (self._mapped.cell(row.cells, own) for own in _NEEDED)
        if row.fault or fold(call) not in _COPIES:
            cause = row.fault or f'"{call}" is none of Absent, Heterozygous, Homozygous and No Call'
            self.tally.problem(cause, row.number, None if row.fault else self._mapped.places["allelecall"])
            return
        if CONTROL_NAME.fullmatch(self._mapped.cell(row.cells, "samplename")):
            self.controls += 1
            return
        variant, copies = _Variant(chromosome, position, ref.upper(), alt.upper()), _COPIES[fold(call)]
        sample = self._sample(row)
        if copies:
            self.carriers[variant.site].setdefault(variant, array("i")).append(sample)
        if fold(origin) != "hotspot":
            self.novel += 1
            return
        try:
            marker = self._marker(row, name, variant)
        except BadFact as error:
            self.tally.problem(str(error), row.number, self._mapped.places["position"])
            return
        self.tally.put(sample, marker, NO_CALL if copies is None else self.codes[copies])

    def _sample(self, row: Row) -> int:
        """A table of one barcode has no column for the sample, which is then named after the file."""
        name, barcode, run = (self._mapped.cell(row.cells, own) for own in ("samplename", "barcode", "runname"))
        names = tuple(own for own in (name, barcode) if not is_missing(own)) or (self._mapped.table.source.stem,)
        info = SampleInfo(";".join(names), row.number, "Sample Name", names if len(names) > 1 else ())
        return self.tally.add_sample((names, run), info)

    def _marker(self, row: Row, name: str, variant: _Variant) -> int:
        """An indel is placed and spelt as in the lab's VCF, where that is given and has one variant."""
        if (place := self.hotspots.get((name, variant))) is not None and DELETION not in (variant.ref, variant.alt):
            return place
        in_vcf = [self._mapped.cell(row.cells, own) for own in ("vcfposition", "vcfref", "vcfvariant")]
        is_indel = DELETION in (variant.ref, variant.alt) and all(in_vcf) and "," not in in_vcf[2]
        facts = dict(zip(("position", "ref", "alt"), in_vcf if is_indel else variant[1:], strict=True))
        marker = describe(name, row.number, {"chromosome": variant.chromosome, **facts})
        if not name.strip("-."):
            name = name_from_place(marker.chromosome, marker.position or 0, marker.ref, marker.alt)
        return self._keep(name, variant, marker._replace(name=name))

    def _keep(self, name: str, variant: _Variant, marker: MarkerInfo) -> int:
        place = self.hotspots[name, variant] = self.tally.add_marker((name, variant), marker)
        # The VCF pads an allele with further bases in those samples that have a second variant nearby.
        if len(marker.ref) < len(self.tally.markers[place].ref):
            self.tally.markers[place] = marker
        return place
