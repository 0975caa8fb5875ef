"""Messages name the command's flags. A page has fields in their place."""

import re

_COLUMN_CHOICE = re.compile(r"with --column \w+=HEADER")
_FLAG = re.compile(r"(?<![\w\"-])--([a-z]{2,}(?:-[a-z]+)*)(?: [A-Z]+(?:=[A-Z]+)?\b)?")


def without_flags(message: str) -> str:
    message = _COLUMN_CHOICE.sub("under \u201cColumns\u201d", message)
    return _FLAG.sub(lambda flag: f"\u201c{flag[1].replace('-', ' ').capitalize()}\u201d", message)
