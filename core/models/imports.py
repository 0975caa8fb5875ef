"""The record of each loaded file, with the file itself."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import pgtrigger
from django.db import models

from core.access import Scoped
from core.chunking import Chunks, restored
from core.database import copy_rows
from core.models.fields import never_updated
from core.models.programmes import Programme, User


class KeptFile(Scoped):
    """A file in the database, where every worker can reach it. It is in pieces, since one `bytea` ends at 1 GB."""

    file_name = models.TextField()
    size = models.BigIntegerField(help_text="In bytes.")
    chunks: Any

    class Meta:
        abstract = True

    def keep(self, chunks: Chunks) -> None:
        rows = ((self.pk, position, *chunk) for position, chunk in enumerate(chunks))
        copy_rows(self.chunks.model, (self.chunks.field.column, "position", "data", "deflated"), rows, binary=True)

    def content(self) -> Iterator[bytes]:
        """The file as it was given, a chunk at a time."""
        for pk in self.chunks.order_by("position").values_list("pk", flat=True):
            yield restored(*self.chunks.values_list("data", "deflated").get(pk=pk))


class Chunk(Scoped):
    """A piece of a kept file, deflated where that saves much."""

    position = models.PositiveIntegerField()
    data = models.BinaryField()
    deflated = models.BooleanField(default=False)

    class Meta:
        abstract = True


class Import(KeptFile):
    programme = models.ForeignKey(Programme, models.PROTECT, related_name="imports")
    kind = models.CharField(max_length=40)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    options = models.JSONField(default=dict)
    counts = models.JSONField(default=dict)
    warnings = models.JSONField(default=list)
    skipped = models.JSONField(default=list, help_text="Why each skipped row was skipped.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    actor = models.TextField("loaded by", blank=True)
    created_at = models.DateTimeField("loaded", auto_now_add=True)
    undone_at = models.DateTimeField("undone", null=True)
    undone_by = models.TextField(blank=True)
    undo_report = models.JSONField(default=list, help_text="What the undo removed, restored and kept.")

    class Meta:
        ordering = ["-id"]
        triggers = [pgtrigger.Protect(name="never_deleted", operation=pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"{self.file_name} (import {self.pk})"


class ImportChunk(Chunk):
    programme_path = "source__programme"

    source = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "position"], name="import_chunk_unique")]
        triggers = [never_updated()]


class Imported(Scoped):
    """A row that remembers the file it came from. `source` is empty for a row that was typed in."""

    outlives_import: ClassVar[bool] = False
    """Set for a name that other data share, such as a line. Undoing its import keeps it while anything uses it."""
    reset_on_undo: ClassVar[Mapping[str, Any]] = {}
    """The fields to set in a row that an undo has to keep, so that nothing which the file said of it counts."""

    # Imports are never deleted, so a constraint would only cost each of a million rows a look-up.
    source = models.ForeignKey(
        Import,
        models.PROTECT,
        null=True,
        editable=False,
        db_constraint=False,
        related_name="+",
        verbose_name="loaded from",
    )

    class Meta:
        abstract = True

    @classmethod
    def later_imports(cls, record: Import) -> "models.QuerySet[Import]":
        """The imports that rest on this one's rows in a way that no foreign key shows."""
        return Import.objects.none()

    @classmethod
    def removable(cls, rows: "models.QuerySet[Any]") -> "models.QuerySet[Any]":
        """Those of an undone import's rows that nothing needs, as far as no foreign key shows."""
        return rows

    @classmethod
    def fault_after_undo(cls, programme: Programme) -> str:
        """What is wrong with these rows now that an import is undone, if anything. A fault cancels the undo."""
        return ""
