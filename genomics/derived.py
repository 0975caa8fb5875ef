"""Finding call sets by name, and making derived ones."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from django.db.models import Max, Q, QuerySet
from numpy.typing import NDArray

from core.database import lock_until_commit
from core.errors import Refusal
from core.models import Import
from core.models.fields import NAME_LENGTH
from core.text import some, tidy
from genomics.calls import write_calls
from genomics.columns import pack_columns
from genomics.formats.batch import Typed
from genomics.models import CallSet, Member, Panel, SetKind, Standing
from genomics.models.call_sets import OBSERVED_NAME

USABLE = Q(kind=SetKind.OBSERVED) | Q(source__undone_at=None)
"""All sets but those of an imputed file that has been undone."""
_PINNED = re.compile(r"(?P<name>.*?)\s*@(?P<version>[0-9]{1,9})")


class Verdict(NamedTuple):
    standing: str = Standing.KEPT
    doubt: str = ""


def usable_sets(panel: Panel) -> "QuerySet[CallSet]":
    return panel.call_sets.filter(USABLE)


def newest_set(panel: Panel, name: str) -> CallSet | None:
    return usable_sets(panel).filter(name__iexact=name).order_by("-version").first()


def find_set(panel: Panel, choice: str | None) -> CallSet:
    """NAME is a set's newest version, NAME@2 its second, and no name the observed calls."""
    name = tidy(choice or "") or OBSERVED_NAME
    if pinned := _PINNED.fullmatch(name):
        found = usable_sets(panel).filter(name__iexact=pinned["name"], version=pinned["version"]).first()
    else:
        found = newest_set(panel, name)
    if found is None:
        labels = some((call_set.label for call_set in usable_sets(panel)), 20)
        raise Refusal(f'The panel {panel} has no call set "{name}". Choose from: {labels}.')
    return found


def set_name(panel: Panel, text: str, kind: str) -> str:
    """The name for a new version, spelt as the earlier ones are. A name's versions are all of one kind."""
    name = tidy(text)
    if not 0 < len(name) <= NAME_LENGTH or "@" in name:
        raise Refusal(f'A call set\'s name has 1 to {NAME_LENGTH} characters and no @, unlike "{name}".')
    earlier = panel.call_sets.filter(name__iexact=name).first()
    if earlier and earlier.kind != kind:
        raise Refusal(f'"{name}" is the name of calls that are {earlier.get_kind_display().lower()}. Choose another.')
    return earlier.name if earlier else name


def next_version(panel: Panel, name: str) -> int:
    return panel.call_sets.filter(name=name).aggregate(last=Max("version", default=0))["last"] + 1


def create_set(
    parent: CallSet, name: str, kind: str, encoding: str, indexes: NDArray[np.int64], source: Import | None = None
) -> CallSet:
    """The next version of a name, with no samples yet. `indexes` are those of its markers in the panel."""
    lock_until_commit(f"derive calls on panel {parent.panel_id}")
    name = set_name(parent.panel, name, kind)
    return CallSet.objects.create(
        panel=parent.panel,
        name=name,
        version=next_version(parent.panel, name),
        kind=kind,
        encoding=encoding,
        derived_from=parent,
        columns=pack_columns(indexes),
        source=source,
    )


def add_members(call_set: CallSet, verdicts: Mapping[int, Verdict], rows: Iterable[tuple[int, Typed]]) -> None:
    """`rows` has the calls of every sample that is not left out. A sample that is a member already stays as it is."""
    lock_until_commit(f"derive calls on panel {call_set.panel_id}")
    new = verdicts.keys() - set(call_set.members.values_list("sample", flat=True))
    Member.objects.bulk_create(Member(call_set=call_set, sample_id=pk, **verdicts[pk]._asdict()) for pk in sorted(new))
    write_calls(call_set.pk, (row for row in rows if row[0] in new))
