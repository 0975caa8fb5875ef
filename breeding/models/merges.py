"""The record of two lines found to be one."""

from django.db import models

from breeding.models.germplasm import Germplasm
from core.access import Scoped
from core.models import Programme
from core.models.history import keeps_history


@keeps_history()
class Merge(Scoped):
    """A merge that is in force. Reversing it deletes this row, and the change log keeps both events."""

    programme = models.ForeignKey(Programme, models.PROTECT, related_name="merges")
    duplicate = models.OneToOneField(Germplasm, models.PROTECT, related_name="merge")
    kept = models.ForeignKey(Germplasm, models.PROTECT, related_name="+", verbose_name="merged into")
    steps = models.JSONField(help_text="Each change that the merge made, in order, with what stood before.")
    notes = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    actor = models.TextField("merged by", blank=True)
    created_at = models.DateTimeField("merged", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.duplicate} into {self.kept}"
