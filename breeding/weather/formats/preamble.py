"""Finding facts in the free text around a service's table."""

import re
from datetime import date

from breeding.weather.formats.records import Site
from core.tables.dates import read_dates


def number_after(pattern: str, text: str) -> float | None:
    found = re.search(rf"\b{pattern} *([+-]?[0-9]+(?:[.,][0-9]+)?)", text, re.IGNORECASE)
    return float(found[1].replace(",", ".")) if found else None


def extraction_date(text: str) -> date | None:
    """SILO revises past values, so it matters when they were taken."""
    found = re.search(r"extracted\b.*?([0-9]{8})", text, re.IGNORECASE)
    return read_dates([found[1]])[0].get(found[1]) if found else None


def silo_origin(site: Site) -> str:
    return f"SILO station {site.station}" if site.station else "SILO"
