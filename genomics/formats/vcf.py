"""The GT field of a VCF file, plain or gzipped."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath

import numpy as np

from core.errors import BadFile, Problem
from core.tables.source import Source
from core.text import counted, some, tidy
from genomics.formats.batch import MISSING, MOST_PROBLEMS, Batch, Calls, MarkerInfo, SampleInfo

KnownAlleles = Mapping[str, tuple[str, str]]
"""The REF and ALT of the panel's markers, by name."""

_FIXED_COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
_N_FIXED = len(_FIXED_COLUMNS)
_NO_ALT = {"", ".", "<*>", "<NON_REF>"}
_LONGEST_ALLELES_IN_NAME = 40
_CUT_SHORT = "stops before its last call is complete; is the file cut short?"

# The usual call, such as 0/1, is read for all samples at once: two alleles and a separator, each through a table.
_NO_ALLELE, _ODD = -4, -16
_JOINS = np.isin(np.arange(256), [ord("/"), ord("|")])
_ENDS = np.isin(np.arange(256), [ord("\t"), ord(":")])


class _BadRecord(Exception):
    def __init__(self, cause: str, column: str | None = None) -> None:
        self.cause, self.column = cause, column


def is_vcf(source: Source) -> bool:
    with source.open() as stream:
        start = stream.read(1 << 16).replace(b"\0", b"")  # UTF-16 pads with zeros
    return b"##fileformat=VCF" in start or b"#CHROM\tPOS\tID\tREF\tALT\tQUAL" in start


def read_vcf(source: Source, known_alleles: KnownAlleles | None = None) -> Batch:
    """Of a site's alleles, two are kept: the panel's, or else REF and the first ALT. Other calls are missing."""
    lines = enumerate(source.lines(), start=1)
    samples, assembly = _read_header(source, lines)
    records = _Records([sample.name for sample in samples], known_alleles or {})
    problems = []
    for number, line in lines:
        try:
            records.add(line, number)
        except _BadRecord as bad:
            problems.append(Problem(bad.cause, number, bad.column))
            if len(problems) == MOST_PROBLEMS:
                break
    if problems:
        raise BadFile(source.name, problems)
    if not records.markers:
        raise source.refuse("there are no variants below the header")
    calls = np.frombuffer(records.calls, dtype=np.int8).reshape(-1, len(samples)).T
    return Batch(samples, records.markers, calls, assembly=assembly, warnings=list(records.warnings()))


def _read_header(source: Source, lines: Iterator[tuple[int, str]]) -> tuple[list[SampleInfo], str]:
    assembly = ""
    for number, line in lines:
        if line.startswith("##reference="):
            assembly = PurePosixPath(line.partition("=")[2].strip()).name
        elif _is_header(line):
            names = _headings(line)
            fixed = [name.upper() for name in names[:_N_FIXED]]
            if fixed not in (_FIXED_COLUMNS, _FIXED_COLUMNS[:-1]):
                raise source.refuse(f"the header must start {' '.join(_FIXED_COLUMNS)}, separated by tabs", number)
            if len(names) <= _N_FIXED:
                raise source.refuse("the header names no samples, so there are no calls to load", number)
            if "" in names:
                raise source.refuse(f"column {names.index('') + 1} has no sample name", number)
            return [SampleInfo(name, number, name) for name in names[_N_FIXED:]], assembly
    raise source.refuse("the header line that starts with #CHROM is missing")


def _is_header(line: str) -> bool:
    return line.lstrip(' "')[:6].upper() == "#CHROM"


def _headings(line: str) -> list[str]:
    return [tidy(name).strip('"') for name in line.strip().split("\t")]


class _Records:
    """The markers and calls read so far."""

    def __init__(self, samples: list[str], known_alleles: KnownAlleles) -> None:
        self._samples, self._known_alleles = samples, known_alleles
        self.markers: list[MarkerInfo] = []
        self.calls = bytearray()
        self._oddities: dict[str, Counter[str]] = defaultdict(Counter)
        self._filtered: list[str] = []
        self._ended = True

    def add(self, line: str, number: int) -> None:
        if _is_header(line) and _headings(line)[_N_FIXED:] != self._samples:
            raise _BadRecord("a second header names other samples; load the joined files separately")
        text = line.replace('"', "").rstrip()  # a spreadsheet quotes the cells that hold a comma
        if not text or text.lstrip().startswith("#"):
            return
        fields = text.split("\t", _N_FIXED)
        self._ended = line.endswith("\n")
        if not self._ended and not self._is_complete(text):
            raise _BadRecord(_CUT_SHORT)
        if len(fields) <= _N_FIXED:
            raise _BadRecord(
                f"has {counted(len(fields), 'column')}, but the header has {_N_FIXED + len(self._samples)}"
            )
        if fields[8].partition(":")[0].strip() != "GT":
            raise _BadRecord("there are no calls: the first field must be GT", "FORMAT")
        marker, n_alleles, kept = self._read_marker(fields, number)
        self.calls += self._read_calls(fields[_N_FIXED], marker.name, n_alleles, kept).tobytes()
        self.markers.append(marker)
        if fields[6].strip().upper() not in ("PASS", ".", ""):
            self._filtered.append(marker.name)

    def warnings(self) -> Iterator[str]:
        for what, by_marker in self._oddities.items():
            yield f"{counted(by_marker.total(), 'call')} {what}, at {some(by_marker)}."
        if self._filtered:
            yield f"Loaded {counted(len(self._filtered), 'marker')} that failed a FILTER: {some(self._filtered)}."
        if not self._ended:
            yield f"The file stops at {self.markers[-1].name} without a line end. Check that it is not cut short."

    def _is_complete(self, text: str) -> bool:
        """A last call cut from 0/1 to 0 would otherwise pass for a haploid one."""
        *cells, last = text.split("\t")
        return len(cells) + 1 >= _N_FIXED + len(self._samples) and bool(re.search(r"[/|].|:", last))

    def _read_marker(self, fields: list[str], number: int) -> tuple[MarkerInfo, int, tuple[int, ...]]:
        """The marker, how many alleles the record lists, and the numbers of the one or two that are kept."""
        chromosome, position, name, ref, alts = (tidy(field) for field in fields[:5])
        if not re.fullmatch(r"[0-9]{1,18}", position):
            raise _BadRecord(f'"{position}" is not a position', "POS")
        alleles = [ref.upper(), *([] if alts in (".", "") else alts.upper().replace(" ", "").split(","))]
        if not ref or ref.upper() in alleles[1:]:
            raise _BadRecord(f'"{ref}" must be an allele, and another than ALT', "REF")
        real = [place for place, allele in enumerate(alleles) if place == 0 or allele not in _NO_ALT]
        on_panel = [place for place in real if alleles[place] in self._known_alleles.get(name, ())]
        kept = tuple(on_panel if len(on_panel) == 2 else real[:2])
        ref, alt = alleles[kept[0]], alleles[kept[1]] if len(kept) == 2 else ""
        if name in (".", ""):
            name = _name_from_place(chromosome, int(position), ref, alt)
        if ref in ("N", ".") and not alt:  # TASSEL's way to write a site where nothing was called
            ref = ""
        return MarkerInfo(name, number, chromosome, int(position), ref, alt), len(alleles), kept

    def _read_calls(self, cells: str, marker: str, n_alleles: int, kept: tuple[int, ...]) -> Calls:
        text = np.frombuffer(f"\t{cells}\t\t\t\t\t".encode(), dtype=np.uint8)
        tabs = np.flatnonzero(text[:-4] == ord("\t"))
        starts = tabs[:-1] + 1
        if len(starts) != len(self._samples):
            raise _BadRecord(
                f"has calls for {counted(len(starts), 'sample')}, but the header names {len(self._samples):,}"
            )
        copies_in = _copies_table(kept)
        copies = copies_in.take(text[starts]) + copies_in.take(text[2:][starts])
        usual = (copies >= 2 * _NO_ALLELE) & _JOINS.take(text[1:][starts]) & _ENDS.take(text[3:][starts])
        calls = np.maximum(copies, MISSING)
        for place in np.flatnonzero(~usual).tolist():
            call = text[starts[place] : tabs[place + 1]].tobytes().decode().partition(":")[0].strip()
            try:
                calls[place], oddity = _unusual_call(call, n_alleles, kept)
            except ValueError as error:
                raise _BadRecord(str(error), self._samples[place]) from None
            if oddity:
                self._oddities[oddity][marker] += 1
        return calls


def _name_from_place(chromosome: str, position: int, ref: str, alt: str) -> str:
    alleles = f"{ref}:{alt or '.'}"
    if len(alleles) > _LONGEST_ALLELES_IN_NAME:
        alleles = hashlib.sha256(alleles.encode()).hexdigest()[:12]
    return f"{chromosome}:{position}:{alleles}"


@cache
def _copies_table(kept: tuple[int, ...]) -> Calls:
    """What each character adds to a dosage."""
    table = np.full(256, _ODD, dtype=np.int8)
    table[ord(".")] = _NO_ALLELE
    for copies, allele in enumerate(kept):
        if allele < 10:
            table[ord(str(allele))] = copies
    return table


@cache
def _unusual_call(call: str, n_alleles: int, kept: tuple[int, ...]) -> tuple[int, str]:
    """The dosage, and what the user should be told about it."""
    alleles = re.split(r"[/|]", call.lstrip("/|"))
    if not all(re.fullmatch(r"\.|[0-9]{1,6}", allele) for allele in alleles):
        raise ValueError(f'"{call}" is not a call')
    if len(alleles) > 2:
        raise ValueError(f'"{call}" is a polyploid call; Winnow stores diploid calls only')
    if "." in alleles:
        return MISSING, ""
    numbers = [int(allele) for allele in alleles]
    if max(numbers) >= n_alleles:
        raise ValueError(f'"{call}" names ALT allele {max(numbers)}, but ALT lists {n_alleles - 1 or "none"}')
    if not set(numbers) <= set(kept):
        return MISSING, "with a third allele, stored as missing"
    copies = sum(map(kept.index, numbers))
    return (2 * copies, "with a single allele, stored as homozygous") if len(numbers) == 1 else (copies, "")
