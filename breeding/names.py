"""Turning the names in a file into rows, registering new ones only when asked to."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from breeding.models import Germplasm, Location
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.text import fold, some

_SUGGESTED = 20

Mentions = Mapping[str, Sequence[tuple[int | None, str | None]]]
"""Each name, with the rows and columns that hold it."""


class Registry:
    """The lines or locations of the programme being loaded into. Names match exactly, apart from stray spaces."""

    def __init__(self, load: Load, model: type[Germplasm] | type[Location]) -> None:
        self._load, self._model = load, model
        self._noun = str(model._meta.verbose_name)
        self.ids: dict[str, int] = dict(model.objects.filter(programme=load.programme).values_list("name", "pk"))

    def check(self, mentions: Mentions, create_missing: bool) -> None:
        """Report the names that cannot be used."""
        unknown = [name for name in mentions if name not in self.ids]
        for place, name in enumerate(unknown):
            if len(name) > NAME_LENGTH:
                cause = f"a name may have {NAME_LENGTH} characters, and this has {len(name):,}"
            elif create_missing:
                continue
            else:
                near = difflib.get_close_matches(name, self.ids, n=1, cutoff=0.8) if place < _SUGGESTED else []
                hint = f' (did you mean "{near[0]}"?)' if near else ""
                cause = f'unknown {self._noun} "{name}"{hint}; --create-missing would register it'
            # Every row must be marked when bad rows are to be skipped; otherwise once is easier to read.
            for row, column in mentions[name][: None if self._load.skip_bad_rows else 1]:
                self._load.problem(cause, row, column)

    def register(self, names: set[str]) -> None:
        """Store those of the names that are new, which `check` has allowed."""
        new = sorted(names - self.ids.keys())
        spellings = {_likeness(name): name for name in self.ids}
        twins = ((name, spellings.setdefault(_likeness(name), name)) for name in new)
        alike = [f'"{name}" and "{twin}"' for name, twin in twins if twin != name]
        if alike:
            self._load.warnings.append(
                f"These differ only in case, punctuation or leading zeros, and are kept as different {self._noun}s: "
                f"{some(alike)}."
            )
        source = self._load.record
        rows = [self._model(programme=source.programme, name=name, source=source) for name in new]
        self._model.objects.bulk_create(rows, batch_size=5000)  # type: ignore[arg-type]
        self.ids.update((row.name, row.pk) for row in rows)
        self._load.added[f"{self._noun}s"] += len(rows)


def respellings(written: Iterable[str], stored: Collection[str]) -> dict[str, str]:
    """For names typed in another case or with a full stop, the stored spelling or else the commonest."""
    uses = Counter(written)
    usual: dict[str, str] = {}
    for name in (*sorted(stored), *sorted(uses, key=lambda name: (-uses[name], name.isupper(), len(name), name))):
        usual.setdefault(_spelling(name), name)
    return {name: usual[_spelling(name)] for name in uses if name not in stored and usual[_spelling(name)] != name}


def _spelling(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'").replace("\u2013", "-").rstrip(".")


def _likeness(name: str) -> str:
    """A spreadsheet turns the name 007 into 7 or 7.0."""
    return fold(re.sub(r"^0*([0-9]+)(\.0)?$", r"\1", name))
