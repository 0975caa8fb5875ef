import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from genomics.formats.packing import pack, unpack


def test_the_stored_bytes_are_as_documented():
    assert pack(np.array([0, 1, 2, -1, 2], dtype=np.int8)) == bytes([0b11_10_01_00, 0b11_11_11_10])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(-1, 2), max_size=50))
def test_unpacking_gives_the_calls_and_then_missing_ones(calls):
    assert unpack(pack(np.array(calls, dtype=np.int8))).tolist() == calls + [-1] * (-len(calls) % 4)
