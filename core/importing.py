"""What all importers share: one transaction, the stored file, the list of problems and the dry run."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from django.db import transaction

from core.changes import acting, current_actor
from core.database import lock_until_commit, plan_for_bulk
from core.errors import BadFile, Problem, Refusal
from core.models import Import, Programme, User
from core.options import as_json, option
from core.progress import Reporter
from core.tables.body import Body, read_body
from core.tables.columns import MappedTable, Roles, UnclearColumns, read_mapped
from core.tables.dates import ORDERS
from core.tables.glance import Glance
from core.tables.reader import Row
from core.tables.source import WESTERN, Source
from core.text import some, tidy

_LEFT_OUT = "left out"


@dataclass(frozen=True)
class LoadOptions:
    create_missing: bool = option(False, "Register the lines, traits and locations that Winnow does not know yet.")
    encoding: str | None = option(None, "The file's text encoding, where it is not Unicode or Western European.")
    sheet: str | None = option(None, "The sheet to read, where a workbook has several tables.", metavar="NAME")
    rename: tuple[str, ...] = option((), "Read a name in the file as another.", metavar="OLD=NEW")
    keep_spellings: bool = option(False, "Keep the file's spelling of each renamed line as a synonym.")
    match_loosely: bool = option(
        False, "Take a name that differs from a line's only in case, spacing or punctuation for a synonym of it."
    )


@dataclass(frozen=True)
class TableOptions(LoadOptions):
    column: tuple[str, ...] = option((), "Say which column plays a role.", metavar="ROLE=HEADER", remembered=True)
    ignore: tuple[str, ...] = option((), "Do not read this column.", metavar="HEADER", remembered=True)
    overwrite: bool = option(False, "Replace stored values that differ from the file's. The old ones are kept.")
    skip_bad_rows: bool = option(False, "Load the good rows and list the bad ones, instead of refusing the file.")


@dataclass(frozen=True)
class NumberOptions(TableOptions):
    decimal: str | None = option(
        None, "The decimal mark, where values such as 1,234 leave it open.", choices=("point", "comma")
    )
    dates: str | None = option(None, "The order of day, month and year, where dates leave it open.", choices=ORDERS)
    missing: tuple[str, ...] = option((), "A further code for a missing value.", metavar="CODE")

    @property
    def decimal_marks(self) -> set[str]:
        return {"point": {"."}, "comma": {","}}.get(self.decimal or "", set())


class UnknownName(NamedTuple):
    noun: str
    name: str
    near: Sequence[str]
    """The stored names that it may be a slip for, the likeliest first."""


@dataclass
class Load:
    """One file on its way in. An importer reads `source`, reports here, and calls `settle` before it writes rows."""

    source: Source
    record: Import
    options: LoadOptions = field(default_factory=LoadOptions)
    reporter: Reporter = field(default_factory=Reporter)
    added: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    """What could be loaded once more is registered, so that the same file is worth reading again."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unknown_names: list[UnknownName] = field(default_factory=list)
    mapped: MappedTable | None = None
    roles: Sequence[str] = ()
    uses: dict[str, str] = field(default_factory=dict)
    """What each column without a role was read as, by heading."""

    @property
    def skip_bad_rows(self) -> bool:
        return getattr(self.options, "skip_bad_rows", False)

    @cached_property
    def renames(self) -> dict[str, str]:
        renames = {}
        for choice in self.options.rename:
            old, new = split_choice(choice)
            if not (old and new):
                raise Refusal(f'--rename takes OLD=NEW, not "{choice}".')
            renames[old] = new
        return renames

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

    def read_mapped(
        self,
        roles: Roles,
        required: Sequence[str],
        options: TableOptions,
        reserved: Sequence[str] = (),
        rivals: Collection[str] = (),
    ) -> MappedTable:
        """Find the table and its columns, and keep what was found for the preview. See `columns.read_mapped`."""
        self.roles = list(roles)
        try:
            self.mapped = read_mapped(self.source, roles, required, options.column, reserved, rivals, options.ignore)
        except UnclearColumns as unclear:
            self.mapped = unclear.mapped
            raise
        read = self.mapped.table.source
        if not self.source.sheet and (others := [name for name in read.sheet_names() if name != read.sheet]):
            self.warnings.append(f'Read the sheet "{read.sheet}", and not {some(others)}.')
        return self.mapped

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
    recognise: Callable[[Glance], float]
    """How likely a file is of this kind: 1 for a format's signature, 0.7 for telling columns, 0.3 if it could be."""


IMPORTERS: dict[str, Importer] = {}


def importer(
    kind: str, options: type[LoadOptions], recognise: Callable[[Glance], float] = lambda glance: 0
) -> Callable[[Callable[[Load, Any], None]], Any]:
    """Declare an importer in a module of an app's `importers` package. Its docstring is the command's help."""

    def register(function: Callable[[Load, Any], None]) -> Any:
        IMPORTERS[kind] = Importer(kind, (function.__doc__ or "").partition("\n")[0], options, function, recognise)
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
                loads.append(_load_file(programme, IMPORTERS[kind], source_of(path, options), options, user))
        transaction.set_rollback(dry_run)
    return loads


@transaction.atomic
def _load_file(programme: Programme, kind: Importer, source: Source, options: LoadOptions, user: User | None) -> Load:
    with source.open(), source.path.open("rb") as file:  # the first explains a file that cannot be read
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    identity = {"programme": programme, "kind": kind.kind, "sha256": digest, "options": as_json(options)}
    record = Import(file_name=source.name, size=source.path.stat().st_size, created_by=user, **identity)
    record.actor = user.username if user else current_actor()
    load = Load(source, record, options)
    earlier = Import.objects.filter(skipped=[], **identity).exclude(counts__has_key=_LEFT_OUT).first()
    if earlier and not getattr(options, "overwrite", False):
        load.notes.append(f"This file is already loaded, as {earlier}.")
        return load
    record.save()
    with acting(source=record.pk):
        kind.load(load, options)
    load.settle()
    if load.problems and not load.changes_anything and not load.unchanged.total():
        raise BadFile(source.name, load.problems, "No row could be loaded, so nothing was stored.")
    if load.changes_anything:
        record.counts, record.warnings, record.skipped = load.counts(), load.warnings, load.skipped()
        record.save()
        with source.path.open("rb") as file:
            record.keep(file)
    else:
        transaction.set_rollback(True)
    return load


def source_of(path: Path, options: LoadOptions) -> Source:
    return Source(path, options.encoding, options.sheet, getattr(options, "decimal", None) == "comma")


def split_choice(choice: str) -> tuple[str, str]:
    """The two sides of `LEFT=RIGHT`. An equals sign that is part of the left side is written `\\=`."""
    left, *right = re.split(r"(?<!\\)=", choice, maxsplit=1)
    return tidy(left.replace("\\=", "=")), tidy("".join(right))


def join_choice(left: str, right: str) -> str:
    return "=".join((left.replace("=", "\\="), right))
