"""What a lab's list of markers adds to its calls: places, alleles, names and strands."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from core.errors import BadFile
from core.tables.columns import MappedTable, read_mapped
from core.tables.reader import Row
from core.tables.source import Source
from core.text import counted, some
from genomics.formats.alphabet import AB, complement
from genomics.formats.batch import Batch, Hints, MarkerInfo, Markers
from genomics.formats.maps import ROLES, UnknownUnit, marker_rows, read_markers, without_header

PLUS, FORWARD, TOP, DESIGN, A_B = CHIP_CODINGS = ("plus", "forward", "top", "design", "ab")
"""The ways in which Illumina writes a call, the most useful first."""

_ROLES = {
    **ROLES,
    "ref": ("reference", "ref", "refallele", "referenceallele"),
    "alt": ("alternate", "alt", "altallele", "alternateallele", "alternative"),
    DESIGN: ("snp",),
    TOP: ("ilmnstrand",),
    FORWARD: ("sourcestrand", "customerstrand"),
    PLUS: ("refstrand", "plusminusstrand"),
}
_DESIGN = re.compile(r"\[([ACGTID])/([ACGTID])\]")
_STRANDS = ("TOP", "BOT", "PLUS", "MINUS", "P", "M")
"""The last four are those of indels, whose I and D are the same on both strands."""

Pair = tuple[str, str]


class Assay(NamedTuple):
    marker: MarkerInfo
    codings: Mapping[str, Pair]
    """A chip's alleles A and B, in each coding that the manifest reveals."""


class Manifest:
    """Empty where the user gave none."""

    def __init__(self, hints: Hints) -> None:
        self.source = hints.manifest if hints.manifest and not _is_empty(hints.manifest) else None
        self._known = hints.known_alleles
        self.assays: dict[str, Assay] = {}
        """By the marker's name, and by the lab's own id for it."""
        self._other_name: dict[str, str] = {}
        self._assemblies: set[str] = set()
        self._notes: list[str] = []
        self._warnings: list[str] = []
        if self.source:
            self._read(self.source)

    def _read(self, source: Source) -> None:
        mapped = without_header(source) or read_mapped(source, _ROLES, ["marker"])
        rows = list(marker_rows(mapped))
        try:
            listed = read_markers(mapped, rows)
        except UnknownUnit as unknown:
            self._warnings.append(f"{source.name}: {unknown}. Load the positions with `winnow load map --unit`.")
            places = {role: place for role, place in mapped.places.items() if role != "position"}
            listed = read_markers(replace(mapped, places=places), rows)
        if listed.problems:
            raise BadFile(source.name, listed.problems)
        codings = {row.number: _codings(mapped, row) for row in rows}
        by_name = {marker.name: Assay(marker, codings[marker.row]) for marker in listed.markers}
        self.assays = {alias: by_name[name] for name, alias in listed.aliases.items()} | by_name
        self._other_name, self._assemblies, self._notes = listed.aliases, listed.assemblies, listed.notes

    def knowing(self, hints: Hints) -> Hints:
        """With the listed markers among those known, which may show which way round a table is."""
        known = {**dict.fromkeys(self.assays, ("", "")), **hints.known_alleles} if self.assays else hints.known_alleles
        return replace(hints, known_alleles=known)

    def complete(self, marker: MarkerInfo) -> MarkerInfo:
        """With the listed place and alleles, and under the customer's name unless the panel has the lab's."""
        if not (assay := self.assays.get(marker.name)):
            return marker
        listed = assay.marker
        alias = self._other_name.get(listed.name, "")
        name = alias if alias in self._known and listed.name not in self._known else listed.name
        placed = listed if listed.position or not (marker.position or marker.centimorgans) else marker
        lettered = listed if listed.ref and not marker.ref else marker
        return placed._replace(name=name, row=marker.row, ref=lettered.ref, alt=lettered.alt)

    def report(self, batch: Batch) -> Batch:
        if not self.source:
            return batch
        unlisted = [name for name in batch.markers.name if name not in self.assays]
        if len(unlisted) == len(batch.markers):
            raise self.source.refuse(f"it lists none of the markers of the calls, such as {some(unlisted, 3)}")
        if unlisted:
            batch.warnings.append(f"{self.source.name} lacks {counted(len(unlisted), 'marker')}: {some(unlisted)}.")
        if len(self._assemblies) > 1:
            batch.warnings.append(
                f"{self.source.name} has places on several genomes: {some(sorted(self._assemblies))}."
            )
        elif self._assemblies:
            batch.assembly = min(self._assemblies)
        batch.notes += self._notes
        batch.warnings += self._warnings
        return batch

    def has_strands(self) -> bool:
        return any(assay.codings for assay in self.assays.values())

    def codings_that_fit(self, markers: Markers) -> list[str]:
        return [coding for coding in CHIP_CODINGS if not self._misfits(markers, coding)]

    def translate(self, batch: Batch, coding: str, usual: str | None) -> None:
        """Rename a chip's alleles as the panel's earlier reports had them, or else as the plus strand has them."""
        markers, offered = batch.markers, {own for assay in self.assays.values() for own in assay.codings}
        wanted = next(own for own in (usual, PLUS, coding if coding != A_B else TOP, A_B) if own in {*offered, coding})
        assert wanted and self.source
        if wanted == coding:
            return
        if misfits := self._misfits(markers, coding):
            cause = f"it lacks {counted(len(misfits), 'marker')} of the calls, or gives them other alleles"
            raise self.source.refuse(f"{cause}: {some(misfits)}; is it the manifest of this chip?")
        strandless = []
        for place, name in enumerate(markers.name):
            codings = self.assays[name].codings if name in self.assays else {}
            if coding not in codings:  # nothing is called here, or it would be a misfit
                markers.ref[place] = markers.alt[place] = ""
                continue
            if wanted not in codings:
                strandless.append(name)
            first, second = codings.get(wanted) or codings.get(TOP) or codings[DESIGN]
            swapped = markers.ref[place] == codings[coding][1]
            markers.ref[place], markers.alt[place] = (second, first) if swapped else (first, second)
        batch.coding = wanted
        batch.notes.append(f"The manifest turned its alleles into those of the coding {wanted}.")
        if strandless:
            batch.warnings.append(f"These markers have no strand in the manifest, and stay on TOP: {some(strandless)}.")

    def _misfits(self, markers: Markers, coding: str) -> list[str]:
        def fits(name: str, letters: Sequence[str]) -> bool:
            allowed: Container[str] = self.assays[name].codings.get(coding, ()) if name in self.assays else ()
            return all(letter in allowed for letter in letters if letter)

        return [
            name
            for name, *letters in zip(markers.name, markers.ref, markers.alt, strict=True)
            if not fits(name, letters)
        ]


def _is_empty(source: Source) -> bool:
    """As the map of an export is, where no marker has a place."""
    return all(line.isspace() or line.startswith("# ") for part in source.parts() for line in part.lines())


def _codings(mapped: MappedTable, row: Row) -> dict[str, Pair]:
    """The SNP column has A and then B, on the strand of the probe. The other columns say how each strand lies to it."""
    if not (found := _DESIGN.fullmatch(mapped.cell(row.cells, DESIGN).upper())):
        return {}
    design = found[1], found[2]
    other = complement(found[1]), complement(found[2])
    probe, source, plus = (mapped.cell(row.cells, role).upper() for role in (TOP, FORWARD, PLUS))
    codings = {A_B: AB, DESIGN: design}
    if probe in _STRANDS:
        codings[TOP] = design if probe == "TOP" else other
        if source in _STRANDS:
            codings[FORWARD] = design if source == probe else other
    if plus in ("+", "-"):
        codings[PLUS] = design if plus == "+" else other
    return codings
