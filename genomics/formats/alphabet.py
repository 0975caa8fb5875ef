"""The ways in which labs spell a call in letters."""

import re
from collections.abc import Callable
from typing import NamedTuple

from core.tables.numbers import is_missing
from genomics.formats.grid import BAD, Spellings

DELETION = "-"
DELETION_IN_FLAPJACK = "DEL"
"""There a dash is a missing call."""
AB = ("A", "B")

ABSENT, NO_CALL, CONTROL, CONFLICT = range(4)
"""The codes for no row at all, a failed call, a well without DNA, and two rows that disagree."""

_COMPLEMENTS = str.maketrans("ACGT", "TGCA")
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
_FAILED = re.compile(
    r"N+|X+|0+|0[/:| ]0|\?+|\.+|NC|NO[ _]?CALL|UNCALL(ABLE|ED)|FAIL(ED)?|UNUSED|UNKNOWN|UNDETERMINED|BAD|DUPE|EMPTY"
)
_NO_ALLELE = {"N", ".", "?"}
_JOIN = re.compile(r" ?[/:|] ?| ")
_SCORE = re.compile(r"\|(?:[01][.,][0-9]+|NAN)$")  # Illumina's matrix can follow each call with its score
_ALLELE = re.compile(r"[ACGTN]+|[BID+-]|INS|DEL")
_ANY_ALLELE = re.compile(r"[A-Z]+|[+-]")


class Call(NamedTuple):
    alleles: tuple[str, ...] = ()
    """Sorted. A missing call has none."""
    instead: tuple[str, ...] = ()
    """What it means at a marker that has one of these alleles: `--` may be a deletion, and `TA` one allele."""


def complement(allele: str) -> str:
    """The allele as the other strand has it. What is not bases, such as a deletion, is the same on both."""
    return allele if allele.strip("ACGT") else allele.translate(_COMPLEMENTS)[::-1]


def usual_call(text: str, allele: re.Pattern[str] = _ALLELE) -> Call:
    """`A/G`, `A:G`, `AG`, `R` or `A`. The text is in capitals."""
    text = _SCORE.sub("", text)
    parts = _JOIN.split(text)
    if text == "--" or parts == [DELETION, DELETION]:
        return Call((), (DELETION, DELETION))
    if is_missing(text) or _FAILED.fullmatch(text) or text == "---":
        return Call()
    whole = (text, text) if len(parts) == 1 < len(text) else ()
    if len(parts) == 1:
        parts = list(_IUPAC.get(text) or (text if whole else text * 2))
    if not all(part in _NO_ALLELE or allele.fullmatch(part) for part in parts):
        raise ValueError("is not a call in letters")
    return Call() if _NO_ALLELE.intersection(parts) else Call(tuple(sorted(parts)), whole)


def matrix_call(text: str) -> Call:
    """Mapping populations are scored A, B and H."""
    return Call(AB) if text == "H" else usual_call(text)


def hapmap_call(text: str) -> Call:
    """TASSEL writes an indel's calls +, 0 and -. Other programs write the last two for a missing call."""
    if text in ("0", DELETION):
        return Call((), ("+" if text == "0" else DELETION, DELETION))
    return usual_call(text)


def kasp_call(text: str) -> Call:
    """A failed call is spelt out, so `-:-` is a deletion in both copies."""
    call = usual_call(text)
    return Call(call.instead) if ":" in text and call.instead else call


def flapjack_call(text: str) -> Call:
    """Any letters may name an allele."""
    parts = [text, text] if text == DELETION_IN_FLAPJACK else text.split("/")
    if DELETION_IN_FLAPJACK in parts:
        return Call(tuple(sorted(DELETION if part == DELETION_IN_FLAPJACK else part for part in parts)))
    return Call(AB) if text == "H" else usual_call(text, _ANY_ALLELE if len(parts) > 1 or len(text) < 3 else _ALLELE)


class Alphabet(Spellings):
    """Gives each distinct call of a file a code, which is its place in `calls`."""

    def __init__(self, parse: Callable[[str], Call] = usual_call) -> None:
        super().__init__(self._code_of_text)
        self._parse = parse
        self.calls = [Call()] * (CONFLICT + 1)
        self._codes = {Call(): NO_CALL}

    def code(self, call: Call) -> int:
        if call not in self._codes:
            if len(self.calls) == BAD:
                raise ValueError("is one of more kinds of call than a file can have")
            self._codes[call] = len(self.calls)
            self.calls.append(call)
        return self._codes[call]

    def _code_of_text(self, text: str) -> int:
        try:
            return CONTROL if text.upper() == "NTC" else self.code(self._parse(text.upper()))
        except ValueError as error:
            raise ValueError(f'"{text}" {error}') from None
