"""The options by which an analysis or an export names its calls."""

from dataclasses import dataclass

from core.lookup import by_name
from core.models import Programme
from core.options import option
from genomics.derived import find_set
from genomics.models import CallSet, Panel


@dataclass(frozen=True)
class CallsChoice:
    panel: str | None = option(None, "The panel; needed only where there are several.", names=Panel, metavar="NAME")
    calls: str | None = option(
        None,
        "A filtered or imputed set of the panel, as NAME for its newest version or NAME@VERSION. "
        "Without it, the observed calls.",
        metavar="NAME",
    )

    def call_set(self, programme: Programme) -> CallSet:
        return find_set(by_name(programme.panels.all(), self.panel), self.calls)
