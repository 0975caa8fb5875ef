"""The roles of a weather table's columns."""

from collections.abc import Collection, Mapping

from breeding.weather.formats.variables import VARIABLES
from core.tables.columns import Roles

DATE = (
    *("date", "yyyymmdd", "dateyyyymmdd", "dateddmmyyyy", "datemmddyyyy", "datetime", "dateandtime", "timestamp"),
    *("observationdate", "obsdate", "localdate", "datelocal", "fecha", "datum"),
)
DATE_PARTS = {
    "year": ("year", "yr", "yyyy"),
    "month": ("month", "mo", "mm", "mon"),
    "day_of_year": ("dayofyear", "doy", "yday", "julianday", "jday"),
    "day": ("day", "dy", "dd", "dayofmonth"),
}
LATITUDE = ("latitude", "lat", "latitudedeg", "latitudedd", "latitudedecimaldegrees", "decimallatitude", "declatitude")
LONGITUDE = (
    *("longitude", "lon", "long", "lng", "longitudedeg", "longitudedd", "longitudedecimaldegrees"),
    *("decimallongitude", "declongitude"),
)
ELEVATION = tuple(
    name + unit
    for name in ("elevation", "altitude", "elev", "alt")
    for unit in ("", "m", "masl", "metres", "meters", "ft", "feet")
)
STATION = ("station", "stationid", "stationnumber", "stationno", "bureauofmeteorologystationnumber")
LOCATION = ("location", "locationname", "fieldlocation", "site", "sitename", "loc", "place")
TRIAL = ("trial", "trialname", "study", "studyname", "experiment", "expt", "env", "environment")

_OTHERS = {
    "time": ("time", "timeofday", "hour", "hr", "localtime"),
    "location": LOCATION,
    "trial": TRIAL,
    "station": (*STATION, "stationname"),
    "latitude": LATITUDE,
    "longitude": LONGITUDE,
    "elevation": ELEVATION[:2],
    "logger": ("logger", "loggerid", "sensor", "sensorid", "device"),
    # These three make a long table, with a row for each value.
    "measurement": ("measurement", "variable", "parameter", "element"),
    "value": ("value", "reading"),
    "unit": ("unit", "units"),
    **{name: tuple(variable.headings) for name, variable in VARIABLES.items()},
}
BOOKKEEPING = {
    *DATE,
    *(name for names in DATE_PARTS.values() for name in names),
    *("date2", "minute", "id", "index", "record", "unnamed0", "daysafterplanting", "dap"),
}
"""Columns that number a row or repeat its date, and so are not kept as extras."""


def roles(folded_header: Collection[str], chosen: Mapping[str, str]) -> Roles:
    """The date comes from one column or from its parts. A year beside a date, often that of sowing, is not read."""
    has_date, has_year = (not set(usual).isdisjoint(folded_header) for usual in (DATE, DATE_PARTS["year"]))
    has_parts = any(map(chosen.get, DATE_PARTS)) or (has_year and not has_date)
    if chosen.get("date") == "" or (has_parts and "date" not in chosen):
        return {"date": (), **DATE_PARTS, **_OTHERS}
    # Some services head their one column of dates "day" or "time".
    return {"date": (*DATE, "day", "time"), **dict.fromkeys(DATE_PARTS, ()), **_OTHERS}


EVERY_ROLE: Roles = {"date": (*DATE, "day", "time"), **DATE_PARTS, **_OTHERS}
