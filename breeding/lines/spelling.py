"""How alike two names are."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from rapidfuzz import fuzz, process

from core.text import fold

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u2032\u02bc\u00b4", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u2033", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
)
_MANGLED_BY_R = re.compile(r"X[0-9][\w.]*")
_MARKS = re.compile(r"[\W_]+")
_BETWEEN_DIGITS = re.compile(r"(?<=[0-9]) (?=[0-9])")

NEAR = 80
"""The lowest score, out of 100, of a name that is worth suggesting."""
_MOST_COMPARISONS = 30_000_000
_NEIGHBOURS = 8


def typed(name: str) -> str:
    """The name as a keyboard gives it, before a word processor curls its quotes and lengthens its dashes."""
    return name if name.isascii() else name.translate(_TYPOGRAPHY)


def loose_key(name: str) -> str:
    """The name without case, spacing or punctuation. A break between digits stays, since 1-11 is not 11-1."""
    if "//" in name or ("/" in name and "*" in name):  # in a pedigree, the marks carry the meaning
        return typed(name).casefold().replace(" ", "")
    words = _MARKS.sub(" ", unicodedata.normalize("NFKC", typed(name)).casefold())
    return _BETWEEN_DIGITS.sub(".", words).replace(" ", "") or name


def loose_keys(name: str) -> set[str]:
    """As `loose_key`, and also without the X that R puts before a name that starts with a digit."""
    return {loose_key(name), loose_key(name[1:])} if _MANGLED_BY_R.fullmatch(name) else {loose_key(name)}


def unpadded_keys(name: str) -> set[str]:
    """As `loose_keys`, and without what a spreadsheet adds or drops: it turns the name 007 into 7 or 7.0."""
    whole = re.sub(r"^([0-9]+)\.0$", r"\1", name)
    return {re.sub(r"(?<![0-9])0+(?=[0-9])", "", key) for key in loose_keys(whole)}


def numbers_in(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in re.findall(r"[0-9]+", name)]


def near_matches(names: Sequence[str], known: Mapping[str, str], limit: int = 3) -> Iterator[list[str]]:
    """For each name, what the likeliest of the `known` spellings stand for, best first.

    Numbers are seldom mistyped and often differ between sister lines, so spellings with the same numbers come first.
    """
    spellings: dict[str, list[str]] = {}
    for spelling in sorted(known) if names else ():
        spellings.setdefault(fold(spelling), []).append(spelling)
    keys, wanted = sorted(spellings), [fold(name) for name in names]
    search = _among_all if len(keys) * len(wanted) <= _MOST_COMPARISONS else _among_neighbours
    numbers = {spelling: numbers_in(spelling) for alike in spellings.values() for spelling in alike}
    for name, scored in zip(names, search(wanted, keys), strict=True):
        own = numbers_in(name)
        ranked = sorted(
            (numbers[spelling] != own, -score, spelling) for key, score in scored for spelling in spellings[key]
        )
        yield list(dict.fromkeys(known[spelling] for *_, spelling in ranked))[:limit]


def _among_all(wanted: list[str], keys: list[str]) -> Iterator[Iterable[tuple[str, float]]]:
    for scores in process.cdist(wanted, keys, scorer=fuzz.ratio, score_cutoff=NEAR, dtype=np.uint8):
        near = np.flatnonzero(scores)
        best = near[np.argsort(100 - scores[near], kind="stable")[: 4 * _NEIGHBOURS]]
        yield [(keys[place], int(scores[place])) for place in best.tolist()]


def _among_neighbours(wanted: list[str], keys: list[str]) -> Iterator[Iterable[tuple[str, float]]]:
    """One slip leaves a name's start or its end whole, so its twin sorts near it, read forwards or backwards."""
    backwards = sorted(keys, key=lambda key: key[::-1])
    endings = [key[::-1] for key in backwards]
    for key in wanted:
        places = ((keys, bisect_left(keys, key)), (backwards, bisect_left(endings, key[::-1])))
        around = [other for order, at in places for other in order[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]]
        found = process.extract(key, around, scorer=fuzz.ratio, score_cutoff=NEAR, limit=_NEIGHBOURS)
        yield [(other, score) for other, score, _ in found]
