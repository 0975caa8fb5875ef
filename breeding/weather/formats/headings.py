"""The roles of a weather table's columns."""

from collections.abc import Collection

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


def roles(folded_header: Collection[str], chosen: Collection[str]) -> Roles:
    """Beside a date, a year is not read: it may be the year of sowing."""
    dated = "date" in chosen or (set(DATE) & set(folded_header) and not DATE_PARTS.keys() & chosen)
    parts = {role: () if dated else usual for role, usual in DATE_PARTS.items()}
    # Some services head their one column of dates "time" or "day".
    spare = () if dated or set(DATE_PARTS["year"]) & set(folded_header) or "year" in chosen else ("day", "time")
    return {"date": (*DATE, *spare) if dated or spare else (), **parts, **_OTHERS}
