"""Calls at two bits each: 0, 1 or 2 copies of ALT, or 3 for missing, with the first call in a byte's lowest bits."""

import numpy as np

from genomics.formats.batch import MISSING, Calls

_SHIFTS = np.array([0, 2, 4, 6], dtype=np.uint8)
_FOUR_CALLS = np.array([0, 1, 2, MISSING], dtype=np.int8)[(np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS) & 3]


def pack(calls: Calls) -> bytes:
    """One sample's calls. A last byte that is not full is padded with missing calls."""
    codes = np.full(-(-len(calls) // 4) * 4, 3, dtype=np.uint8)
    codes[: len(calls)] = calls & 3
    return (codes[0::4] | codes[1::4] << 2 | codes[2::4] << 4 | codes[3::4] << 6).tobytes()


def unpack(data: bytes) -> Calls:
    return _FOUR_CALLS.view(np.int32)[np.frombuffer(data, dtype=np.uint8), 0].view(np.int8)
