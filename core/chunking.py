"""A file in the pieces in which the database keeps it."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from isal import isal_zlib

CHUNK_BYTES = 16 << 20
_BYTES_TRIED, _WORTH_DEFLATING = 1 << 16, 0.8

Chunks = Iterator[tuple[bytes, bool]]
"""Each piece, and whether it is deflated."""


def chunks_of(file: IO[bytes]) -> Chunks:
    return map(_packed, _pieces(file))


def restored(data: bytes, deflated: bool) -> bytes:
    return isal_zlib.decompress(data) if deflated else bytes(data)


class ChunkedFile:
    """Hashed and deflated on another thread, while the file is being read for what it holds."""

    def __init__(self, path: Path, store: IO[bytes], pool: ThreadPoolExecutor) -> None:
        self._store, self._sizes = store, list[tuple[int, bool]]()
        self.abandoned = threading.Event()
        self.digest: Future[str] = pool.submit(self._work, path)

    def chunks(self) -> Chunks:
        self.digest.result()
        self._store.seek(0)
        return ((self._store.read(size), deflated) for size, deflated in self._sizes)

    def _work(self, path: Path) -> str:
        digest = hashlib.sha256()
        with path.open("rb") as file:
            for data in _pieces(file):
                if self.abandoned.is_set():
                    break
                digest.update(data)
                packed, deflated = _packed(data)
                self._sizes.append((self._store.write(packed), deflated))
        return digest.hexdigest()


@contextmanager
def chunked(path: Path) -> Iterator[ChunkedFile]:
    with tempfile.TemporaryFile() as store, ThreadPoolExecutor(max_workers=1) as pool:
        file = ChunkedFile(path, store, pool)
        try:
            yield file
        finally:
            file.abandoned.set()


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def _packed(data: bytes) -> tuple[bytes, bool]:
    """Its start shows whether it is compressed already."""
    start = data[:_BYTES_TRIED]
    if len(isal_zlib.compress(start, 1)) > _WORTH_DEFLATING * len(start):
        return data, False
    return isal_zlib.compress(data, 1), True
