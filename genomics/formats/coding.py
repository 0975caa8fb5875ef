"""What the numbers in a dosage table stand for."""

import re
from collections import Counter

import numpy as np

from core.tables.numbers import NotANumber
from core.tables.source import Source
from genomics.formats.batch import DOSAGE_STEPS, MISSING, NO_DOSAGE, Calls
from genomics.formats.places import parse_decimal

COPIES, HALVES, CENTRED = "0/1/2", "0/0.5/1", "centred"
CODINGS: dict[str, dict[float, int]] = {
    COPIES: {0: 0, 1: 1, 2: 2, -1: MISSING},
    HALVES: {0: 0, 0.5: 1, 1: 2, -1: MISSING},
    CENTRED: {-1: 0, 0: 1, 1: 2},
}
"""The dosage that each value stands for."""

VALUES = (0.0, 0.5, 1.0, 2.0, -1.0)
_MISSING_VALUES = {9.0, -9.0, -99.0, -999.0, -9999.0}
_HIGHEST_PLOIDY = 8
_LETTERS = re.compile(r"[ACGTRYSWKMBH]|[ACGTB][/:|]?[ACGTB]")
# With more 1s than this, a table coded 0/1/2 or -1/0/1 would hold its third value too.
_FEW_ONES = 100
_OVERSHOOT = 0.05


def whole_symbol(text: str) -> int:
    """A cell's place in `VALUES`, or the place after the last if it is missing."""
    value = _value(text)
    if value is not None and value not in VALUES:
        raise ValueError(_fault(text, value))
    return len(VALUES) if value is None else VALUES.index(value)


def fractional_symbol(text: str, coding: str) -> int:
    """An imputed cell as hundredths of a copy of ALT."""
    value = _value(text)
    if value is None or CODINGS[coding].get(value) == MISSING:
        return NO_DOSAGE
    copies = {COPIES: value, HALVES: 2 * value, CENTRED: value + 1}[coding]
    if not -_OVERSHOOT <= copies <= 2 + _OVERSHOOT:
        raise ValueError(f"{text} is no diploid dosage in a table coded {coding}; is it polyploid, or coded otherwise?")
    return round(min(max(copies, 0), 2) * DOSAGE_STEPS)


def _value(text: str) -> float | None:
    try:
        value = parse_decimal(text)
    except NotANumber:
        if _LETTERS.fullmatch(text):
            raise ValueError(f'"{text}" is a call in letters, in a table of dosages') from None
        raise ValueError(f'"{text}" is not a dosage') from None
    return None if value in _MISSING_VALUES else value


def _fault(text: str, value: float) -> str:
    if value.is_integer() and 2 < value <= _HIGHEST_PLOIDY:
        return f"a dosage of {text} is polyploid, and Winnow stores diploid calls only; if it means missing, write NA"
    if -1 < value < 2:
        return f"{text} is not a whole diploid call; load the file as imputed if it is, but not if it is polyploid"
    return f'"{text}" is not a dosage'


def dosage_of_symbols(coding: str) -> Calls:
    return np.array([*(CODINGS[coding].get(value, MISSING) for value in VALUES), MISSING], dtype=np.int8)


def detect_coding(source: Source, counts: Counter[float], usual: str | None) -> tuple[str, str]:
    """The coding, and what the user should be told where the values alone did not prove it.

    `usual` is the panel's coding: None for a new panel, and empty for one whose calls came from other formats.
    """
    if usual and usual not in CODINGS:  # that of an Illumina report
        usual = ""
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
