"""Calls as a VCF, with phase and DS where they have those."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from core.text import counted, some
from genomics.formats.batch import DOSAGE_STEPS, NO_POSITION, Piece
from genomics.formats.naming import UNKNOWN_ALT, UNKNOWN_REF
from genomics.formats.vcf_records import FIXED_COLUMNS

_CALLS_AT_ONCE = 1 << 20
_NOT_IN_CONTIG = re.compile(r"""[\s\\,"'`()\[\]{}<>]""")
_BASES = re.compile(r"[ACGTN]*|<[^<>]+>|\*")

# By the call, with a missing one last, and then by the phase.
_UNPHASED = np.array([b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."]).view(np.uint32)
_PHASED = np.array([[b"\t0|0"] * 3, [b"\t0/1", b"\t0|1", b"\t1|0"], [b"\t1|1"] * 3, [b"\t./."] * 3]).view(np.uint32)
_DOSAGES = np.array(
    [b":%g" % (byte / DOSAGE_STEPS) if byte <= 2 * DOSAGE_STEPS else b":." for byte in range(256)], dtype="S8"
).view(np.uint64)


def write_vcf(
    samples: Sequence[str],
    chromosomes: Sequence[str],
    pieces: Iterable[Piece],
    warn: Callable[[str], None],
    assembly: str = "",
    origin: str = "",
) -> Iterator[bytes]:
    """A marker without a place is put at 0, and one without letters has REF N and a symbolic ALT."""
    contigs = {name: _NOT_IN_CONTIG.sub("_", name) or "0" for name in chromosomes}
    remaining = iter(pieces)
    first = next(remaining)
    yield _header(samples, contigs.values(), assembly, origin, first.dosages is not None).encode()
    keys = "GT" if first.dosages is None else "GT:DS"
    respelt, letterless, alleles = [name for name in chromosomes if name and contigs[name] != name], 0, set[str]()
    for piece in chain([first], remaining):
        markers = piece.markers
        respelt += [name for name in markers.name if " " in name]
        letterless += markers.ref.count("")
        alleles.update(markers.ref, markers.alt)
        # A dosage table may have counted an ALT that no file has named yet.
        has_alt = (piece.calls.max(axis=0) > 0).tolist()
        alts = [
            alt or (UNKNOWN_ALT if seen or not ref else ".")
            for ref, alt, seen in zip(markers.ref, markers.alt, has_alt, strict=True)
        ]
        columns = markers.chromosome, markers.position, markers.name, markers.ref, alts
        sites = [
            f"{contigs[chromosome]}\t{0 if position == NO_POSITION else position}\t{name.replace(' ', '_')}\t"
            f"{ref or UNKNOWN_REF}\t{alt}\t.\t.\t.\t{keys}".encode()
            for chromosome, position, name, ref, alt in zip(*columns, strict=True)
        ]
        step = _CALLS_AT_ONCE // len(samples) + 1
        for start in range(0, len(sites), step):
            yield _records(sites[start : start + step], piece, slice(start, start + step))
    if respelt:
        warn(f"VCF allows no spaces in a marker's name, nor brackets in a chromosome's; see the _ in {some(respelt)}.")
    if letterless:
        warn(f"The letters of {counted(letterless, 'marker')} are not known, so REF is N and ALT is {UNKNOWN_ALT}.")
    if odd := sorted(allele for allele in alleles if not _BASES.fullmatch(allele)):
        warn(f"These alleles are written as the lab gave them, though VCF expects bases: {some(odd)}.")


def _header(samples: Sequence[str], contigs: Iterable[str], assembly: str, origin: str, has_dosages: bool) -> str:
    lines = [
        "##fileformat=VCFv4.2",
        f"##source=Winnow {origin}".strip(),
        *[f"##reference={assembly}"] * bool(assembly),
        *(f"##contig=<ID={name}>" for name in dict.fromkeys(contigs)),
        f'##ALT=<ID={UNKNOWN_ALT[1:-1]},Description="The allele that a dosage table counted, of unknown letters">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        *['##FORMAT=<ID=DS,Number=A,Type=Float,Description="Expected copies of ALT">'] * has_dosages,
        "\t".join([*FIXED_COLUMNS, *samples]),
    ]
    return "\n".join(lines) + "\n"


def _records(sites: list[bytes], piece: Piece, part: slice) -> bytes:
    calls = np.ascontiguousarray(piece.calls[:, part].T)
    cells = _UNPHASED.take(calls) if piece.phase is None else _PHASED[calls, piece.phase[:, part].T]
    if piece.dosages is not None:
        both = np.empty(calls.shape, dtype=[("call", np.uint32), ("dosage", np.uint64)])
        both["call"], both["dosage"] = cells, _DOSAGES[piece.dosages[:, part].T]
        cells = both
    text = b"".join(b"%b%b\n" % (site, row.tobytes()) for site, row in zip(sites, cells, strict=True))
    return text if piece.dosages is None else text.replace(b"\0", b"")
