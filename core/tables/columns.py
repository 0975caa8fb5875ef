"""Matching a table's headings to the roles that an importer needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from core.errors import Refusal
from core.tables.reader import Table, read_table
from core.tables.source import Source
from core.text import fold, some, tidy

Roles = Mapping[str, Sequence[str]]
"""The usual headings of each role, folded, the likeliest first. Earlier roles choose their column first."""


@dataclass(frozen=True)
class MappedTable:
    table: Table
    places: dict[str, int]
    """The column of each role that the file has."""

    def heading(self, role: str) -> str:
        return self.table.header[self.places[role]]

    def cell(self, cells: list[str], role: str) -> str:
        return cells[self.places[role]] if role in self.places else ""

    def describe(self) -> str:
        return ", ".join(f'{role} from "{self.heading(role)}"' for role in self.places)

    def other_headings(self) -> list[str]:
        return [name for place, name in enumerate(self.table.header) if name and place not in self.places.values()]


def read_mapped(
    source: Source,
    roles: Roles,
    required: Sequence[str],
    chosen: Sequence[str] = (),
    reserved: Sequence[str] = (),
    rivals: Collection[str] = (),
) -> MappedTable:
    """Read a table and find each role's column.

    `chosen` holds the user's own `ROLE=HEADER` choices, where an empty header switches a role off. `reserved` headings
    have another use and take no role. `rivals` are usual headings of which none is likelier than another, so a file
    with two of them for one role must say which is meant.
    """
    choices = _parse_choices(chosen, roles)
    wanted = {role: {fold(choices[role])} if choices.get(role) else set(usual) for role, usual in roles.items()}

    def score(cells: list[str]) -> int:
        found = {fold(cell) for cell in cells if cell}
        return sum(bool(found & names) for names in wanted.values()) if found & wanted[required[0]] else 0

    table = read_table(source, score)
    places = {role: find_column(table, heading) for role, heading in choices.items() if heading}
    taken = {*places.values(), *(place for heading in reserved for place in places_of(table.header, heading))}
    folded = [fold(heading) for heading in table.header]
    for role, usual in roles.items():
        if role in choices:
            continue
        equals = {name: place for place, name in enumerate(folded) if name in usual and name in rivals}
        if len(competing := [table.header[place] for place in equals.values() if place not in taken]) > 1:
            cause = f"the {role} could be in {' or '.join(competing)}; say which with --column {role}=HEADER"
            raise source.refuse(cause, table.header_row)
        for name in usual:
            if free := [place for place, heading in enumerate(folded) if heading == name and place not in taken]:
                places[role] = _only(table, free)
                taken.add(places[role])
                break
    for role in required:
        if role not in places:
            cause = f"no column for {role} among {some(table.header, 12)}; name it with --column {role}=HEADER"
            raise source.refuse(cause, table.header_row)
    return MappedTable(table, {role: places[role] for role in roles if role in places})


def places_of(headings: Sequence[str], typed: str) -> list[int]:
    """Where a heading that the user typed stands: exactly if possible, or else ignoring case and punctuation."""
    for simplify in (tidy, fold):
        wanted = simplify(typed)
        if places := [place for place, name in enumerate(headings) if wanted and simplify(name) == wanted]:
            return places
    return []


def find_column(table: Table, heading: str) -> int:
    if places := places_of(table.header, heading):
        return _only(table, places)
    raise table.source.refuse(f'no column is headed "{heading}"; there are {some(table.header, 40)}', table.header_row)


def _only(table: Table, places: list[int]) -> int:
    if len(places) > 1:
        cause = f"this heading stands in columns {some(place + 1 for place in places)}; rename all but one"
        raise table.source.refuse(cause, table.header_row, table.header[places[0]])
    return places[0]


def _parse_choices(chosen: Sequence[str], roles: Roles) -> dict[str, str]:
    choices = {}
    for choice in chosen:
        role, equals, heading = choice.partition("=")
        role = role.strip().lower()
        if not equals or role not in roles:
            raise Refusal(f'--column takes ROLE=HEADER, not "{choice}". The roles are {", ".join(roles)}.')
        choices[role] = heading.strip()
    return choices
