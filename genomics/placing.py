"""Fitting a map to a panel's markers. A marker has one chromosome, which its base pairs and centimorgans share."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from core.text import counted, natural_key, some
from genomics.formats.batch import MarkerInfo
from genomics.merging.matching import chromosome_key

Pair = tuple[MarkerInfo, MarkerInfo]
"""A marker as it is stored, and as the map has it."""
UNMENTIONED = MarkerInfo("", 0)


@dataclass
class Placing:
    markers: list[MarkerInfo] = field(default_factory=list)
    """What each of the pairs is to become."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def place(pairs: list[Pair]) -> Placing:
    """There is a pair for each of the panel's markers. A chromosome keeps its stored spelling, such as 1 for chr1."""
    placing = Placing()
    spelling = {chromosome_key(name): name for name in sorted({old.chromosome for old, _ in pairs if old.position})}
    pairs = [
        (old, new._replace(chromosome=spelling.get(chromosome_key(new.chromosome), new.chromosome)))
        if new.position
        else (old, new)
        for old, new in pairs
    ]
    successors = _successors(pairs)
    physical = [(_physically(old, new, successors.get(old.chromosome, old.chromosome)), new) for old, new in pairs]
    homes = _homes([(own, new) for own, new in physical if _is_only_genetic(new)], spelling, placing)
    astray, stale = [], []
    for (old, _), (own, new) in zip(pairs, physical, strict=True):
        if _is_only_genetic(new):
            home = homes.get(new.chromosome)
            if home and (own.chromosome == home or not own.position):
                own = own._replace(chromosome=home, centimorgans=new.centimorgans)
            else:
                astray.append(own.name)
        elif old.centimorgans is not None and own.centimorgans is None:
            stale.append(own.name)
        placing.markers.append(own)
    if stale:
        placing.warnings.append(f"These markers move to another chromosome, and lose their cM: {some(stale)}.")
    if astray:
        placing.warnings.append(
            f"The cM of {counted(len(astray), 'marker')} were left out, as their linkage group is not that of their "
            f"chromosome: {some(astray)}."
        )
    if backward := _backward(placing.markers):
        placing.warnings.append(f"The cM fall as the base pairs rise on {some(backward)}.")
    return placing


def _is_only_genetic(marker: MarkerInfo) -> bool:
    return marker.centimorgans is not None and not marker.position


def _successors(pairs: list[Pair]) -> dict[str, str]:
    """The new names of stored chromosomes and linkage groups. A few markers that move do not rename a chromosome."""
    votes = [
        (old.chromosome, new.chromosome if new.position else old.chromosome)
        for old, new in pairs
        if old.chromosome and (old.position or new.position)
    ]
    return _matches(votes)


def _physically(old: MarkerInfo, new: MarkerInfo, successor: str) -> MarkerInfo:
    """Stored centimorgans stay with a chromosome that is renamed, but not with a marker that leaves it."""
    if not new.position:
        return old._replace(chromosome=successor or new.chromosome)
    kept = old.centimorgans if successor == new.chromosome else None
    centimorgans = kept if new.centimorgans is None else new.centimorgans
    return old._replace(chromosome=new.chromosome, position=new.position, centimorgans=centimorgans)


def _homes(genetic: list[Pair], spelling: dict[str, str], placing: Placing) -> dict[str, str]:
    """The chromosome of each linkage group, whatever the two are called."""
    anchors = [(new.chromosome, own.chromosome) for own, new in genetic if own.position]
    homes = _matches(anchors)
    taken = set(homes.values())
    if renamed := [(group, home) for group, home in homes.items() if chromosome_key(group) != chromosome_key(home)]:
        listed = (f"{group} is {home}" for group, home in sorted(renamed, key=lambda pair: natural_key(pair[0])))
        placing.notes.append(f"Linkage groups were matched to the stored chromosomes: {some(listed, 12)}.")
    for group in {new.chromosome for _, new in genetic} - {group for group, _ in anchors}:
        namesake = spelling.get(chromosome_key(group))
        # A name alone is believed only where the names of the other groups proved true.
        if not namesake or not (renamed or namesake in taken):
            homes[group] = namesake or group
    return homes


def _matches(votes: list[tuple[str, str]]) -> dict[str, str]:
    """Each group goes where most of its markers lie. Centimorgans start afresh in each, so only one can go there."""
    majority = _commonest(votes)
    largest = _commonest((chromosome, group) for group, chromosome in votes if majority[group] == chromosome)
    return {group: chromosome for chromosome, group in largest.items()}


def _commonest(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each first value, the second that it has most often."""
    ranked = sorted(Counter(pairs).items(), key=lambda item: (item[1], item[0]))
    return dict(pair for pair, _ in ranked)


def _backward(markers: list[MarkerInfo]) -> list[str]:
    places = defaultdict(list)
    for marker in markers:
        if marker.position and marker.centimorgans is not None:
            places[marker.chromosome].append((marker.position, marker.centimorgans))
    falling = [name for name, own in places.items() if len(own) > 2 and np.cov(np.array(own).T)[0, 1] < 0]
    return sorted(falling, key=natural_key)
