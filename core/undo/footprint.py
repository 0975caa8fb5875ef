"""The rows that an import added or changed, found from their `source` and the change log."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import ForeignKey, Q, QuerySet

from core.models import Change, Import, Imported


def imported_models() -> list[type[Imported]]:
    """Each comes before the models that it refers to."""
    models = [model for model in apps.get_models() if issubclass(model, Imported)]
    referrers: dict[Any, Any] = {
        model: {key.model for key in keys_to(model)} & set(models) - {model} for model in models
    }
    return list(TopologicalSorter(referrers).static_order())


def keys_to(model: type[Imported]) -> Iterator[ForeignKey]:
    """Every foreign key to the model, those of many-to-many tables included."""
    relation: Any
    for relation in model._meta.get_fields(include_hidden=True):
        if relation.auto_created and not relation.concrete and not relation.many_to_many:
            yield relation.field


def log_of(model: type[Imported]) -> "QuerySet[Change]":
    return Change.objects.filter(model=model._meta.label_lower).order_by()


def standing(changes: "QuerySet[Change]") -> "QuerySet[Change]":
    """An import that has been undone and its undo cancel out."""
    return changes.filter(source__undone_at=None).exclude(action=Change.Action.ADDED)


def rows_added(model: type[Imported], record: Import) -> "QuerySet[Any]":
    """A correction moves a row's `source`: to the import that made it, or to none if it was typed."""
    moves = log_of(model).filter(action=Change.Action.CHANGED, before__has_key="source_id")
    rows = model._base_manager.order_by()
    retyped = [] if model.outlives_import else moves.filter(before__source_id=record.pk, source=None)
    added = rows.filter(Q(source=record) | Q(pk__in=[move.row_id for move in retyped]))
    return added.exclude(pk__in=moves.filter(source=record).values("row_id"))


def rows_changed(model: type[Imported], record: Import) -> "QuerySet[Change]":
    return log_of(model).filter(source=record, action=Change.Action.CHANGED)
