"""Storing packed calls, and reading them back by sample or by line."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from core.database import copy_rows
from genomics.formats.batch import MISSING, Calls
from genomics.formats.packing import pack, unpack
from genomics.models import CallBlock

BLOCK_MARKERS = 8192
"""Part of the stored format: it cannot change without a migration."""

DISCORDANT = 0.1
"""Samples of one line that differ at more than this share of their calls are not both that line."""

_FEWEST_DIFFERENCES = 3
_SAMPLES_PER_QUERY = 256


def write_calls(call_set_id: int, sample_ids: Sequence[int], calls: Iterable[Calls]) -> None:
    def blocks() -> Iterator[tuple[int, int, int, bytes]]:
        for sample_id, row in zip(sample_ids, calls, strict=True):
            packed = pack(row)
            for block, start in enumerate(range(0, len(packed), BLOCK_MARKERS // 4)):
                yield call_set_id, sample_id, block, packed[start : start + BLOCK_MARKERS // 4]

    copy_rows(CallBlock, ("call_set_id", "sample_id", "block", "data"), blocks())


def read_calls(call_set_id: int, sample_ids: Sequence[int], n_markers: int) -> Calls:
    """The first `n_markers` calls of each sample. Markers that joined the panel after a sample did are missing."""
    calls = np.full((len(sample_ids), n_markers), MISSING, dtype=np.int8)
    rows = {int(sample_id): row for row, sample_id in enumerate(sample_ids)}
    ids, found = list(rows), set()
    query = (
        f"SELECT sample_id, block, data FROM {CallBlock._meta.db_table} WHERE call_set_id = %s AND sample_id = ANY(%s)"
    )
    with connection.cursor() as cursor:
        for first in range(0, len(ids), _SAMPLES_PER_QUERY):
            cursor.execute(query, [call_set_id, ids[first : first + _SAMPLES_PER_QUERY]])
            for sample_id, block, data in cursor.fetchall():
                part = unpack(data)[: max(0, n_markers - block * BLOCK_MARKERS)]
                calls[rows[sample_id], block * BLOCK_MARKERS : block * BLOCK_MARKERS + len(part)] = part
                found.add(sample_id)
    if lost := rows.keys() - found:
        raise LookupError(f"call set {call_set_id} has no calls for the samples {sorted(lost)[:10]}")
    return calls


def contradict(first: Calls, second: Calls) -> bool:
    """Whether two samples differ too often to be one line. On a small panel, an error or two is not enough."""
    compared = (first >= 0) & (second >= 0)
    differences = np.count_nonzero((first != second) & compared)
    return bool(differences >= _FEWEST_DIFFERENCES and differences > DISCORDANT * np.count_nonzero(compared))


def consensus(samples: Calls) -> Calls:
    """The commonest call at each marker among one line's samples. A tie is missing."""
    votes = np.stack([(samples == copies).sum(axis=0) for copies in range(3)])
    decided = (votes == votes.max(axis=0)).sum(axis=0) == 1
    return np.where(decided, votes.argmax(axis=0), MISSING).astype(np.int8)


@dataclass(frozen=True)
class LineCalls:
    calls: Calls
    discordant: NDArray[np.bool_]
    """The lines with a sample that contradicts another."""


def read_line_calls(call_set_id: int, sample_ids: Sequence[int], lines: NDArray[np.int64], n_markers: int) -> LineCalls:
    """One row for each line, where `lines` numbers the line of each sample from 0, in rising order."""
    calls = read_calls(call_set_id, sample_ids, n_markers)
    _, starts, counts = np.unique(lines, return_index=True, return_counts=True)
    discordant = np.zeros(len(starts), dtype=bool)
    for line, (start, count) in enumerate(zip(starts.tolist(), counts.tolist(), strict=True)):
        own = calls[start : start + count]
        discordant[line] = any(contradict(*pair) for pair in combinations(own, 2))
        calls[line] = consensus(own) if count > 1 else own[0]  # in place: a line's row is never after its samples'
    return LineCalls(calls[: len(starts)], discordant)
