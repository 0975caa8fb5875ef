"""Calls as they are stored: two bits each, with dosages and phase beside them where a set has those."""

import zlib

import numpy as np
from numpy.typing import NDArray

from genomics.formats.batch import MISSING, Calls

UNPHASED, ALT_SECOND, ALT_FIRST = 0, 1, 2
"""The phase of a heterozygote: 0/1, 0|1 and 1|0. That of a homozygote is UNPHASED."""

_SHIFTS = np.array([0, 2, 4, 6], dtype=np.uint8)
_FOUR_CALLS = np.array([0, 1, 2, MISSING], dtype=np.int8)[(np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS) & 3]


def pack(calls: Calls) -> bytes:
    """One sample's calls: 0, 1 or 2 copies of ALT, or 3 for missing, with the first call in a byte's lowest bits.

    A last byte that is not full is padded with missing calls.
    """
    codes = np.full(-(-len(calls) // 4) * 4, 3, dtype=np.uint8)
    np.bitwise_and(calls.astype(np.int8, copy=False).view(np.uint8), 3, out=codes[: len(calls)])
    # The product gathers the low bits of a word's four bytes in its highest byte.
    return (codes.view("<u4") * np.uint32(0x01041040) >> 24).astype(np.uint8).tobytes()


def unpack(data: bytes) -> Calls:
    return _FOUR_CALLS.view(np.int32)[:, 0].take(np.frombuffer(data, dtype=np.uint8)).view(np.int8)


def deflate(plane: NDArray[np.uint8]) -> bytes:
    """One sample's dosages or phase, a byte each."""
    return zlib.compress(plane.astype(np.uint8, copy=False).tobytes(), 1)


def inflate(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.decompress(data), dtype=np.uint8)
