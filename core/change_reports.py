"""Entries of the change log in words, with names in place of ids."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, Q

from core.models import Change
from core.models.history import TRACKED

_UNSAID = {"id", "programme_id"}


@dataclass(frozen=True)
class Difference:
    field: str
    before: str
    after: str


@dataclass(frozen=True)
class ChangeReport:
    change: Change
    kind: str
    row: Model | None
    """None once it is deleted."""
    differences: list[Difference]

    @property
    def subject(self) -> str:
        return str(self.row or self.change.name or f"#{self.change.row_id}")

    @property
    def why(self) -> str:
        return self.change.reason or (f"Import {self.change.source_id}" if self.change.source_id else "")

    @property
    def summary(self) -> str:
        if self.change.action == Change.Action.CHANGED:
            return "; ".join(f"{d.field}: {d.before or 'empty'} \u2192 {d.after or 'empty'}" for d in self.differences)
        return "; ".join(f"{d.field}: {d.before or d.after}" for d in self.differences)


def report_changes(changes: Sequence[Change]) -> list[ChangeReport]:
    """It takes a query for each kind of row that the changes name, however many they are."""
    wanted: dict[type[Model], set[int]] = defaultdict(set)
    for change in changes:
        wanted[TRACKED[change.model]].add(change.row_id)
        for field, *values in _cells(change):
            if field.is_relation:
                wanted[field.related_model].update(filter(None, values))
    rows = {model: _with_their_names(model, ids) for model, ids in wanted.items()}

    lost = Q(pk__in=[])
    for model, ids in wanted.items():
        lost |= Q(model=model._meta.label_lower, row_id__in=ids - rows[model].keys())
    deletions = Change.objects.filter(lost, action=Change.Action.DELETED).order_by()
    last_names = {(label, pk): name for label, pk, name in deletions.values_list("model", "row_id", "name")}

    def text(row: Any, field: Any, value: Any) -> str:
        if isinstance(value, int | float) and (own := getattr(row, f"show_{field.name}", None)):
            return own(value)
        if field.is_relation and value:
            linked = field.related_model
            return str(rows[linked].get(value) or last_names.get((linked._meta.label_lower, value)) or f"#{value}")
        if isinstance(value, dict):
            return ", ".join(f"{name} = {own}" for name, own in value.items())
        return "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)

    reports = []
    for change in changes:
        model = TRACKED[change.model]
        row = rows[model].get(change.row_id)
        cells = [Difference(f.verbose_name, text(row, f, old), text(row, f, new)) for f, old, new in _cells(change)]
        said = [difference for difference in cells if difference.before or difference.after]
        reports.append(ChangeReport(change, str(model._meta.verbose_name), row, said))
    return reports


def _cells(change: Change) -> Iterator[tuple[Any, Any, Any]]:
    before, after = change.before or {}, change.after or {}
    for field in sorted(TRACKED[change.model]._meta.concrete_fields, key=lambda field: field.name == "source"):
        if field.column not in _UNSAID and (field.column in before or field.column in after):
            yield field, before.get(field.column), after.get(field.column)


def _with_their_names(model: type[Model], ids: set[int]) -> dict[int, Model]:
    """Rows with the linked rows that their names are made of."""
    optional = [f.name for f in model._meta.concrete_fields if f.is_relation and f.null and f.editable]
    return model._base_manager.select_related().prefetch_related(*optional).in_bulk(ids)
