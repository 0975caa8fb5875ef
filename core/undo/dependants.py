"""The later work that stands in the way of an undo."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, QuerySet

from core.models import Change, Import, Imported
from core.text import counted
from core.undo.footprint import imported_models, keys_to, log_of, rows_added, rows_changed, standing


@dataclass
class Dependants:
    imports: dict[Import, list[str]] = field(default_factory=dict)
    """The imports to undo first, the latest first, with what each did."""
    edits: list[str] = field(default_factory=list)
    """What people did by hand, which the undo would discard."""
    typed_rows: list["QuerySet[Any]"] = field(default_factory=list)
    repeaters: list[Import] = field(default_factory=list)
    """Later imports that found some of their rows stored already, perhaps by this one."""

    def describe_imports(self) -> list[str]:
        return [f"{later} {' and '.join(deeds)}" for later, deeds in self.imports.items()]


def find_dependants(record: Import) -> Dependants:
    found = Dependants()
    deeds: dict[Any, list[str]] = defaultdict(list)
    for model in imported_models():
        for source, rows in _later_changes(model, record).items():
            deeds[source].append(f"changed {_of(rows, model)} from this file")
        for later in model.later_imports(record).filter(undone_at=None):
            deeds[later.pk].append(f"builds on its {model._meta.verbose_name_plural}")
        for key in () if model.outlives_import else keys_to(model):
            if not issubclass(key.model, Imported):
                continue
            attached = key.model._base_manager.filter(**{f"{key.name}__in": rows_added(model, record)})
            attached = attached.exclude(pk__in=rows_added(key.model, record)).order_by()
            for source, rows in attached.values_list("source").annotate(Count("pk")):
                deeds[source].append(f"added {_of(rows, key.model)} to its {model._meta.verbose_name_plural}")
            found.typed_rows.append(attached.filter(source=None))
    found.edits = deeds.pop(None, [])
    found.imports = {later: deeds[later.pk] for later in Import.objects.filter(pk__in=deeds)}
    alike = Import.objects.filter(programme=record.programme, kind=record.kind, pk__gt=record.pk, undone_at=None)
    found.repeaters = list(alike.filter(counts__has_key="unchanged").exclude(pk__in=deeds))
    return found


def _later_changes(model: type[Imported], record: Import) -> Counter[int | None]:
    """How many of the import's rows each later import has changed; under None, how many were edited by hand."""
    later = standing(log_of(model)).exclude(source=record).filter(action=Change.Action.CHANGED)
    entries: dict[int, Change] = {}
    if not model.outlives_import:
        entries |= later.filter(row_id__in=rows_added(model, record)).in_bulk()
        entries |= later.filter(before__source_id=record.pk, source__isnull=False).in_bulk()
    # In a row that the import only changed, other columns are none of its business.
    own = rows_changed(model, record)
    since = list(later.filter(row_id__in=own.values("row_id")))
    written = defaultdict(list)
    for change in own.filter(row_id__in={change.row_id for change in since}):
        written[change.row_id].append(change)
    for change in since:
        if any(change.pk > mine.pk and mine.before.keys() & change.before.keys() for mine in written[change.row_id]):
            entries[change.pk] = change

    # A value that was excluded and then restored, or a merge that was reversed, has left nothing to lose.
    first: dict[tuple[int | None, int], dict[str, Any]] = defaultdict(dict)
    last: dict[tuple[int | None, int], dict[str, Any]] = defaultdict(dict)
    for _, change in sorted(entries.items()):
        row = (change.source_id, change.row_id)
        first[row], last[row] = change.before | first[row], last[row] | change.after
    return Counter(source for source, row_id in first if first[source, row_id] != last[source, row_id])


def _of(number: int, model: type[Imported]) -> str:
    return counted(number, str(model._meta.verbose_name), str(model._meta.verbose_name_plural))
