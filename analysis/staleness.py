"""Whether the data have changed since a result was made. This is a quick look at the logs, not a new plan."""

from datetime import datetime

from django.db.models import Q

from core.models import Change, Import, Programme
from core.text import counted

_IMPORT_KINDS = ("trials", "genotypes", "map", "pedigree", "traits", "germplasm")
_MODELS = (
    *(f"breeding.{name}" for name in ("observation", "plot", "trial", "trait", "parentage", "merge")),
    "genomics.sample",
)


def changes_since(programme: Programme, moment: datetime) -> str:
    """In words, what has happened to the data that analyses read; empty if nothing has."""
    imports = Import.objects.filter(programme=programme, kind__in=_IMPORT_KINDS)
    stored = Q(created_at__gt=moment, undone_at=None)
    undone = Q(created_at__lte=moment, undone_at__gt=moment)
    edits = Change.objects.filter(programme=programme, model__in=_MODELS, source=None, at__gt=moment)
    counts = {"import": imports.filter(stored).count(), "undo": imports.filter(undone).count(), "edit": edits.count()}
    return ", ".join(counted(number, noun) for noun, number in counts.items() if number)
