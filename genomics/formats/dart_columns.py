"""The columns of a DArT report, whose number and names differ from order to order."""

import re

from core.tables.reader import Table
from core.text import fold, some
from genomics.formats.batch import SampleInfo
from genomics.formats.grid import GridRow
from genomics.formats.layout import Columns, refuse_blank_headings
from genomics.formats.sections import rows_above, without_padding

NAME_HEADINGS = ("alleleid", "markerid", "markername", "cloneid", "marker")

_DESCRIPTIVE = re.compile(
    r"(allele|marker|clone)(id|name)?|(allele|trimmed|cluster\w*)sequence\w*|allele(ref|alt)|snp(position)?|callrate|"
    r"(oneratio|freqhom|pic|avgcount)(ref|snp)?|freqhets|avgpic|repavg|rdepth|reproducibility|"
    r"(chrom(pos(tag|snp)?)?|alncnt|alnevalue|strand)(_.+)?",
    re.IGNORECASE,
)
_CHROMOSOME = re.compile(r"chrom(?:_(.+))?", re.IGNORECASE)
_ROW_OF_NAMES = 7


def _described(header: list[str], starred: list[list[str]]) -> list[int]:
    """The columns that are not samples: those below stars, or else all up to the last usual heading."""
    if starred:
        cells = starred[0][: len(header)]
        return [place for place, cell in enumerate(cells) if cell == "*" or (not cell and "*" in cells[place:])]
    usual = (place for place, heading in enumerate(header) if _DESCRIPTIVE.fullmatch(heading.replace(" ", "")))
    return list(range(max(usual, default=0) + 1))


class Report:
    def __init__(self, table: Table, assembly: str | None) -> None:
        self._table = table = without_padding(table)
        starred = [cells for cells in rows_above(table) if "*" in cells]
        described = _described(table.header, starred)
        self._places = {fold(table.header[place]): place for place in reversed(described)}
        calls = sorted(set(range(len(table.header))) - set(described))
        if not calls:
            raise table.source.refuse("the header names no samples", table.header_row)
        refuse_blank_headings(table, calls)
        self.samples = self._samples(starred, calls)

        self.warnings: list[str] = []
        self.genome, facts = self._genome([table.header[place] for place in described], assembly)
        if self.has("alleleref") and self.has("allelealt"):
            facts |= {"ref": self._places["alleleref"], "alt": self._places["allelealt"]}
        name = next((self._places[heading] for heading in NAME_HEADINGS if self.has(heading)), 0)
        self.columns = Columns(name, facts, [], calls)

    def has(self, *any_of: str) -> bool:
        return not self._places.keys().isdisjoint(any_of)

    def cell(self, row: GridRow, heading: str) -> str:
        return row.cells[self._places[heading]] if heading in self._places else ""

    def is_on_minus_strand(self, row: GridRow) -> bool:
        return self.cell(row, f"strand{fold(self.genome)}").lower() in ("minus", "-")

    def position_of_snp(self, row: GridRow) -> int | None:
        """Older reports give only where a tag starts, which all its SNPs would share."""
        start, offset = row.about.position, self.cell(row, "snpposition")
        if not start or self.has(f"chrompossnp{fold(self.genome)}") or not offset.isdecimal():
            return start
        return max(start + int(offset) * (-1 if self.is_on_minus_strand(row) else 1), 1)

    def _samples(self, starred: list[list[str]], calls: list[int]) -> list[SampleInfo]:
        """Where a seventh row of stars names the samples, the header has DArT's own numbers for them."""
        header, row = self._table.header, self._table.header_row
        if len(starred) < _ROW_OF_NAMES or not all(header[place].isdecimal() for place in calls):
            return [SampleInfo(header[place], row, header[place]) for place in calls]
        names = starred[_ROW_OF_NAMES - 1] + [""] * len(header)
        return [SampleInfo(names[place] or header[place], row - 1, header[place]) for place in calls]

    def _genome(self, headings: list[str], assembly: str | None) -> tuple[str, dict[str, int]]:
        """The genome whose places are read, and their columns."""
        genomes = [found[1] or "" for heading in headings if (found := _CHROMOSOME.fullmatch(heading))]
        if len(genomes) > 1 and not assembly:
            self.warnings.append(
                f"No positions were read, as it has them on several genomes. Choose from {some(genomes, 10)} "
                "with --assembly."
            )
            return "", {}
        if len(genomes) > 1 and assembly:
            named = [genome for genome in genomes if fold(genome) == fold(assembly)]
            named = named or [genome for genome in genomes if fold(assembly) in fold(genome)]
            if len(named) != 1:
                cause = f"--assembly must name one of its genomes: {some(genomes, 10)}"
                raise self._table.source.refuse(cause, self._table.header_row)
            genomes = named
        if not genomes:
            return "", {}
        suffix = fold(genomes[0])
        facts = {"chromosome": self._places[f"chrom{suffix}"]}
        for heading in (f"chrompos{suffix}", f"chrompostag{suffix}", f"chrompossnp{suffix}"):
            facts |= {"position": self._places[heading]} if self.has(heading) else {}
        return genomes[0], facts
