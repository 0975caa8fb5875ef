"""The key by which a second file finds the plots of the first. Row order is never evidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from breeding.plot_files.plots import FilePlot, Layout, Reading, StoredPlot
from core.importing import Load

_IDENTIFYING = ("germplasm", "name", "number", "rep", "block", "row", "column", "treatment")


def match_plots(
    load: Load, given: Sequence[FilePlot], stored: Sequence[StoredPlot], trait_ids: Sequence[int]
) -> list[StoredPlot | None]:
    """The stored plot that each of a trial's plots in the file is, or None for a new one.

    The key is the plot id, or replicate, treatment and plot number; without numbers, the position takes their place;
    without either, block and line do. Only columns that both sides have are compared. Plots that share a key are told
    apart by line, then by the rest of the layout, then by their values. A trait that is new has an id below zero.
    """
    if not stored:
        return [None] * len(given)
    mine = [
        _side(plot.layout, ((trait_ids[slot[0]], value[0]) for slot, value in plot.values.items())) for plot in given
    ]
    theirs = [_side(plot.layout, ((slot[0], value.reading) for slot, value in plot.values.items())) for plot in stored]
    shared = [name for name in _IDENTIFYING if _any_has(mine, name) and _any_has(theirs, name)]
    traits = {trait for side in mine for trait, _ in side.values} & {t for side in theirs for t, _ in side.values}
    places = [fields for fields in (["name"], ["number"], ["row", "column"]) if {*fields} <= {*shared}]
    context = [name for name in ("rep", "treatment") if name in shared]
    keys = [place if _runs_through(theirs, context, place) else [*context, *place] for place in places]

    pairing = _Pairing(dict(enumerate(mine)), dict(enumerate(theirs)))
    pairing.pair_by(lambda side: (side.at(shared), tuple(value for value in side.values if value[0] in traits)))
    pairing.pair_by(lambda side: side.at(shared))
    for place, key in zip(places, keys, strict=True):
        pairing.pair_at(place, [*key, "germplasm"])
    for place, key in zip(places, keys, strict=True):
        pairing.pair_at(place, key)  # the same plot with another line: a correction
        if place != ["name"]:
            break
    pairing.pair_despite_gaps(shared)

    for index in pairing.undecided:
        plot = given[index]
        cause = (
            f"cannot tell which stored plot of {plot.trial.label} this plot of {plot.layout.germplasm} is; add plot "
            "numbers, replicates or positions, or load the file as a trial of its own with --trial NAME"
        )
        for row in plot.rows:
            load.problem(cause, row)
    return [stored[pairing.pairs[index]] if index in pairing.pairs else None for index in range(len(given))]


@dataclass(frozen=True)
class _Side:
    """A plot of the file or a stored one. Two that are equal can stand in for each other."""

    layout: Layout
    values: tuple[tuple[int, str], ...]

    def at(self, fields: Sequence[str]) -> tuple[object, ...]:
        return tuple(getattr(self.layout, name) for name in fields)

    def has(self, name: str) -> bool:
        return getattr(self.layout, name) not in (None, "")

    def could_be(self, other: "_Side", fields: Sequence[str]) -> bool:
        known = [name for name in fields if self.has(name) and other.has(name)]
        return self.at(known) == other.at(known)


@dataclass
class _Pairing:
    """`mine` and `theirs` hold the plots of the file and the stored ones that have no partner yet, by index."""

    mine: dict[int, _Side]
    theirs: dict[int, _Side]
    pairs: dict[int, int] = field(default_factory=dict)
    _rivals: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))

    @property
    def undecided(self) -> list[int]:
        """The file's plots that fit a stored plot which is still free, but not so that it is certain."""
        return [index for index in self.mine if not self._rivals[index].isdisjoint(self.theirs)]

    def pair_by(self, key: Callable[[_Side], Hashable]) -> None:
        """Pair the plots that have the same key, unless it is None."""
        candidates = _grouped(self.theirs, key)
        for shared_key, own in _grouped(self.mine, key).items():
            if shared_key is not None:
                self._pair(own, candidates[shared_key])

    def pair_at(self, place: Sequence[str], fields: Sequence[str]) -> None:
        self.pair_by(lambda side: side.at(fields) if all(map(side.has, place)) else None)

    def pair_despite_gaps(self, fields: Sequence[str]) -> None:
        """Pair plots of a line that differ only where one side has an empty cell."""
        by_line = _grouped(self.theirs, lambda side: side.layout.germplasm)
        fitting = {
            index: [other for other in by_line[side.layout.germplasm] if side.could_be(self.theirs[other], fields)]
            for index, side in self.mine.items()
        }
        claims = Counter(other for others in fitting.values() for other in others)
        for index, others in fitting.items():
            self._rivals[index].update(others)
            if len(others) == 1 and claims[others[0]] == 1:
                self._pair([index], others)

    def _pair(self, own: list[int], others: list[int]) -> None:
        """Pair two groups if every way of doing so comes to the same."""
        own_alike = len({self.mine[index] for index in own}) == 1
        others_alike = len({self.theirs[index] for index in others}) == 1
        if (own_alike and len(own) >= len(others)) or (others_alike and len(own) <= len(others)):
            for index, other in zip(own, others, strict=False):
                self.pairs[index] = other
                del self.mine[index], self.theirs[other]
        else:
            for index in own:
                self._rivals[index].update(others)


def _side(layout: Layout, values: Iterable[tuple[int, Reading]]) -> _Side:
    return _Side(
        layout, tuple(sorted((trait, value if isinstance(value, str) else f"{value:.12g}") for trait, value in values))
    )


def _grouped(sides: dict[int, _Side], key: Callable[[_Side], Hashable]) -> dict[Hashable, list[int]]:
    groups = defaultdict(list)
    for index, side in sides.items():
        groups[key(side)].append(index)
    return groups


def _any_has(sides: Sequence[_Side], name: str) -> bool:
    return any(side.has(name) for side in sides)


def _runs_through(stored: Sequence[_Side], context: Sequence[str], place: Sequence[str]) -> bool:
    """Whether numbers or positions go on from one replicate to the next, so that they identify a plot alone."""
    placed = [side for side in stored if all(map(side.has, place))]
    varies = all(len({side.at([name]) for side in placed}) > 1 for name in context)
    return varies and len({side.at(place) for side in placed}) == len(placed)
