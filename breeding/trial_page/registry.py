"""How a higher app adds to a trial's page: from a module of its `trial_pages` package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from breeding.models import Trait, Trial
from breeding.trial_page.colouring import Colouring
from core.discovery import import_all
from core.sections import Section


@dataclass(frozen=True)
class Addition:
    colourings: Sequence[Colouring] = ()
    warnings: Sequence[str] = ()
    """About the colourings."""
    sections: Sequence[Section] = ()


Adder = Callable[[Trial, Trait | None], Addition]
"""Given the trial and the trait that its map shows."""
View = Callable[[Any, HttpRequest], HttpResponse]
"""Given the trials' admin and the request."""

_ADDERS: list[Adder] = []
_VIEWS: dict[str, View] = {}


def on_trial_page(adder: Adder) -> Adder:
    _ADDERS.append(adder)
    return adder


def beside_trial_list(view: View) -> View:
    """A page named `admin:breeding_trial_` and the view's own name."""
    _VIEWS[view.__name__] = view
    return view


def additions(trial: Trial, trait: Trait | None) -> list[Addition]:
    import_all("trial_pages")
    return [adder(trial, trait) for adder in _ADDERS]


def added_views() -> dict[str, View]:
    import_all("trial_pages")
    return _VIEWS
