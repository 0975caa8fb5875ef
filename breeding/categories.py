r"""A trait's categories as one text: `1=resistant | 2=sensitive`. In a code, `|` and `=` are written `\|`, `\=`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from core.text import tidy

Categories = tuple[tuple[str, str], ...]
"""Each code with its meaning, which may be empty."""


@lru_cache(maxsize=1024)
def split_categories(text: str) -> Categories:
    return tuple(split_category(part) for part in re.split(r"(?<!\\)\||\n", text) if part.strip())


def split_category(text: str) -> tuple[str, str]:
    """Only the first equals sign parts code and meaning, and not one that belongs to `<=` or `>=`."""
    code, *meaning = (tidy(re.sub(r"\\([|=])", r"\1", part)) for part in re.split(r"(?<![\\<>])=", text, maxsplit=1))
    return code, "".join(meaning)


def join_categories(categories: Iterable[tuple[str, str]]) -> str:
    def written(code: str, meaning: str) -> str:
        code = code.replace("=", r"\=")
        equals = " =" if code.endswith(("\\", "<", ">")) else "="
        return (f"{code}{equals}{meaning}" if meaning else code).replace("|", r"\|")

    return " | ".join(written(*category) for category in categories)


def as_number(code: str) -> float | None:
    return float(code.replace(",", ".")) if re.fullmatch(r"[+-]?[0-9]{1,15}([.,][0-9]+)?", code) else None


def ranked(categories: Categories) -> Categories:
    """Bare words such as `low | medium | high`, numbered from 1 in their order."""
    if any(meaning or as_number(code) is not None for code, meaning in categories):
        return categories
    return tuple((str(rank), code) for rank, (code, _) in enumerate(categories, start=1))


def categories_fault(categories: Categories, ordinal: bool) -> str:
    codes = [code for code, _ in categories]
    if "" in codes:
        return "a category has no code before its equals sign"
    if ordinal and (words := [code for code in codes if as_number(code) is None]):
        return f'the codes of an ordinal trait are numbers, as in 1=low | 2=high, and "{words[0]}" is not'
    counts = Counter(as_number(code) if ordinal else code for code in codes)
    repeated = [code for code in codes if counts[as_number(code) if ordinal else code] > 1]
    return f'the category "{repeated[0]}" is given twice' if repeated else ""


@lru_cache(maxsize=4096)
def codes_named(text: str, categories: Categories) -> tuple[str, ...]:
    """The codes that a cell may stand for. A code counts before a meaning, and an exact spelling before a loose one."""
    folded, number, pair = text.casefold(), as_number(text), split_category(text.casefold())
    tests = (
        lambda code, meaning: code == text,
        lambda code, meaning: code.casefold() == folded or (number is not None and as_number(code) == number),
        lambda code, meaning: bool(meaning) and meaning.casefold() == folded,
        lambda code, meaning: (code.casefold(), meaning.casefold()) == pair,
    )
    found = (tuple(code for code, meaning in categories if fits(code, meaning)) for fits in tests)
    return next(filter(None, found), ())
