"""Names as people type them, and lists as people read them."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad"))


def tidy(text: str) -> str:
    """Drop what a reader cannot see: stray spaces, zero-width marks, and the two ways to encode an accent."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Letters and digits only, in lower case, so that `Plot No.` and `plot_no` compare equal."""
    return re.sub(r"[\W_]+", "", text.casefold())


def natural_key(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts Ha2 before Ha10."""
    parts = re.split(r"([0-9]{1,18})", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text


def some(items: Iterable[object], shown: int = 5) -> str:
    """The first few items, and how many follow."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - shown:,} more" if len(texts) > shown else ""
    return ", ".join(texts[:shown]) + rest


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
