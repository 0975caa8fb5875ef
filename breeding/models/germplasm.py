"""Lines and their names."""

from typing import Any

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from breeding.lines.spelling import typed
from core.access import ScopedQuerySet
from core.contributions import line_references
from core.models import Imported, Programme
from core.models.fields import NameField
from core.models.history import keeps_history
from core.text import fold, some, tidy


def _names_not_in(table: str) -> list[pgtrigger.Trigger]:
    """No index spans two tables. The lock keeps two transactions from taking one name, each in its own table."""

    def check(rows: str) -> str:
        return f"""
            PERFORM pg_advisory_xact_lock(hashtext('names of lines'), programme_id::integer)
            FROM (SELECT DISTINCT programme_id FROM {rows}) AS programmes;
            IF (SELECT count(*) FROM {rows} JOIN {table} USING (programme_id, name)) > 0 THEN
                RAISE unique_violation USING MESSAGE = 'a name cannot be both that of a line and a synonym';
            END IF;
            RETURN NULL;
        """

    return [
        pgtrigger.Trigger(
            name="new_names_are_free",
            when=pgtrigger.After,
            operation=pgtrigger.Insert,
            level=pgtrigger.Statement,
            referencing=pgtrigger.Referencing(new="added"),
            func=check("added"),
        ),
        pgtrigger.Trigger(
            name="changed_name_is_free",
            when=pgtrigger.After,
            operation=pgtrigger.Update,
            condition=pgtrigger.Condition("OLD.name <> NEW.name"),
            func=check("(SELECT NEW.programme_id, NEW.name) AS renamed"),
        ),
    ]


class GermplasmQuerySet(ScopedQuerySet["Germplasm"]):
    def unmerged(self) -> "GermplasmQuerySet":
        return self.filter(merged_into=None)

    def listed(self) -> "GermplasmQuerySet":
        """The lines that people count: neither merged into another, nor a mere step in a pedigree."""
        return self.filter(merged_into=None, intermediate=False)

    def called(self, name: str, lookup: str = "exact") -> "GermplasmQuerySet":
        """The lines that have this name, as their own, as a synonym, or as that of a line merged into them."""
        named = Q.create([(f"name__{lookup}", form) for form in {tidy(name), typed(tidy(name))}], Q.OR)
        by_name = Germplasm.objects.filter(named).order_by().values_list(Coalesce("merged_into", "pk"))
        return self.filter(pk__in=by_name.union(Synonym.objects.filter(named).order_by().values_list("germplasm")))

    def with_merged(self) -> "GermplasmQuerySet":
        """These lines and those merged into them, under which earlier results are still stored."""
        return Germplasm.objects.filter(Q(pk__in=self.values("pk")) | Q(merged_into__in=self.values("pk")))


@keeps_history()
class Germplasm(Imported):
    outlives_import = True

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="germplasm")
    name = NameField()
    stage = NameField(blank=True, db_default="", default="", help_text="Such as F4, stage 2 or released.")
    attributes = models.JSONField(blank=True, default=dict, db_default={})
    passport = models.JSONField(blank=True, default=dict, db_default={})
    pedigree = models.TextField("pedigree as written", blank=True, default="", db_default="")
    intermediate = models.BooleanField(
        default=False, db_default=False, help_text="A cross that is known only as a step in another line's pedigree."
    )
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, editable=False, related_name="merged_lines")

    objects = GermplasmQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = "line"
        verbose_name_plural = "germplasm"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["programme", "name"], name="germplasm_name_unique"),
            models.CheckConstraint(condition=~Q(name=""), name="germplasm_named"),
        ]
        triggers = _names_not_in("breeding_synonym")

    def __str__(self) -> str:
        return self.name

    def attribute(self, name: str) -> str:
        """A free attribute, a passport descriptor or the stage, by its name in any case. Empty if there is none."""
        if name in self.attributes:
            return self.attributes[name]
        known: dict[str, str] = {**self.attributes, **self.passport, "stage": self.stage}
        return next((value for key, value in known.items() if fold(key) == fold(name)), "")

    @classmethod
    def fault_after_undo(cls, programme: Programme) -> str:
        merged = list(cls.objects.filter(programme=programme).exclude(merged_into=None).values_list("pk", flat=True))
        for reference in line_references() if merged else ():
            stranded: Any = reference.rows(merged).order_by().values_list(f"{reference.field}__name", flat=True)
            if reference.follows_merge and (names := sorted(set(stranded))):
                return f"It would leave a {reference.noun} under {some(names)}, merged since. Reverse the merge first."
        return ""


@keeps_history()
class Synonym(Imported):
    """Another name of a line. It works wherever the line's own does."""

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="+", db_index=False)
    germplasm = models.ForeignKey(Germplasm, models.CASCADE, related_name="synonyms", verbose_name="line")
    name = NameField()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["programme", "name"], name="synonym_name_unique"),
            models.CheckConstraint(condition=~Q(name=""), name="synonym_named"),
        ]
        triggers = _names_not_in("breeding_germplasm")

    def __str__(self) -> str:
        return self.name


def line_spellings(programme: Programme) -> dict[str, str]:
    """Every name that stands for a line, with that line's own name."""
    lines = Germplasm.objects.filter(programme=programme).order_by()
    synonyms = Synonym.objects.filter(programme=programme).order_by().values_list("name", "germplasm__name")
    return dict(lines.values_list("name", Coalesce("merged_into__name", "name"))) | dict(synonyms)
