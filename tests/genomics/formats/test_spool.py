import numpy as np
import pytest

from genomics.formats import spool


@pytest.mark.parametrize("in_memory", [0, 100, 1 << 20])
def test_what_is_written_by_marker_is_read_by_sample_from_memory_or_disk(monkeypatch, in_memory):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", in_memory)
    monkeypatch.setattr(spool, "_BYTES_IN_STRIPE", 30)
    calls = np.random.default_rng(1).integers(-1, 3, (7, 50), dtype=np.int8)
    kept = spool.Spool(7)
    kept.add(calls[:, 0])
    for start in range(1, 50, 3):
        kept.add(calls[:, start : start + 3].T)
    assert np.array_equal(kept[:], calls)
    assert np.array_equal(kept[5:99], calls[5:])
