"""The record of each loaded file, with the file itself."""

from collections.abc import Iterator

from django.db import models

from core.access import Scoped
from core.models.fields import never_updated
from core.models.programmes import Programme, User


class Import(Scoped):
    programme = models.ForeignKey(Programme, models.PROTECT, related_name="imports")
    kind = models.CharField(max_length=40)
    file_name = models.TextField()
    size = models.BigIntegerField(help_text="In bytes.")
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    options = models.JSONField(default=dict)
    counts = models.JSONField(default=dict)
    warnings = models.JSONField(default=list)
    skipped = models.JSONField(default=list, help_text="Why each skipped row was skipped.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.file_name} (import {self.pk})"

    def content(self) -> Iterator[bytes]:
        """The file as it was given, a chunk at a time."""
        for chunk in self.chunks.order_by("position").values_list("pk", flat=True):
            yield bytes(ImportChunk.objects.get(pk=chunk).data)


class ImportChunk(Scoped):
    """A piece of a loaded file: one `bytea` ends at 1 GB."""

    programme_path = "source__programme"

    source = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "position"], name="import_chunk_unique")]
        triggers = [never_updated()]


class Imported(Scoped):
    """A row that remembers the file it came from. `source` is empty for a row that was typed in."""

    source = models.ForeignKey(
        Import, models.PROTECT, null=True, editable=False, related_name="+", verbose_name="loaded from"
    )

    class Meta:
        abstract = True
