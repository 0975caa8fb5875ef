"""What a row's page shows besides its form."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.models import Job
from core.sections import Section


@dataclass(frozen=True)
class Button:
    """Posts to `url`. With `asks`, it has a box for a reason, labelled so."""

    text: str
    url: str
    asks: str = ""


@dataclass(frozen=True)
class Page:
    sections: Sequence[Section] = ()
    buttons: Sequence[Button] = ()
    job: Job | None = None
    """A job to show the progress of. The page loads again when it ends."""
    buttons_last: bool = False
    """For a page that is to be read before its button is pressed."""

    @property
    def has_figures(self) -> bool:
        return any(section.figures for section in self.sections)
