"""Named lists of lines, such as the entries of next season's trial."""

from collections.abc import Iterable, Sequence

from django.db import models

from breeding.models.germplasm import Germplasm
from core.models import Import, Imported, Programme
from core.models.fields import NameField
from core.models.history import keeps_history


@keeps_history()
class GermplasmList(Imported):
    outlives_import = True

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="germplasm_lists")
    name = NameField()

    class Meta:
        verbose_name = "list"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["programme", "name"], name="germplasm_list_name_unique")]

    def __str__(self) -> str:
        return self.name

    def append(self, line_ids: Iterable[int], source: Import | None = None) -> int:
        """Put the lines that the list lacks at its end, and say how many they were."""
        positions = dict(self.entries.values_list("germplasm", "position"))
        new = [line for line in dict.fromkeys(line_ids) if line not in positions]
        entries = (
            ListEntry(list=self, germplasm_id=line, position=position, source=source)
            for position, line in enumerate(new, start=max(positions.values(), default=0) + 1)
        )
        return len(ListEntry.objects.bulk_create(entries, 5000))

    def set_lines(self, line_ids: Sequence[int]) -> None:
        """Make the list hold just these lines, in this order."""
        self.entries.exclude(germplasm__in=line_ids).delete()
        self.append(line_ids)
        entries = {entry.germplasm_id: entry for entry in self.entries.all()}
        if list(entries) != list(line_ids):
            for position, line in enumerate(line_ids, start=1):
                entries[line].position = position
            ListEntry.objects.bulk_update(entries.values(), ["position"], 500)


@keeps_history()
class ListEntry(Imported):
    programme_path = "list__programme"

    list = models.ForeignKey(GermplasmList, models.CASCADE, related_name="entries")
    germplasm = models.ForeignKey(Germplasm, models.CASCADE, related_name="list_entries", verbose_name="line")
    position = models.PositiveIntegerField(help_text="Entries are in this order. The numbers may have gaps.")

    class Meta:
        verbose_name_plural = "list entries"
        ordering = ["position", "id"]
        constraints = [models.UniqueConstraint(fields=["list", "germplasm"], name="list_entry_unique")]

    def __str__(self) -> str:
        return f"{self.germplasm} in {self.list}"
