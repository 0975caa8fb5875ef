"""Named arrays in the database, addressed by their content."""

import hashlib
import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from analysis.models import Artifact

Arrays = Mapping[str, Any]


def digest_of(arrays: Arrays) -> str:
    """A digest of names, types, shapes and values, which no detail of the archive format can change."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name}\0{array.dtype.str}\0{array.shape}\0".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def save_arrays(by_digest: Mapping[str, Arrays]) -> None:
    stored = set(Artifact.objects.filter(pk__in=by_digest).values_list("pk", flat=True))
    new = [Artifact(digest, _archive(by_digest[digest])) for digest in sorted(by_digest.keys() - stored)]
    Artifact.objects.bulk_create(new, batch_size=100, ignore_conflicts=True)


def load_arrays(digest: str) -> dict[str, Any]:
    with np.load(io.BytesIO(Artifact.objects.get(pk=digest).data), allow_pickle=False) as archive:
        return dict(archive)


def texts(values: Iterable[str]) -> np.ndarray:
    return np.array(list(values), dtype=str)


def _archive(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()
