"""What all importers share: one transaction, the stored file, the list of problems and the dry run."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pghistory
from django.db import transaction

from core.database import lock_until_commit, plan_for_bulk
from core.errors import BadFile, Problem
from core.models import Import, ImportChunk, Programme, User
from core.options import as_json, option
from core.progress import Reporter
from core.tables.body import Body, read_body
from core.tables.columns import MappedTable
from core.tables.reader import Row
from core.tables.source import WESTERN, Source

CHUNK_BYTES = 16 << 20
_LEFT_OUT = "left out"


@dataclass(frozen=True)
class LoadOptions:
    create_missing: bool = option(False, "Register the lines, traits and locations that Winnow does not know yet.")
    encoding: str | None = option(None, "The file's text encoding, where it is not Unicode or Western European.")


@dataclass(frozen=True)
class TableOptions(LoadOptions):
    column: tuple[str, ...] = option((), "Say which column plays a role.", metavar="ROLE=HEADER")
    overwrite: bool = option(False, "Replace stored values that differ from the file's. The old ones are kept.")
    skip_bad_rows: bool = option(False, "Load the good rows and list the bad ones, instead of refusing the file.")


@dataclass(frozen=True)
class NumberOptions(TableOptions):
    decimal: str | None = option(
        None, "The decimal mark, where values such as 1,234 leave it open.", choices=("point", "comma")
    )

    @property
    def decimal_marks(self) -> set[str]:
        return {"point": {"."}, "comma": {","}}.get(self.decimal or "", set())


@dataclass
class Load:
    """One file on its way in. An importer reads `source`, reports here, and calls `settle` before it writes rows."""

    source: Source
    record: Import
    skip_bad_rows: bool = False
    added: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    """What could be loaded once more is registered, so that the same file is worth reading again."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def programme(self) -> Programme:
        return self.record.programme

    @property
    def changes_anything(self) -> bool:
        return self.added.total() + self.changed.total() > 0

    @property
    def bad_rows(self) -> set[int | None]:
        return {problem.row for problem in self.problems}

    def problem(self, cause: str, row: int | None = None, column: str | None = None) -> None:
        self.problems.append(Problem(cause, row, column))

    def read_body(self, mapped: MappedTable, key: str, is_data: Callable[[Row], bool]) -> Body:
        """A table's rows of data; what was wrong with the others, or why they were left out, is reported here."""
        body = read_body(mapped, key, is_data)
        self.problems += body.problems
        self.warnings += body.warnings
        if self.source.text_encoding == WESTERN and not self.source.encoding:
            self.warnings.append("Not Unicode, so read as Western European. If names look wrong, use --encoding.")
        return body

    def settle(self) -> None:
        """Refuse the file if it has problems, unless they all lie in rows that the user chose to skip."""
        if self.problems and (not self.skip_bad_rows or None in self.bad_rows):
            raise BadFile(self.source.name, self.problems, "Nothing was stored.")

    def counts(self) -> dict[str, dict[str, int]]:
        kinds = {"new": self.added, "changed": self.changed, "unchanged": self.unchanged, _LEFT_OUT: self.left_out}
        return {name: dict(+counter) for name, counter in kinds.items() if +counter}

    def skipped(self) -> list[str]:
        return [problem.describe(self.source.name) for problem in sorted(self.problems, key=lambda p: p.row or 0)]


@dataclass(frozen=True)
class Importer:
    kind: str
    help: str
    options: type[LoadOptions]
    load: Callable[[Load, Any], None]


IMPORTERS: dict[str, Importer] = {}


def importer(kind: str, options: type[LoadOptions]) -> Callable[[Callable[[Load, Any], None]], Any]:
    """Declare an importer in a module of an app's `importers` package. Its docstring is the command's help."""

    def register(function: Callable[[Load, Any], None]) -> Any:
        IMPORTERS[kind] = Importer(kind, (function.__doc__ or "").partition("\n")[0], options, function)
        return function

    return register


def load_files(
    programme: Programme,
    kind: str,
    paths: Sequence[Path],
    options: LoadOptions,
    *,
    dry_run: bool = False,
    user: User | None = None,
    reporter: Reporter | None = None,
) -> list[Load]:
    """Load all the files or none. A dry run does the same work and rolls it back, so its report is exact."""
    loads = []
    with transaction.atomic():
        # Importers compare a file with what is stored, which must not change under them.
        lock_until_commit(f"import into programme {programme.pk}")
        plan_for_bulk()
        for path in paths:
            with (reporter or Reporter()).step(f"Reading {path.name}"):
                loads.append(_load_file(programme, IMPORTERS[kind], Source(path, options.encoding), options, user))
        transaction.set_rollback(dry_run)
    return loads


@transaction.atomic
def _load_file(programme: Programme, kind: Importer, source: Source, options: LoadOptions, user: User | None) -> Load:
    with source.open(), source.path.open("rb") as file:  # the first explains a file that cannot be read
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    identity = {"programme": programme, "kind": kind.kind, "sha256": digest, "options": as_json(options)}
    record = Import(file_name=source.name, size=source.path.stat().st_size, created_by=user, **identity)
    load = Load(source, record, getattr(options, "skip_bad_rows", False))
    earlier = Import.objects.filter(skipped=[], **identity).exclude(counts__has_key=_LEFT_OUT).first()
    if earlier and not getattr(options, "overwrite", False):
        load.notes.append(f"This file is already loaded, as {earlier}.")
        return load
    record.save()
    with pghistory.context(import_id=record.pk):
        kind.load(load, options)
    load.settle()
    if load.problems and not load.changes_anything and not load.unchanged.total():
        raise BadFile(source.name, load.problems, "No row could be loaded, so nothing was stored.")
    if load.changes_anything:
        record.counts, record.warnings, record.skipped = load.counts(), load.warnings, load.skipped()
        record.save()
        _keep_file(record, source.path)
    else:
        transaction.set_rollback(True)
    return load


def _keep_file(record: Import, path: Path) -> None:
    with path.open("rb") as file:
        for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            ImportChunk.objects.create(source=record, position=position, data=data)
