"""Latitudes and longitudes as people write them, and the distance between two places."""

import math
import re
from typing import Protocol

from core.tables.numbers import NotANumber, is_missing, narrowed

LOWEST_LAND, HIGHEST_LAND = -450, 8850
_EARTH_KM = 6371
_AXES = {"latitude": ("NS", 90), "longitude": ("EW", 180)}
_PART = r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_MARKS = r" :°º˚'\"\u2018\u2019\u201c\u201d\u2032\u2033\u00b4"
_WRITTEN = re.compile(
    rf"([NSEW]?) ?([+-]?) ?{_PART}(?:[{_MARKS}-]+{_PART})?(?:[{_MARKS}-]+{_PART})?[{_MARKS}]*([NSEW]?)"
)
_PACKED = re.compile(r"([0-9]{2,3})([0-9]{2})([0-9]{2})([NSEW])")
_WORDS = re.compile(r"(?<=[NSEW])(ORTH|OUTH|AST|EST)")


class Placed(Protocol):
    @property
    def latitude(self) -> float | None: ...

    @property
    def longitude(self) -> float | None: ...


def parse_degrees(text: str, axis: str) -> float | None:
    """Decimal degrees, from those or from degrees, minutes and seconds. South and west are negative."""
    if is_missing(text):
        return None
    hemispheres, limit = _AXES[axis]
    written = _WORDS.sub("", narrowed(text).upper()).replace("\u2013", "-").replace(",", ".")
    if re.fullmatch(rf"[+-]?{_PART}E[+-]?[0-9]{{1,2}}", written):
        written = f"{float(written):.10f}"
    if packed := _PACKED.fullmatch(written):
        written = " ".join(packed.groups())
    if not (found := _WRITTEN.fullmatch(written)):
        raise NotANumber(f'"{text}" is not a {axis} such as -27.85 or 27°51\'00"{hemispheres[1]}')
    before, sign, *texts, after = found.groups()
    parts, letter = [float(part) for part in texts if part], before + after
    if letter and (len(letter) > 1 or letter not in hemispheres):
        raise NotANumber(f'"{text}" is not a {axis}, which takes {" or ".join(hemispheres)}')
    if letter and sign == {hemispheres[0]: "-", hemispheres[1]: "+"}[letter]:
        raise NotANumber(f'the sign of "{text}" contradicts its letter')
    if any(part > 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
        raise NotANumber(f'"{text}" is not in degrees, minutes and seconds')
    degrees = parts[0] if len(parts) == 1 else round(sum(part / 60**place for place, part in enumerate(parts)), 6)
    if degrees > limit:
        raise NotANumber(f"{text} is outside -{limit} to {limit}")
    return -degrees if sign == "-" or letter == hemispheres[1] else degrees


def has_position(place: Placed) -> bool:
    return place.latitude is not None and place.longitude is not None


def kilometres(here: Placed, there: Placed) -> float:
    """The great-circle distance; where a longitude is unknown, the least that it could be."""
    assert here.latitude is not None and there.latitude is not None
    north, other_north = math.radians(here.latitude), math.radians(there.latitude)
    east = 0 if here.longitude is None or there.longitude is None else math.radians(here.longitude - there.longitude)
    chord = math.sin((north - other_north) / 2) ** 2 + math.cos(north) * math.cos(other_north) * math.sin(east / 2) ** 2
    return 2 * _EARTH_KM * math.asin(min(1, math.sqrt(chord)))


def position_text(place: Placed) -> str:
    pairs = ((place.latitude, "NS"), (place.longitude, "EW"))
    return " ".join(f"{abs(degrees):g}°{letters[degrees < 0]}" for degrees, letters in pairs if degrees is not None)
