"""Which markers of two lists are the same marker."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
from numpy.typing import NDArray

from genomics.formats.batch import Markers
from genomics.merging.alleles import NO_FIT, fit

NEW = -1


@cache
def chromosome_key(name: str) -> str:
    """The same for chr1, Chr01 and 1."""
    return re.sub(r"^(chromosome|chrom|chr)?[ _.]?0*(?=.)", "", name.casefold())


def match(given: Markers, known: Markers, by_site: bool = True) -> NDArray[np.int64]:
    """The place among the known markers of each given one, or NEW.

    Names come first. The rest are matched by site and alleles, since labs name one SNP differently, and a name made
    from alleles changes when REF and ALT trade places.
    """
    if given.name == known.name:
        return np.arange(len(given))
    place_of = dict(zip(known.name, range(len(known)), strict=True))
    places = np.fromiter((place_of.get(name, NEW) for name in given.name), np.int64, len(given))
    del place_of
    if not by_site:
        return places
    position, known_position = np.asarray(given.position), np.asarray(known.position)
    free = known_position > 0  # labs put markers that they could not place at 0
    free[places[places != NEW]] = False
    wanting = (places == NEW) & np.isin(position, known_position[free])
    at_site = defaultdict(list)
    for place in np.flatnonzero(free & np.isin(known_position, position[wanting])).tolist():
        at_site[chromosome_key(known.chromosome[place]), known.position[place]].append(place)
    # By name, so that the order of a file's rows does not decide which of two probes of a site is matched.
    for column in sorted(np.flatnonzero(wanting).tolist(), key=given.name.__getitem__):
        nearby = at_site.get((chromosome_key(given.chromosome[column]), given.position[column]), [])
        fits = [(fit(given.alleles(column), known.alleles(place)), place) for place in nearby]
        fitting = [place for own, place in fits if own.direct != NO_FIT]
        fitting = fitting or [place for own, place in fits if own.shows_strand]
        if len(fitting) == 1:
            places[column] = fitting[0]
            nearby.remove(fitting[0])
    return places
