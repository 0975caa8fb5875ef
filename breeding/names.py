"""Turning the names in a file into rows, registering new ones only when asked to."""

import difflib
from collections.abc import Mapping

from breeding.models import Germplasm, Location
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.text import fold, some

_SUGGESTED = 20

Mentions = Mapping[str, list[tuple[int | None, str | None]]]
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
        spellings = {fold(name): name for name in self.ids}
        alike = [f'"{name}" and "{twin}"' for name in new if (twin := spellings.setdefault(fold(name), name)) != name]
        if alike:
            self._load.warnings.append(
                f"These differ only in case or punctuation, and are kept as different {self._noun}s: {some(alike)}."
            )
        source = self._load.record
        rows = [self._model(programme=source.programme, name=name, source=source) for name in new]
        self._model.objects.bulk_create(rows, batch_size=5000)  # type: ignore[arg-type]
        self.ids.update((row.name, row.pk) for row in rows)
        self._load.added[f"{self._noun}s"] += len(rows)
