"""A matrix that is written by marker and read by sample, and that moves to disk when it grows large."""

import tempfile
import weakref
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_BYTES_IN_MEMORY = 160 << 20
_BYTES_IN_STRIPE = 1 << 22


class Spool:
    """Holds a byte for each call, in stripes of markers within which each sample's calls lie together."""

    def __init__(self, n_samples: int, dtype: DTypeLike = np.int8) -> None:
        self.n_samples, self.n_markers, self._dtype = n_samples, 0, dtype
        self._stripes: list[NDArray[Any] | tuple[int, int]] = []
        """Each is an array, or else its offset in the file and its width."""
        self._waiting: list[NDArray[Any]] = []
        self._waiting_markers = 0

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
        weakref.finalize(self, file.close)
        return file

    def add(self, calls: NDArray[Any]) -> None:
        """Append one marker's calls, or an array of markers x samples. The spool keeps the array."""
        self._waiting.append(np.atleast_2d(calls))
        self._waiting_markers += len(self._waiting[-1])
        self.n_markers += len(self._waiting[-1])
        if self._waiting_markers * self.n_samples >= _BYTES_IN_STRIPE:
            self._flush()

    def __getitem__(self, samples: slice) -> NDArray[Any]:
        self._flush()
        first, last, _ = samples.indices(self.n_samples)
        rows, start = np.empty((last - first, self.n_markers), self._dtype), 0
        for stripe in self._stripes:
            if isinstance(stripe, tuple):
                offset, width = stripe
                self._file.seek(offset + first * width)
                part = np.frombuffer(self._file.read(len(rows) * width), self._dtype).reshape(-1, width)
            else:
                part = stripe[first:last]
            rows[:, start : start + part.shape[1]] = part
            start += part.shape[1]
        return rows

    def _flush(self) -> None:
        if not self._waiting_markers:
            return
        stripe = np.empty((self.n_samples, self._waiting_markers), self._dtype)
        np.concatenate([part.T for part in self._waiting], axis=1, out=stripe, casting="unsafe")
        self._waiting, self._waiting_markers = [], 0
        if self.n_markers * self.n_samples <= _BYTES_IN_MEMORY:
            self._stripes.append(stripe)
        else:
            self._stripes.append((self._file.seek(0, 2), stripe.shape[1]))
            self._file.write(stripe.data)
