"""SILO's and NASA POWER's comma-separated files: plain tables, with their place and units written around them."""

import re
from collections.abc import Collection, Sequence

from breeding.weather.formats.preamble import extraction_date, number_after, silo_origin
from breeding.weather.formats.records import Grid, Site
from breeding.weather.formats.variables import bracketed
from core.errors import Problem
from core.tables.numbers import parse_label
from core.text import fold, some, tidy

_SILO_UNITS = {
    r"m(ax|in)_temp": "°C",
    r"daily_rain|evap_.*|et_.*": "mm",
    r"vp|vp_deficit|mslp": "hPa",
    r"radiation": "MJ/m2",
    r"rh_t.*": "%",
}


def is_silo_csv(folded_header: Collection[str]) -> bool:
    return "yyyymmdd" in folded_header and any(name.endswith("source") for name in folded_header)


def is_power(lines: Sequence[str]) -> bool:
    return any("beginheader" in fold(line) for line in lines)


def describe_silo(grid: Grid) -> list[Problem]:
    """Take the site from the last column, drop the dateless rows that only carry it, and pair values with codes."""
    for place, heading in enumerate(grid.header):
        grid.units[place] = next((u for name, u in _SILO_UNITS.items() if re.fullmatch(name, heading.lower())), "")
    metadata = []
    coded = {fold(heading) + "source": place for place, heading in enumerate(grid.header)}
    for place in list(grid.others):
        heading = fold(grid.header[place])
        if heading == "metadata":
            metadata = [row.cells[place] for row in grid.rows if row.cells[place]]
            grid.others.remove(place)
        elif heading in coded:
            grid.codes[coded[heading]] = place, slice(None)
            grid.others.remove(place)
    grid.rows = [row for row in grid.rows if grid.cell(row, "date") or any(row.cells[place] for place in grid.codes)]
    text = "\n".join(metadata)
    names = re.findall(r"^name=(.*)", text, re.MULTILINE)
    stations = {parse_label(grid.cell(row, "station")) for row in grid.rows} - {""}
    grid.site = Site(
        station=min(stations, default=""),
        station_name=names[0].strip() if names else "",
        latitude=number_after("latitude=", text),
        longitude=number_after("longitude=", text),
        elevation=number_after("elevation=", text),
    )
    grid.origin, grid.extracted_on = silo_origin(grid.site), extraction_date(text)
    return (
        [Problem(f"the file mixes the stations {some(sorted(stations))}; load a file for each")]
        if len(stations) > 1
        else []
    )


def describe_power(grid: Grid, above: Sequence[str]) -> None:
    """Take the place, the clock and the units from the header block. Units differ between POWER's communities."""
    lines = [tidy(line).strip('",;| ') for line in above]
    text = "\n".join(lines)
    units = {fold(line.split()[0]): bracketed(line) for line in lines if line}
    grid.units = [units.get(fold(heading), "") for heading in grid.header]
    grid.site = Site(
        latitude=number_after("latitude", text),
        longitude=number_after("longitude", text),
        elevation=number_after("elevation.*=", text),
    )
    clock = re.search(r"\bin (UTC|LST)\b", text)
    grid.origin = f"NASA POWER ({clock[1]})" if clock else "NASA POWER"
    if missing := re.search(r"missing.*: *(-[0-9.]+)", text):
        grid.missing.add(missing[1])
