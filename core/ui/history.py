"""A row's history page."""

from typing import Any

from core.change_reports import report_changes
from core.models import Change
from core.models.history import TRACKED
from core.sections import Link, Section
from core.ui.pages import Page

_CHANGES_SHOWN = 200


def history_page(row: Any) -> Page:
    label = row._meta.label_lower
    if label not in TRACKED:
        return Page([Section(f"History of {row}", "Nobody edits such a row, so it has no history.")])
    changes = Change.objects.filter(model=label, row_id=row.pk)
    rows: list[tuple[Any, ...]] = [
        (r.change.at, r.change.actor, Link.to(r.change, r.change.action), r.why, d.field, d.before, d.after)
        for r in report_changes(list(changes[:_CHANGES_SHOWN]))
        for d in r.differences
    ]
    if origin := _origin(row, changes):
        rows.append((origin.created_at, origin.actor, "added", Link.to(origin), "", "", ""))
    every = Link.to_list("All of them in the change log", Change, kind=label, row_id=row.pk)
    columns = ("When", "Who", "Action", "Why", "Field", "Before", "After")
    return Page([Section(f"History of {row}", columns=columns, rows=rows, links=[every] if changes.exists() else [])])


def _origin(row: Any, changes: Any) -> Any:
    """The import that added the row, if one did. Corrections may have moved its `source` since."""
    if not hasattr(row, "source"):
        return None
    first_move = changes.filter(action=Change.Action.CHANGED, before__has_key="source_id").last()
    source_id = first_move.before["source_id"] if first_move else row.source_id
    return row.owner().imports.filter(pk=source_id).first()
