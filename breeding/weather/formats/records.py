"""What the readers are told, what they pass to each other, and what they give back."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from core.errors import Problem
from core.tables.reader import Row


@dataclass(frozen=True)
class Choices:
    """The user's answers to what a file leaves open."""

    units: Mapping[str, str] = field(default_factory=dict)
    measurements: Mapping[str, str] = field(default_factory=dict)
    """For a long table: the variable that a measurement is, by its folded name."""
    fallback_loggers: Collection[str] = ()
    columns: Sequence[str] = ()
    ignored: Sequence[str] = ()
    decimal_marks: Collection[str] = ()
    date_order: str | None = None
    missing: Collection[str] = ()


@dataclass(frozen=True)
class Site:
    """All that a file says of where its weather was."""

    location: str = ""
    trial: str = ""
    station: str = ""
    station_name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    elevation: float | None = None


@dataclass
class Grid:
    """A file's cells, whatever its format."""

    header: list[str]
    header_row: int
    units: list[str]
    rows: list[Row]
    places: dict[str, int]
    others: list[int]
    """The columns that have no role and are not ignored."""
    separator: str = " "
    site: Site = field(default_factory=Site)
    origin: str = ""
    extracted_on: datetime.date | None = None
    codes: dict[int, tuple[int, slice]] = field(default_factory=dict)
    """For a column of values, the column that has their source codes and the part of it that does."""
    missing: set[str] = field(default_factory=set)

    def cell(self, row: Row, role: str) -> str:
        return row.cells[self.places[role]] if role in self.places else ""

    def heading(self, role: str) -> str:
        return self.header[self.places[role]]


@dataclass
class Day:
    date: datetime.date
    row: int
    values: dict[str, float] = field(default_factory=dict)
    """The usable values, in Winnow's units."""
    extras: dict[str, float | str] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    flagged: dict[str, dict[str, Any]] = field(default_factory=dict)
    origin: str = ""
    extracted_on: datetime.date | None = None
    other_origins: dict[str, str] = field(default_factory=dict)

    def flag(self, name: str, value: float, reason: str) -> None:
        self.flagged.setdefault(name, {"value": value, "reason": reason})


@dataclass
class Weather:
    days: dict[Site, list[Day]] = field(default_factory=dict)
    dates: set[datetime.date] = field(default_factory=set)
    """Those of all rows, even rows without a value."""
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    uses: dict[str, str] = field(default_factory=dict)
    """What each column without a role was read as."""

    def problem(self, cause: str, row: int | None = None, column: str | None = None) -> None:
        self.problems.append(Problem(cause, row, column))
