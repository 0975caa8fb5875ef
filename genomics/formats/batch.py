"""What every genotype reader returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MISSING = -1

Calls = NDArray[np.int8]
"""Copies of the ALT allele, samples x markers, or MISSING."""


class MarkerInfo(NamedTuple):
    name: str
    chromosome: str = ""
    position: int | None = None
    ref: str = ""
    alt: str = ""
    row: int | None = None
    """Where the file names the marker."""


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
