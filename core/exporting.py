"""Tables that can be exported. One declaration gives the command and the buttons on the list page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from core.access import Scoped
from core.discovery import import_all
from core.models import Programme
from core.tables.writer import Rows

Export = Callable[[Any], Rows]


@dataclass(frozen=True)
class Exporter:
    name: str
    model: type[Scoped]
    help: str
    table: Callable[["QuerySet[Any]"], Rows]

    def whole(self, programme: Programme) -> Rows:
        return self.table(self.model._default_manager.filter(**{self.model.programme_path: programme}))


_EXPORTERS: dict[str, Exporter] = {}


def exporter(name: str, model: type[Scoped]) -> Callable[[Export], Export]:
    """Declare an export in a module of an app's `exporters` package. Its docstring is the command's help."""

    def register(function: Export) -> Export:
        _EXPORTERS[name] = Exporter(name, model, (function.__doc__ or "").partition("\n")[0], function)
        return function

    return register


def exporters() -> dict[str, Exporter]:
    import_all("exporters")
    return _EXPORTERS
