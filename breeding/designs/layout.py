from dataclasses import dataclass
from typing import NamedTuple

from core.errors import Refusal

MAX_PLOTS = 50_000


class Unit(NamedTuple):
    """One plot. Replicates and blocks count from 1, and are None in a design that has none."""

    entry: int
    rep: int | None = None
    block: int | None = None


@dataclass(frozen=True)
class Layout:
    units: list[Unit]
    """In the order of sowing."""
    notes: tuple[str, ...] = ()


def serpentine(place: int, columns: int) -> tuple[int, int]:
    """The row and column, from 1, of the plot at this place, from 0, on a walk that turns at the end of each row."""
    row, step = divmod(place, columns)
    return row + 1, columns - step if row % 2 else step + 1


def check_size(entries: int, plots: int) -> None:
    if entries < 2:
        raise Refusal("A trial needs at least two lines.")
    if plots > MAX_PLOTS:
        raise Refusal(f"That makes {plots:,} plots, and a trial can have {MAX_PLOTS:,}.")
