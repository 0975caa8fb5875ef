"""Settings from the environment, checked as they are read so that a slip gets a message and not a traceback."""

import os
from collections.abc import Callable
from typing import Any

from winnow.services import ServiceError


def setting(name: str, check: Callable[[str], Any], example: str) -> str:
    """The variable's text, or nothing if it is not set. `check` raises or returns something false for a bad one."""
    text = os.environ.get(name, "")
    try:
        valid = not text or check(text)
    except (ValueError, LookupError):
        valid = False
    if not valid:  # the text is not repeated, since a URL may hold a password
        raise ServiceError(f"{name} cannot be understood. It should look like this: {example}")
    return text
