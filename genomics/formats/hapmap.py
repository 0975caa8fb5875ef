"""HapMap: eleven columns that describe a marker, and then each line's call in one letter or two."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from core.tables.numbers import is_missing
from core.tables.reader import read_table
from core.tables.source import Source
from core.text import counted, fold, some
from genomics.formats.alphabet import AB, DELETION, Alphabet, hapmap_call
from genomics.formats.batch import Batch, Hints, Markers, Piece, SampleInfo
from genomics.formats.grid import Grid
from genomics.formats.layout import Columns, refuse_blank_headings
from genomics.formats.letters import LetterCalls
from genomics.formats.sections import places_by_heading, without_padding

_HEADER = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode".split()  # noqa: SIM905
_FIXED = re.compile(r"rs(id)?|alleles|chr(om(osome)?)?|pos(ition)?|strand|assembly|cent(er|re)|\w+lsid|panel|qccode")
_LISTED = re.compile(r"[ACGT]+|[BID+-]")
_ONE_LETTER, _INDEL = set("ACGTBID+-"), set("+-")


def is_header(folded: Sequence[str]) -> bool:
    """Some programs rename the first column, and some rename the others."""
    return list(folded[:2]) == ["rs", "alleles"] or {"alleles", "strand", "protlsid"} <= set(folded[:12])


def read_hapmap(source: Source, hints: Hints) -> Batch:
    table = without_padding(read_table(source, lambda cells: 2 * is_header([fold(cell) for cell in cells[:12]])))
    fixed = {name: place for name, place in places_by_heading(table).items() if place <= len(_HEADER)}
    fixed = {name: place for name, place in fixed.items() if _FIXED.fullmatch(name)}
    first_call = min(max(fixed.values(), default=0), fixed.get("qccode", len(_HEADER))) + 1
    if "alleles" not in fixed or first_call < 4 or first_call == len(table.header):
        raise source.refuse(f"a HapMap header starts {' '.join(_HEADER)}, and then names the lines", table.header_row)
    alleles = fixed["alleles"]
    facts = {"chromosome": alleles + 1, "position": alleles + 2}
    columns = Columns(max(alleles - 1, 0), facts, [], list(range(first_call, len(table.header))))
    refuse_blank_headings(table, columns.calls)
    alphabet = Alphabet(hapmap_call)
    grid = Grid(table, columns, alphabet)
    calls = LetterCalls(source, [SampleInfo(name, table.header_row, name) for name in grid.headings], alphabet, hints)
    assemblies, on_minus = set(), []
    for marker, cells, codes in grid:
        calls.add(marker, codes, _listed(cells[alleles]))
        if "assembly" in fixed and marker.position:
            assemblies.add(cells[fixed["assembly"]])
        if "strand" in fixed and cells[fixed["strand"]] == "-":
            on_minus.append(marker.name)

    batch = calls.finish("HapMap")
    _spell_indels(batch.markers, hints)
    named = sorted(name for name in assemblies if not is_missing(name))
    batch.assembly = named[0] if len(named) == 1 else ""
    if len(named) > 1:
        batch.warnings.append(f"Its positions are on several assemblies: {some(named)}.")
    if on_minus:
        batch.warnings.append(f"The letters of these markers on the minus strand were kept as given: {some(on_minus)}.")
    return batch


def _listed(alleles: str) -> list[str]:
    return [allele for allele in alleles.upper().split("/") if _LISTED.fullmatch(allele) and alleles != DELETION]


def _spell_indels(markers: Markers, hints: Hints) -> None:
    """+ and - stand for the longer and the shorter of the panel's alleles."""
    for place, (name, ref, alt) in enumerate(zip(markers.name, markers.ref, markers.alt, strict=True)):
        if {ref, alt} == _INDEL and (known := hints.known_alleles.get(name)):
            signs = _letters(*known)
            if signs and set(signs) == _INDEL:
                markers.ref[place], markers.alt[place] = known if signs[0] == ref else known[::-1]


def write_hapmap(
    samples: Sequence[str], pieces: Iterable[Piece], warn: Callable[[str], None], assembly: str = ""
) -> Iterator[bytes]:
    """Two letters a call. `pieces` are in genome order."""
    yield ("\t".join([*_HEADER, *samples]) + "\n").encode()
    unlettered: list[str] = []
    indels: list[str] = []
    left_out: list[str] = []
    unnamed_calls = 0
    for piece in pieces:
        lines = []
        for marker, calls in zip(piece.markers, np.ascontiguousarray(piece.calls.T), strict=True):
            if not (letters := _letters(marker.ref, marker.alt)):
                left_out.append(marker.name)
                continue
            if letters != (marker.ref, marker.alt):
                (indels if marker.ref else unlettered).append(marker.name)
            ref, alt = letters
            spelt = [2 * ref, ref + alt, 2 * alt, "NN"] if alt else [2 * ref, "NN", "NN", "NN"]
            unnamed_calls += 0 if alt else int(np.count_nonzero(calls > 0))
            place = marker.chromosome or "0", str(marker.position or 0), "+", assembly or "NA"
            lines.append("\t".join([marker.name, "/".join(filter(None, letters)), *place, *["NA"] * 5]).encode())
            lines += np.array([f"\t{call}" for call in spelt], dtype="S3")[calls].tobytes(), b"\n"
        yield b"".join(lines)
    if unlettered:
        warn(f"These markers have no known alleles, and are written as A (REF) and B (ALT): {some(unlettered)}.")
    if indels:
        warn(f"HapMap has one letter for an allele, so these indels are written as + and -: {some(indels)}.")
    if left_out:
        warn(f"Left out {counted(len(left_out), 'marker')} whose alleles HapMap cannot hold: {some(left_out)}.")
    if unnamed_calls:
        warn(f"{counted(unnamed_calls, 'call')} with an ALT allele whose letter is unknown, written as missing.")


def _letters(ref: str, alt: str) -> tuple[str, str] | None:
    """The alleles as HapMap can write them, if it can."""
    if not ref:
        return AB
    if {ref, alt} <= {*_ONE_LETTER, ""}:
        return None if (ref, alt) == (DELETION, "") else (ref, alt)
    lengths = [len(allele.strip(DELETION)) for allele in (ref, alt)]
    if _LISTED.fullmatch(ref) and _LISTED.fullmatch(alt) and lengths[0] != lengths[1]:
        return ("+", DELETION) if lengths[0] > lengths[1] else (DELETION, "+")
    return None
