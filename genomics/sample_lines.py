"""Which line each sample of a file belongs to."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence

from breeding.names import Registry
from core.importing import Load
from core.tables.source import Source
from core.text import counted, some, tidy
from genomics.formats.batch import SampleInfo
from genomics.formats.sample_sheet import read_sample_sheet

_TASSEL_NAME = re.compile(r"(?P<line>[^:]+):[A-Z0-9]{5,}:[0-9]:[0-9A-Z]+")  # line:flowcell:lane:preparation
FURTHER_SAMPLE = "#sample"
"""Stands between a line's name and a number, where an export has several samples of the line."""
_NUMBERED_NAME = re.compile(f"(?P<line>.+){FURTHER_SAMPLE}[0-9]+")


def find_lines(load: Load, samples: Sequence[SampleInfo], sheet: Source | None, lines: Registry) -> list[str]:
    """Each sample's line, checked but not yet registered. It is empty where the sheet gives the sample no line."""
    names = _by_sheet(load, samples, sheet, lines) if sheet else _by_own_names(load, samples, lines)
    found = [name and lines.canonical(name) for name in names]
    mentions: dict[str, list[tuple[int | None, str | None]]] = defaultdict(list)
    for name, sample in zip(found, samples, strict=True):
        if name:
            mentions[name].append((sample.row, sample.column))
    lines.check(mentions, load.options.create_missing)
    return found


def _spellings(sample: SampleInfo) -> list[str]:
    tassel = _TASSEL_NAME.fullmatch(sample.name)
    return [sample.name, *sample.aliases, *([tidy(tassel["line"])] if tassel else [])]


def _by_own_names(load: Load, samples: Sequence[SampleInfo], registered: Container[str]) -> list[str]:
    """A sample's own name, less what a lab, TASSEL or an export added to tell samples apart."""

    def line_of(sample: SampleInfo) -> str:
        spellings = _spellings(sample)
        if numbered := _NUMBERED_NAME.fullmatch(sample.name):
            spellings.append(numbered["line"])
        known = (name for name in (*spellings, *(own.replace("_", " ") for own in spellings)) if name in registered)
        return next(known, spellings[1 if len(spellings) > 1 else 0])

    names = [line_of(sample) for sample in samples]
    if shortened := [f"{s.name} as {name}" for s, name in zip(samples, names, strict=True) if s.name != name]:
        load.notes.append(f"Samples were matched to lines by a part of their names: {some(shortened, 3)}.")
    return names


def _by_sheet(load: Load, samples: Sequence[SampleInfo], source: Source, registered: Container[str]) -> list[str]:
    """A sample that the sheet lacks must be a registered line, or a lab's id would be registered as one."""
    ids = {name for sample in samples for name in _spellings(sample)}
    sheet, columns = read_sample_sheet(source, ids)
    names, unlisted, blank = [], [], []
    for sample in samples:
        listed = next((sheet[name] for name in _spellings(sample) if name in sheet), None)
        if listed is None:
            listed = next((name for name in _spellings(sample) if name in registered), "")
            unlisted.append(sample.name)
            if not listed:
                load.problem(f"the sample {sample.name} is not in {source.name}", sample.row, sample.column)
        elif not listed:
            blank.append(sample.name)
        names.append(listed)
    listed_samples = counted(len(samples) - len(unlisted), "sample")
    load.notes.append(f"The columns {columns} of {source.name} gave the lines of {listed_samples}.")
    if unlisted:
        load.warnings.append(f"Not in {source.name}, so taken for lines of these names: {some(unlisted)}.")
    if blank:
        load.warnings.append(f"Left out, since {source.name} gives them no line: {some(blank)}.")
    if unused := [name for name, line in sheet.items() if line and name not in ids]:
        load.warnings.append(f"In {source.name}, but without calls: {some(unused)}.")
    return names
