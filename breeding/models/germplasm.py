"""Lines and their parents."""

from django.core.exceptions import ValidationError
from django.db import models

from breeding.pedigree import describe_loop, find_loops
from core.models import Imported, Programme
from core.models.fields import NameField
from core.models.history import keeps_history


@keeps_history()
class Germplasm(Imported):
    outlives_import = True

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="germplasm")
    name = NameField()

    class Meta:
        verbose_name = "line"
        verbose_name_plural = "germplasm"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["programme", "name"], name="germplasm_name_unique"),
            models.CheckConstraint(condition=~models.Q(name=""), name="germplasm_named"),
        ]

    def __str__(self) -> str:
        return self.name


@keeps_history()
class Parentage(Imported):
    """A line's parents. An empty parent is unknown, and a selfed line names one parent twice."""

    programme_path = "germplasm__programme"

    germplasm = models.OneToOneField(Germplasm, models.CASCADE, related_name="parentage", verbose_name="line")
    female = models.ForeignKey(Germplasm, models.PROTECT, null=True, blank=True, related_name="+")
    male = models.ForeignKey(Germplasm, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        verbose_name = "pedigree link"
        ordering = ["germplasm__name"]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(female=models.F("germplasm")) & ~models.Q(male=models.F("germplasm")),
                name="not_own_parent",
                violation_error_message="A line cannot be its own parent.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.germplasm} = {self.female or '?'} x {self.male or '?'}"

    def clean(self) -> None:
        super().clean()
        if programme := self.owner():
            parents = stored_parents(programme)
            parents[self.germplasm.name] = (
                self.female.name if self.female else "",
                self.male.name if self.male else "",
            )
            if loops := find_loops(parents):
                raise ValidationError(f"That makes a loop: {describe_loop(loops[0])}.")


def stored_parents(programme: Programme) -> dict[str, tuple[str, str]]:
    """Each line's female and male parent by name, with an empty name for one that is unknown."""
    links = Parentage.objects.filter(germplasm__programme=programme).order_by()
    return {
        name: (female or "", male or "")
        for name, female, male in links.values_list("germplasm__name", "female__name", "male__name")
    }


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


@keeps_history()
class ListEntry(Imported):
    programme_path = "list__programme"

    list = models.ForeignKey(GermplasmList, models.CASCADE, related_name="entries")
    germplasm = models.ForeignKey(Germplasm, models.CASCADE, related_name="list_entries", verbose_name="line")
    position = models.PositiveIntegerField()

    class Meta:
        ordering = ["position", "id"]
        constraints = [models.UniqueConstraint(fields=["list", "germplasm"], name="list_entry_unique")]
