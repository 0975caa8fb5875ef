"""What loading a file would do, found by loading it and rolling that back."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import transaction

from core.bundles import with_companions
from core.errors import BadFile, Problem, Refusal
from core.importing import Load, LoadOptions, TableOptions, UnknownName
from core.loading import begin_load, carry_out, importing_into
from core.models import Programme, User
from core.progress import Reporter

_ROWS_SAMPLED = 3


@dataclass(frozen=True)
class Column:
    heading: str
    samples: list[str]
    use: str
    """Its role, or what else it was read as. Empty if it was not read."""


@dataclass(frozen=True)
class Preview:
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """Of the rows without problems."""
    problems: list[Problem] = field(default_factory=list)
    is_refused: bool = True
    """Whether the file as a whole is, so that skipping rows would not help."""
    can_be_stored: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unknown_names: list[UnknownName] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)

    @property
    def bad_rows(self) -> int:
        return len({problem.row for problem in self.problems} - {None})

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Preview":
        parts: dict[str, Any] = {
            "problems": [Problem(**problem) for problem in stored["problems"]],
            "unknown_names": [UnknownName(*name) for name in stored["unknown_names"]],
            "columns": [Column(**column) for column in stored["columns"]],
        }
        return cls(**stored | parts)


def preview_file(
    programme: Programme, kind: str, path: Path, options: LoadOptions, user: User | None, reporter: Reporter
) -> Preview:
    """Bad rows are skipped whatever the options say, so that one look gives every problem and the counts as well."""
    lenient = replace(options, skip_bad_rows=True) if isinstance(options, TableOptions) else options
    load, refusal = None, None
    with importing_into(programme):
        try:
            with with_companions(kind, path, options) as whole:
                load = begin_load(programme, kind, whole, lenient, user)
                with reporter.step(f"Checking {path.name}") as load.advance:
                    carry_out(load)
        except Refusal as error:
            refusal = error
        transaction.set_rollback(True)
    fatal = refusal.problems if isinstance(refusal, BadFile) else [Problem(str(refusal))] if refusal else []
    if load is None:
        return Preview(problems=fatal)
    problems = sorted(dict.fromkeys([*fatal, *load.problems]), key=lambda problem: problem.row or 0)
    accepted = not problems or getattr(options, "skip_bad_rows", False)
    sheets: list[str] = []
    with suppress(BadFile):
        sheets = load.source.sheet_names()
    return Preview(
        counts={} if refusal else load.counts(),
        problems=problems,
        is_refused=bool(refusal),
        can_be_stored=not refusal and accepted and load.changes_anything,
        notes=load.notes,
        warnings=load.warnings,
        unknown_names=sorted(load.unknown_names, key=lambda unknown: not unknown.near),
        columns=_columns(load),
        roles=list(load.roles),
        sheets=sheets,
    )


def _columns(load: Load) -> list[Column]:
    if not (mapped := load.mapped):
        return []
    rows = []
    with suppress(BadFile):  # whatever is wrong with them is among the problems
        rows = list(islice(mapped.table, _ROWS_SAMPLED))
    roles = {place: role for role, place in mapped.places.items()}
    return [
        Column(heading, [row.cells[place] for row in rows], roles.get(place) or load.uses.get(heading, ""))
        for place, heading in enumerate(mapped.table.header)
    ]
