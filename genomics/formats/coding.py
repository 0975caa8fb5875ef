"""What the numbers in a dosage table stand for."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from core.tables.numbers import NotANumber, is_missing, parse_number
from core.tables.source import Source
from genomics.formats.batch import MISSING, Calls

COPIES, HALVES, CENTRED = "0/1/2", "0/0.5/1", "centred"
CODINGS: dict[str, dict[float, int]] = {
    COPIES: {0: 0, 1: 1, 2: 2, -1: MISSING},
    HALVES: {0: 0, 0.5: 1, 1: 2, -1: MISSING},
    CENTRED: {-1: 0, 0: 1, 1: 2},
}
"""The dosage that each value stands for."""

VALUES = (0.0, 0.5, 1.0, 2.0, -1.0)
_ABSENT, BAD = len(VALUES), len(VALUES) + 1
_MISSING_VALUES = {9.0, -9.0, -99.0, -999.0, -9999.0}
_HIGHEST_PLOIDY = 8
_LETTERS = re.compile(r"[ACGTRYSWKMBH]|[ACGTB][/:|]?[ACGTB]")
# With more 1s than this, a table coded 0/1/2 or -1/0/1 would hold its third value too.
_FEW_ONES = 100


class Symbols(dict[str, int]):
    """Reads each spelling of a cell once, as its place in `VALUES` or as missing or `BAD`."""

    def __init__(self) -> None:
        self.faults: dict[str, str] = {}

    def __missing__(self, text: str) -> int:
        self[text] = self._read(text)
        return self[text]

    def _read(self, text: str) -> int:
        if is_missing(text):
            return _ABSENT
        try:
            value = parse_number(text, {","} if "," in text else {"."})
        except NotANumber:
            value = None
        if value in VALUES:
            return VALUES.index(value)
        if value in _MISSING_VALUES:
            return _ABSENT
        self.faults[text] = _fault(text, value)
        return BAD


def _fault(text: str, value: float | None) -> str:
    if _LETTERS.fullmatch(text):
        return f'"{text}" is a call in letters, not a dosage; convert the table to VCF'
    if value is not None and value.is_integer() and 2 < value <= _HIGHEST_PLOIDY:
        return f"a dosage of {text} is polyploid, and Winnow stores diploid calls only; if it means missing, write NA"
    if value is not None and -1 < value < 2:
        return f"{text} is not a whole diploid call; Winnow stores neither imputed fractions nor polyploid doses"
    return f'"{text}" is not a dosage'


def count_values(symbols: NDArray[np.uint8]) -> Counter[float]:
    return +Counter({value: int(np.count_nonzero(symbols == symbol)) for symbol, value in enumerate(VALUES)})


def decode(symbols: NDArray[np.uint8], coding: str) -> Calls:
    return np.array([*(CODINGS[coding].get(value, MISSING) for value in VALUES), MISSING], dtype=np.int8)[symbols]


def detect_coding(source: Source, counts: Counter[float], usual: str | None) -> tuple[str, str]:
    """The coding, and what the user should be told where the values alone did not prove it.

    `usual` is the panel's coding: None for a new panel, and empty for one whose calls came from other formats.
    """
    if counts[2] or counts[0.5]:
        return COPIES if counts[2] else HALVES, "-1 was read as a missing call." if counts[-1] else ""
    if counts[-1]:
        if usual == CENTRED or (not usual and counts[-1] >= counts[0]):
            return CENTRED, "-1 was read as a homozygote, not as a missing call."
        raise source.refuse(
            "-1 could be a homozygote (--coding centred) or a missing call (--coding 0/1/2 or 0/0.5/1); say which"
        )
    if usual is None:
        return HALVES, "There are only 0s and 1s, read as the two homozygotes. If 1 is one copy, use --coding 0/1/2."
    if usual == HALVES or (usual and counts[1] <= _FEW_ONES):
        return usual, "There are only 0s and 1s, read in the coding of the panel's first table."
    if not counts[1]:
        return COPIES, ""
    raise source.refuse(
        "there are only 0s and 1s, so 1 could be one copy (--coding 0/1/2) or two (--coding 0/0.5/1); say which"
    )
