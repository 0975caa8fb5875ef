"""Which runs made each derived call set."""

from django.db import models

from analysis.models.runs import Run
from core.access import Scoped
from core.models.fields import never_updated
from genomics.models import CallSet


class Derivation(Scoped):
    """A set's first run made it, and each later one brought new samples into it."""

    programme_path = "run__programme"

    run = models.OneToOneField(Run, models.PROTECT, related_name="derivation")
    call_set = models.ForeignKey(CallSet, models.PROTECT, related_name="derivations")

    class Meta:
        ordering = ["id"]
        triggers = [never_updated()]
