"""The Multi-Crop Passport Descriptors (MCPD) of a gene bank accession."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from core.tables.numbers import parse_number, parse_whole

DESCRIPTORS = {
    **{"PUID": "Persistent identifier", "INSTCODE": "Holding institute", "ACCENUMB": "Accession number"},
    **{"COLLNUMB": "Collecting number", "COLLCODE": "Collecting institute", "COLLNAME": "Collector"},
    **{"COLLINSTADDRESS": "Collector's address", "COLLMISSID": "Collecting mission"},
    **{"GENUS": "Genus", "SPECIES": "Species", "SPAUTHOR": "Species authority"},
    **{"SUBTAXA": "Subtaxon", "SUBTAUTHOR": "Subtaxon authority", "CROPNAME": "Crop"},
    **{"ACCENAME": "Accession name", "ACQDATE": "Acquired", "ORIGCTY": "Country of origin"},
    **{"COLLSITE": "Collecting site", "DECLATITUDE": "Latitude", "LATITUDE": "Latitude, packed"},
    **{"DECLONGITUDE": "Longitude", "LONGITUDE": "Longitude, packed", "COORDUNCERT": "Uncertainty of the place (m)"},
    **{"COORDDATUM": "Datum", "GEOREFMETH": "Georeferencing method", "ELEVATION": "Elevation (m)"},
    **{"COLLDATE": "Collected", "BREDCODE": "Breeding institute", "BREDNAME": "Breeder"},
    **{"SAMPSTAT": "Biological status", "ANCEST": "Ancestry", "COLLSRC": "Source"},
    **{"DONORCODE": "Donor institute", "DONORNAME": "Donor", "DONORNUMB": "Donor's number"},
    **{"OTHERNUMB": "Other numbers", "DUPLSITE": "Safety duplicates at", "DUPLINSTNAME": "Holder of duplicates"},
    **{"STORAGE": "Storage", "MLSSTAT": "In the Multilateral System", "REMARKS": "Remarks"},
}
_PLAIN_WORDS = {"GENUS", "SPECIES", "CROPNAME", "LATITUDE", "LONGITUDE", "ELEVATION", "STORAGE", "REMARKS", "DONORNAME"}
DISTINCTIVE = frozenset(DESCRIPTORS.keys() - _PLAIN_WORDS)
"""Headings that only a passport table has. Elsewhere, `Storage` or `Latitude` is an attribute like any other."""
DATES = ("ACQDATE", "COLLDATE")

_CODES = {
    "SAMPSTAT": (100, 110, 120, 130, 200, 300, 400, *range(410, 417), *range(420, 424), 500, 600, 999),
    "COLLSRC": (*range(10, 16), *range(20, 29), 30, 40, 50, 60, 61, 62, 99),
    "STORAGE": (10, 11, 12, 13, 20, 30, 40, 50, 99),
    "MLSSTAT": (0, 1, 99),
}
_STATUS = dict(
    zip("123456", ("wild", "weedy", "landrace", "breeding material", "cultivar", "genetically modified"), strict=True)
)
_INSTITUTES = ("INSTCODE", "COLLCODE", "BREDCODE", "DONORCODE", "DUPLSITE")
_AXES = {"LATITUDE": (90, 2, "NS"), "LONGITUDE": (180, 3, "EW")}
"""The most degrees, the digits that they take when packed, and the letters of the two hemispheres."""
_METRES = {"ELEVATION": (-500, 9000), "COORDUNCERT": (0, 20_000_000)}
_PACKED_DATE = re.compile(r"([0-9]{4})(?:([0-9]{2}|--)([0-9]{2}|--))?")
_ISO_DATE = re.compile(r"([0-9]{4})-([0-9]{2})(?:-([0-9]{2}))?")
_SAME_PLACE_DEGREES = 0.02


def read_value(descriptor: str, text: str, marks: set[str]) -> str:
    """A value in the form that is stored, given the decimal marks in use. A ValueError says what is wrong with it."""
    if descriptor in DATES:
        return _date(text)
    if descriptor in _CODES:
        return ";".join(_code(descriptor, part.strip()) for part in text.split(";"))
    if descriptor in _INSTITUTES:
        return ";".join(
            _shaped(part, "[A-Z]{3}[0-9]{3,4}", "an institute code such as GBR251") for part in text.split(";")
        )
    if descriptor == "ORIGCTY":
        return _shaped(text, "[A-Z]{3}", "a three-letter country code such as IND")
    if descriptor in _AXES:
        _unpack(descriptor, text)
        return text.upper()
    if (axis := descriptor.removeprefix("DEC")) in _AXES:
        # No coordinate reaches a thousand, so a comma is a decimal mark.
        return _number(text.replace(",", "."), {"."}, -_AXES[axis][0], _AXES[axis][0])
    return _number(text, marks, *_METRES[descriptor]) if descriptor in _METRES else text


def with_decimal_place(passport: Mapping[str, str]) -> dict[str, str]:
    """The passport, with decimal coordinates worked out from packed ones where it has none of its own."""
    worked_out = {f"DEC{axis}": _written(round(_unpack(axis, passport[axis]), 6)) for axis in _AXES if axis in passport}
    return worked_out | dict(passport)


def places_disagree(passport: Mapping[str, str]) -> bool:
    whole = [axis for axis in _AXES if "-" not in passport.get(axis, "-") and f"DEC{axis}" in passport]
    return any(
        abs(_unpack(axis, passport[axis]) - float(passport[f"DEC{axis}"])) > _SAME_PLACE_DEGREES for axis in whole
    )


def for_file(descriptor: str, value: str) -> str | float:
    """A stored value as the standard writes it."""
    if descriptor in ("DECLATITUDE", "DECLONGITUDE", *_METRES):
        return float(value)
    return value.replace("-", "").ljust(8, "-") if descriptor in DATES else value


def for_reader(descriptor: str, value: str) -> str:
    return f"{value} ({_STATUS[value[0]]})" if descriptor == "SAMPSTAT" and value[0] in _STATUS else value


def is_standard_date(text: str) -> bool:
    return bool(_PACKED_DATE.fullmatch(text) or _ISO_DATE.fullmatch(text))


def _date(text: str) -> str:
    """As much of the date as is known: 2016-02-25, 2016-02 or 2016."""
    if found := _PACKED_DATE.fullmatch(text) or _ISO_DATE.fullmatch(text):
        year, month, day = (int((part or "").strip("-") or 0) for part in found.groups())
        with suppress(ValueError):
            if year >= 1500 and (month or not day):
                return date(year, month or 1, day or 1).isoformat()[: 10 if day else 7 if month else 4]
    raise ValueError(f'"{text}" is not a date; write YYYYMMDD, with -- for an unknown month or day')


def _code(descriptor: str, text: str) -> str:
    with suppress(ValueError):
        if (code := parse_whole(text, 0, 999)) in _CODES[descriptor]:
            return str(code)
    raise ValueError(f'"{text}" is not a code of {descriptor}; they are {", ".join(map(str, _CODES[descriptor]))}')


def _shaped(text: str, shape: str, example: str) -> str:
    if not re.fullmatch(shape, code := text.strip().upper()):
        raise ValueError(f'"{text}" is not {example}')
    return code


def _unpack(axis: str, text: str) -> float:
    most, digits, hemispheres = _AXES[axis]
    if found := re.fullmatch(rf"([0-9]{{{digits}}})([0-9]{{2}}|--)([0-9]{{2}}|--)([{hemispheres}])", text.upper()):
        degrees, minutes, seconds = (int(part.strip("-") or 0) for part in found.groups()[:3])
        size = degrees + minutes / 60 + seconds / 3600
        if minutes < 60 and seconds <= 60 and size <= most:  # seconds are often rounded up to 60
            return size if found[4] == hemispheres[0] else -size
    shape = f"{'D' * digits}MMSS{hemispheres[0]}"
    raise ValueError(f'"{text}" is not a packed {axis.lower()} ({shape}); decimal degrees belong under DEC{axis}')


def _number(text: str, marks: set[str], low: float, high: float) -> str:
    if not low <= (value := parse_number(text, marks)) <= high:
        raise ValueError(f"{text} is outside {low:,} to {high:,}")
    return _written(value)


def _written(value: float) -> str:
    return f"{value + 0:.9f}".rstrip("0").rstrip(".")
