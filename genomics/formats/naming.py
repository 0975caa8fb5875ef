"""Names for markers and alleles that lack one of their own."""

import hashlib
from collections import Counter

from core.errors import Problem
from core.text import counted, some
from genomics.formats.batch import MOST_PROBLEMS, Batch, Markers

UNKNOWN_REF, UNKNOWN_ALT = "N", "<COUNTED>"
"""How Winnow writes a marker whose letters it was never given."""

_LONGEST_ALLELES_IN_NAME = 40


def name_from_place(chromosome: str, position: int, ref: str, alt: str) -> str:
    alleles = f"{ref}:{alt or '.'}"
    if len(alleles) > _LONGEST_ALLELES_IN_NAME:
        alleles = hashlib.sha256(alleles.encode()).hexdigest()[:12]
    return f"{chromosome}:{position}:{alleles}"


def repeated_names(markers: Markers) -> list[Problem]:
    if len(set(markers.name)) == len(markers):
        return []
    first: dict[str, int] = {}
    problems: list[Problem] = []
    for place, (name, row) in enumerate(zip(markers.name, markers.row, strict=True)):
        if (earlier := first.setdefault(name, place)) != place and len(problems) < MOST_PROBLEMS:
            where = "this row" if markers.row[earlier] == row else f"row {markers.row[earlier]}"
            differ = markers[earlier][2:] != markers[place][2:]
            advice = "; --rename-repeats would name both by place and alleles" * differ
            problems.append(Problem(f"the marker name {name} is already used in {where}{advice}", row))
    return problems


def rename_repeats(batch: Batch) -> None:
    markers = batch.markers
    repeated = {name: None for name, uses in Counter(markers.name).items() if uses > 1}
    for place, name in enumerate(markers.name):
        if name in repeated and (own := markers[place]).position is not None:
            markers.name[place] = name_from_place(own.chromosome, own.position, own.ref, own.alt)
    if repeated:
        names = counted(len(repeated), "repeated name")
        batch.notes.append(f"Markers are named by place and alleles instead of {names}: {some(repeated)}.")
