"""What every genotype reader returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MISSING = -1
MOST_PROBLEMS = 200
"""A reader gives up on a file after this many."""

Calls = NDArray[np.int8]
"""Copies of the ALT allele, samples x markers, or MISSING."""


class MarkerInfo(NamedTuple):
    name: str
    row: int
    """Where the file names the marker."""
    chromosome: str = ""
    position: int | None = None
    ref: str = ""
    alt: str = ""


class SampleInfo(NamedTuple):
    name: str
    row: int
    column: str


@dataclass
class Batch:
    samples: list[SampleInfo]
    markers: list[MarkerInfo]
    calls: Calls
    assembly: str = ""
    coding: str = ""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
