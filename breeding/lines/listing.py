"""Changing which lines a list holds."""

from collections.abc import Sequence

from breeding.models import Germplasm, GermplasmList
from core.errors import Refusal
from core.loading import importing_into
from core.lookup import by_name
from core.models import Programme
from core.models.fields import NAME_LENGTH
from core.text import counted, tidy


def add_lines(programme: Programme, name: str, lines: Sequence[Germplasm]) -> tuple[GermplasmList, str]:
    """The list, which is made if the name is new, and what was done."""
    if not 0 < len(name := tidy(name)) <= NAME_LENGTH:
        raise Refusal(f"A list needs a name of 1 to {NAME_LENGTH} characters.")
    with importing_into(programme):
        lists = GermplasmList.objects.filter(programme=programme)
        is_new = not lists.filter(name__iexact=name).exists()
        row = lists.create(programme=programme, name=name) if is_new else by_name(lists, name)
        added = row.append(line.pk for line in lines)
    return row, f"Added {counted(added, 'line')} to the {'new ' if is_new else ''}list {row}."


def remove_lines(programme: Programme, name: str, lines: Sequence[Germplasm]) -> tuple[GermplasmList, str]:
    row = by_name(GermplasmList.objects.filter(programme=programme), name)
    removed, _ = row.entries.filter(germplasm__in=lines).delete()
    return row, f"Removed {counted(removed, 'line')} from the list {row}."
