"""The GT field of a VCF file, plain or gzipped."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from core.errors import BadFile, Problem
from core.tables.source import Source
from core.text import counted, some, tidy
from genomics.formats.batch import MISSING, Batch, Calls, MarkerInfo, SampleInfo

_FIXED_COLUMNS = 9
_MOST_PROBLEMS = 200
_NO_ALLELE, _ODD = -4, -16
# The usual call, such as 0/1, is read for all samples at once: two alleles and a separator, each through a table.
_COPIES = np.full(256, _ODD, dtype=np.int8)
_COPIES[[ord("0"), ord("1"), ord(".")]] = 0, 1, _NO_ALLELE
_JOINS = np.isin(np.arange(256), [ord("/"), ord("|")])
_ENDS = np.isin(np.arange(256), [ord("\t"), ord(":")])


class _BadRecord(Exception):
    def __init__(self, cause: str, column: str | None = None) -> None:
        self.cause, self.column = cause, column


def is_vcf(source: Source) -> bool:
    with source.open() as stream:
        start = stream.read(4096).replace(b"\0", b"")
    return b"##fileformat=VCF" in start or b"#CHROM\t" in start


def read_vcf(source: Source) -> Batch:
    """Dosages count the first ALT allele. Calls that hold a later one are missing, and are counted in a warning."""
    lines = enumerate(source.lines(), start=1)
    samples, assembly = _read_header(source, lines)
    markers: list[MarkerInfo] = []
    calls = bytearray()
    problems = []
    oddities: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for number, line in lines:
        if not line.strip() or line.startswith("#"):
            continue
        try:
            marker, row = _read_record(line.rstrip().split("\t", _FIXED_COLUMNS), number, samples, oddities)
        except _BadRecord as bad:
            problems.append(Problem(bad.cause, number, bad.column))
            if len(problems) == _MOST_PROBLEMS:
                break
        else:
            markers.append(marker)
            calls += row.tobytes()
    if problems:
        raise BadFile(source.name, problems)
    if not markers:
        raise source.refuse("there are no variants below the header")
    warnings = [
        f"{counted(sum(by_marker.values()), 'call')} {what}, at {some(by_marker)}."
        for what, by_marker in oddities.items()
    ]
    matrix = np.frombuffer(calls, dtype=np.int8).reshape(len(markers), len(samples)).T
    return Batch(samples, markers, matrix, assembly=assembly, warnings=warnings)


def _read_header(source: Source, lines: Iterator[tuple[int, str]]) -> tuple[list[SampleInfo], str]:
    assembly = ""
    for number, line in lines:
        if line.startswith("##reference="):
            assembly = PurePosixPath(line.partition("=")[2].strip()).name
        elif line.lstrip().upper().startswith("#CHROM"):
            names = [tidy(name) for name in line.strip().split("\t")]
            if len(names) < _FIXED_COLUMNS - 1:
                raise source.refuse("the columns of a VCF must be separated by tabs", number)
            if len(names) <= _FIXED_COLUMNS:
                raise source.refuse("the header names no samples, so there are no calls to load", number)
            if "" in names:
                raise source.refuse(f"column {names.index('') + 1} has no sample name", number)
            return [SampleInfo(name, number, name) for name in names[_FIXED_COLUMNS:]], assembly
    raise source.refuse("the header line that starts with #CHROM is missing")


def _read_record(
    fields: list[str], number: int, samples: list[SampleInfo], oddities: dict[str, dict[str, int]]
) -> tuple[MarkerInfo, Calls]:
    if len(fields) <= _FIXED_COLUMNS:
        raise _BadRecord(f"has {counted(len(fields), 'column')}, but the header has {_FIXED_COLUMNS + len(samples)}")
    chromosome, position, name, ref, alts = (tidy(field) for field in fields[:5])
    if not re.fullmatch(r"[0-9]{1,18}", position):
        raise _BadRecord(f'"{position}" is not a position', "POS")
    if fields[8].strip().partition(":")[0] != "GT":
        raise _BadRecord("there are no calls: the first field must be GT", "FORMAT")
    alternatives = [] if alts in (".", "") else alts.upper().split(",")
    alt = alternatives[0] if alternatives else ""
    if name in (".", ""):
        name = ":".join((chromosome, position, ref.upper(), alt or "."))

    text = np.frombuffer(f"\t{fields[9]}\t\t\t\t\t".encode(), dtype=np.uint8)
    tabs = np.flatnonzero(text[:-4] == ord("\t"))
    starts = tabs[:-1] + 1
    if len(starts) != len(samples):
        raise _BadRecord(f"has calls for {counted(len(starts), 'sample')}, but the header names {len(samples):,}")
    copies = _COPIES[text[starts]] + _COPIES[text[starts + 2]]
    usual = (copies > _ODD // 2 - 1) & _JOINS[text[starts + 1]] & _ENDS[text[starts + 3]]
    if not alternatives:
        usual &= copies <= 0
    calls = np.maximum(copies, MISSING)
    for place in np.flatnonzero(~usual).tolist():
        call = text[starts[place] : tabs[place + 1]].tobytes().decode().partition(":")[0].strip()
        calls[place], oddity = _unusual_call(call, len(alternatives), samples[place].name)
        if oddity:
            oddities[oddity][name] += 1
    return MarkerInfo(name, chromosome, int(position), ref.upper(), alt, number), calls


def _unusual_call(call: str, n_alternatives: int, sample: str) -> tuple[int, str]:
    """The dosage, and what the user should be told about it."""
    alleles = re.split(r"[/|]", call.lstrip("/|"))
    if not all(re.fullmatch(r"\.|[0-9]{1,6}", allele) for allele in alleles):
        raise _BadRecord(f'"{call}" is not a call', sample)
    if len(alleles) > 2:
        raise _BadRecord(f'"{call}" is a polyploid call; Winnow stores diploid calls only', sample)
    if "." in alleles:
        return MISSING, ""
    numbers = [int(allele) for allele in alleles]
    if max(numbers) > n_alternatives:
        raise _BadRecord(f'"{call}" names allele {max(numbers)}, but ALT lists {n_alternatives}', sample)
    if max(numbers) > 1:
        return MISSING, "with a third allele, stored as missing"
    return (2 * numbers[0], "with a single allele, stored as homozygous") if len(numbers) == 1 else (sum(numbers), "")
