"""A reference and its map, laid out for the compiled passes."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.common import Flags, Ints
from analysis.methods.imputation.haplotypes import Haplotypes
from analysis.methods.imputation.places import Stretch
from analysis.methods.imputation.sweep import Chain, Donors

LEAST_SWITCH = 1e-6
_ALLELES_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Tuning:
    rate: float
    """Markers a distance d apart have `rate * d ** power` switches between them, on average."""
    power: float
    error: float
    """The chance that an allele differs from its donor's."""
    block: int
    """Typed markers to a step when donors are chosen: 8, 16 or 32."""


def as_words(flags: Flags, width: int) -> np.ndarray:
    """Bits along the last axis. At least one bit of padding ends the last word, and so closes the last gap."""
    markers = flags.shape[-1]
    packed = np.zeros((*flags.shape[:-1], (markers // width + 1) * width // 8), np.uint8)
    packed[..., : -(-markers // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(f"<u{width // 8}").astype(np.uint32)


def donors_at(reference: Haplotypes, frequency: np.ndarray, markers: Ints, width: int) -> Donors:
    """Every sample's first haplotype, and then every second one."""
    blocks, step = len(markers) // width + 1, _ALLELES_AT_ONCE // (len(markers) + 1) + 1
    bits = np.empty((2, blocks, 2, len(reference)), np.uint32)
    for start in range(0, len(reference), step):
        some = reference[start : start + step]
        alleles = some if len(markers) == len(frequency) else some.take(markers, axis=-1)
        for plane, flags in zip(bits, (alleles == 1, alleles < 0), strict=True):
            plane[:, :, start : start + step] = as_words(flags, width).T
    padded = np.zeros(blocks * width, np.float32)
    padded[: len(markers)] = np.nan_to_num(frequency[markers])
    return Donors(bits[0].reshape(blocks, -1), bits[1].reshape(blocks, -1), padded)


class Gaps:
    """The switches expected between markers, in the model's steps; infinitely many from one chromosome to the next."""

    def __init__(self, stretch: Stretch, typed: Ints, untyped: Ints, tuning: Tuning) -> None:
        beyond = len(stretch)
        chromosome, place = np.r_[stretch.chromosome, -1], np.r_[stretch.place, 0.0]

        def expected(start: Ints, end: Ints) -> np.ndarray:
            linked = (chromosome[start] == chromosome[end]) & (chromosome[start] >= 0)
            switches = tuning.rate * np.abs(place[end] - place[start]) ** tuning.power
            return np.where(linked, switches, np.inf).astype(np.float32)

        steps = np.r_[beyond, typed, np.full(tuning.block - len(typed) % tuning.block, beyond)]
        previous = np.searchsorted(typed, untyped)
        self._gaps = (
            expected(steps[:-1], steps[1:]),
            expected(steps[previous], untyped),
            expected(untyped, steps[previous + 1]),
        )
        self._passed, self._error = np.searchsorted(untyped, steps[1:]), np.float32(tuning.error)
        self.chain = self.at_pace(1)

    def at_pace(self, pace: float) -> Chain:
        """For a sample that switches donor so many times as often as the tuning says."""
        switch, left, right = (np.maximum(-np.expm1(gaps * np.float32(-pace)), LEAST_SWITCH) for gaps in self._gaps)
        return Chain(switch, self._passed, left, right, self._error)
