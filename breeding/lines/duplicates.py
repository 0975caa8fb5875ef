"""Pairs of names that may be one line's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

from rapidfuzz.distance import OSA

from breeding.lines.spelling import loose_key, unpadded_keys
from core.text import natural_key

SAME_BUT_FOR_FORM = "case, marks or zeros"
ONE_LETTER = "one letter"
_WORD = re.compile(r"[^\W\d_]{5,}")
"""Shorter runs of letters are codes, in which one letter tells lines apart."""
_LARGEST_GROUP = 6
"""More names than this within a letter of each other are a series, and no slips."""


def alike_names(spellings: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Pairs of lines with how their names differ, the likeliest first. `spellings` gives the line of each name.

    The order of a name's parts counts, so a cross is never paired with its reciprocal; and so do its numbers.
    """
    by_form, by_slip = defaultdict(set), defaultdict(set)
    for spelling, line in spellings.items():
        for key in unpadded_keys(spelling):
            by_form[key].add(line)
        for word, slip in _slips(spelling.casefold()):
            by_slip[slip].add((line, word, spelling.casefold()))

    pairs: dict[tuple[str, str], str] = {}
    for lines in by_form.values():
        pairs.update(dict.fromkeys(combinations(sorted(lines), 2), SAME_BUT_FOR_FORM))
    for group in by_slip.values():
        for one, other in combinations(sorted(group) if len(group) <= _LARGEST_GROUP else (), 2):
            reciprocal = sorted(one[2].split("/")) == sorted(other[2].split("/"))
            if one[0] != other[0] and not reciprocal and OSA.distance(one[1], other[1]) == 1:
                pairs.setdefault((one[0], other[0]), ONE_LETTER)
    ranked = sorted(pairs, key=lambda pair: (pairs[pair] == ONE_LETTER, natural_key(pair[0]), natural_key(pair[1])))
    return [(*pair, pairs[pair]) for pair in ranked]


def _slips(name: str) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """Each long word, with the name less each of its letters. Names one slip apart share one of these."""
    for found in _WORD.finditer(name):
        word = found[0]
        before, after = (loose_key(f"_{part}") for part in (name[: found.start()], name[found.end() :]))
        for place in range(len(word) + 1):
            yield word, (before, word[:place] + word[place + 1 :], after)
