"""Imputed calls on their way to the database, and what is noted of each sample and marker as they pass."""

import hashlib
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from analysis.methods.common import Flags, Ints, Progress
from analysis.methods.imputation import Imputed, Stretch
from genomics.formats.batch import DOSAGE_STEPS, NO_DOSAGE, Typed
from genomics.formats.packing import ALT_SECOND


class ImputedCalls:
    """Takes each sample a stretch at a time and gives it back whole. The calls wait in a temporary file."""

    def __init__(self, samples: int, stretches: Sequence[Stretch], progress: Progress) -> None:
        self._places = np.argsort(np.concatenate([stretch.columns for stretch in stretches]), kind="stable")
        self._starts = dict(zip(stretches, np.cumsum([0, *map(len, stretches)]).tolist(), strict=False))
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)
        self._progress, self._done = progress, 0
        self.markers = len(self._places)
        self.typed, self.filled, self.unpredicted, self.checked = np.zeros((4, samples), np.int64)
        self._certainty = np.zeros(samples)
        self._marker_calls = np.zeros(self.markers, np.int32)
        self._marker_alt, self._marker_doubt = np.zeros((2, self.markers))

    def add(self, stretch: Stretch, row: int, imputed: Imputed) -> None:
        calls, filled = imputed.calls, np.flatnonzero(imputed.filled)
        dosages = np.where(calls < 0, NO_DOSAGE, np.rint(imputed.dosages * DOSAGE_STEPS))
        phase = (ALT_SECOND + imputed.haplotypes[0]) * ((calls == 1) & (imputed.checked | imputed.filled))
        self._file.seek(3 * (row * self.markers + self._starts[stretch]))
        self._file.write(np.stack([calls, dosages, phase], axis=1, dtype=np.uint8, casting="unsafe").data)

        chances, columns = imputed.chances[:, filled].astype(np.float64), stretch.columns[filled]
        unpredicted, checked = imputed.misfit()
        self.typed[row] += np.count_nonzero(calls >= 0) - len(filled)
        self.filled[row] += len(filled)
        self.unpredicted[row] += unpredicted
        self.checked[row] += checked
        self._certainty[row] += np.maximum(chances, 1 - chances).prod(axis=0).sum()
        self._marker_calls[columns] += 1
        self._marker_alt[columns] += chances.mean(axis=0)
        self._marker_doubt[columns] += (chances * (1 - chances)).mean(axis=0)
        self._done += 1
        self._progress(self._done, len(self.typed) * len(self._starts))

    def rows(self, sample_ids: Ints, kept: Flags) -> Iterator[tuple[int, Typed]]:
        for row in np.flatnonzero(kept).tolist():
            planes = np.frombuffer(self._read(row), np.uint8).reshape(-1, 3).T
            calls, dosages, phase = (plane.take(self._places) for plane in planes)
            yield int(sample_ids[row]), Typed(calls.view(np.int8), dosages, phase)

    def arrays(self) -> dict[str, Any]:
        """For the run's output. A marker's r2 is the variance of its imputed alleles over the most it could be."""
        digest = hashlib.sha256()
        for row in range(len(self.typed)):
            digest.update(self._read(row))
        with np.errstate(invalid="ignore", divide="ignore"):
            frequency = self._marker_alt / self._marker_calls
            spread = frequency * (1 - frequency)
            r2 = np.where(spread > 1e-4, 1 - self._marker_doubt / self._marker_calls / spread, np.nan)
            return {
                "calls_digest": digest.hexdigest(),
                "typed": self.typed,
                "filled": self.filled,
                "confidence": self._certainty / self.filled,
                "misfit": self.unpredicted / self.checked,
                "marker_filled": self._marker_calls,
                "marker_r2": np.where(self._marker_calls > 1, r2.clip(0, 1), np.nan).astype(np.float32),
            }

    def _read(self, row: int) -> bytes:
        self._file.seek(3 * row * self.markers)
        return self._file.read(3 * self.markers)
