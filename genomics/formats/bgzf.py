"""Block gzip, which any gzip reader opens and bcftools can index."""

import struct
from collections.abc import Iterable, Iterator

from isal import isal_zlib

_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
_END = _HEADER + bytes.fromhex("1b0003000000000000000000")
_BLOCK_BYTES = 60_000
"""Low enough that even data which grow when deflated fit a block's 64 KB."""


def compressed(chunks: Iterable[bytes]) -> Iterator[bytes]:
    waiting = bytearray()
    for chunk in chunks:
        waiting += chunk
        if whole := len(waiting) // _BLOCK_BYTES * _BLOCK_BYTES:
            yield b"".join(_block(waiting[start : start + _BLOCK_BYTES]) for start in range(0, whole, _BLOCK_BYTES))
            del waiting[:whole]
    yield _block(waiting) * bool(waiting) + _END


def _block(data: bytearray) -> bytes:
    deflated = isal_zlib.compress(data, 2, wbits=-15)
    trailer = struct.pack("<II", isal_zlib.crc32(data), len(data))
    return _HEADER + struct.pack("<H", len(_HEADER) + 1 + len(deflated) + len(trailer)) + deflated + trailer
