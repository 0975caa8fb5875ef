"""Remembering what a user said about a table's columns, for the next file with the same headings."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from core.models import Import, Programme, RememberedMapping
from core.options import describe, split_choice
from core.tables.glance import Glance
from core.text import fold

Options = TypeVar("Options", bound=Any)


def remembered_for(programme: Programme, glance: Glance, kind: str = "") -> RememberedMapping | None:
    """The latest mapping for the file's headings. One that came with an import since undone may be why it was."""
    known = RememberedMapping.objects.filter(programme=programme, source__undone_at=None)
    found = known.filter(signature__in={_signature(cells) for cells in glance.rows})
    return (found.filter(kind=kind) if kind else found).select_related("source").order_by("-id").first()


def with_remembered(options: Options, mapping: RememberedMapping) -> tuple[Options, list[str]]:
    """The options with the remembered choices added, and those choices as flags. What the user says now prevails."""
    lists = [item for item in describe(type(options)) if item.many]
    spoken_of = {word for item in lists for choice in getattr(options, item.name) for word in _words(choice)}
    changes, flags = {}, []
    for item in lists:
        choices = [choice for choice in mapping.options.get(item.name, ()) if spoken_of.isdisjoint(_words(choice))]
        changes[item.name] = (*getattr(options, item.name), *choices)
        flags += [f'{item.flag} "{choice}"' for choice in choices]
    return replace(options, **changes), flags


def remember(record: Import, header: Iterable[str], options: Any) -> None:
    choices = {item.name: getattr(options, item.name) for item in describe(type(options)) if item.remembered}
    RememberedMapping.objects.create(
        programme=record.programme, kind=record.kind, signature=_signature(header), options=choices, source=record
    )


def _signature(header: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(filter(None, map(fold, header)))).encode()).hexdigest()


def _words(choice: str) -> set[str]:
    return {fold(side) for side in split_choice(choice)} - {""}
