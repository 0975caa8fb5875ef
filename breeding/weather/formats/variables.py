"""The variables that Winnow knows: their units, the values that can occur on Earth, and their usual headings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from core.text import fold

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")
_PER_DAY = ("", "day", "d", "d1", "day1", "perday")


@dataclass(frozen=True)
class Unit:
    name: str
    spellings: Sequence[str]
    """Folded to letters and digits."""
    convert: Callable[[float], float] | None = None
    """To the unit that is stored."""
    imperial: bool = False


def _times(factor: float) -> Callable[[float], float]:
    return lambda value: value * factor


def _daily(*spellings: str) -> list[str]:
    return [spelling + period for spelling in spellings for period in _PER_DAY]


TEMPERATURE = (
    Unit("°C", ("c", "oc", "degc", "degreesc", "celsius", "degreescelsius", "degreec")),
    Unit("°F", ("f", "of", "degf", "degreesf", "fahrenheit", "degreef"), lambda value: (value - 32) / 1.8, True),
    Unit("K", ("k", "kelvin", "degk"), lambda value: value - 273.15),
)
_DEPTH = (
    Unit("mm", _daily("mm", "millimetres", "millimeters", "lm2", "kgm2")),
    Unit("cm", _daily("cm"), _times(10)),
    Unit("inches", _daily("in", "inch", "inches"), _times(25.4), True),
)
IRRADIANCE = Unit("W/m2", ("wm2", "wmq", "wattsm2"), _times(0.0864))
_ENERGY = (
    Unit("MJ/m2", _daily("mjm2", "mj")),
    Unit("kWh/m2", _daily("kwhm2", "kwhrm2", "kwh"), _times(3.6)),
    IRRADIANCE,
    Unit("Wh/m2", _daily("whm2"), _times(0.0036)),
    Unit("kJ/m2", _daily("kjm2"), _times(0.001)),
    Unit("J/cm2", _daily("jcm2"), _times(0.01)),
    Unit("langleys", _daily("ly", "langley", "langleys", "calcm2"), _times(0.04184), True),
)
_PRESSURE = (Unit("hPa", ("hpa", "mb", "mbar")), Unit("kPa", ("kpa",), _times(10)), Unit("Pa", ("pa",), _times(0.01)))
_SHARE = (Unit("%", ("percent", "pct")), Unit("fraction", ("fraction",), _times(100)))
_SPEED = (
    Unit("m/s", ("ms", "ms1", "mps")),
    Unit("km/h", ("kmh", "kmhr", "kph", "kmh1"), _times(1 / 3.6)),
    Unit("mph", ("mph",), _times(0.44704), True),
    Unit("knots", ("knots", "kn", "kt"), _times(1852 / 3600)),
    Unit("km/day", ("kmday", "kmd"), _times(1 / 86.4)),
)
_DURATION = (
    Unit("h", ("h", "hr", "hrs", "hours")),
    Unit("minutes", ("min", "minutes"), _times(1 / 60)),
    Unit("s", ("s", "seconds"), _times(1 / 3600)),
)


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    units: Sequence[Unit]
    """The first is the one stored."""
    low: float
    high: float
    names: Sequence[str]

    @property
    def unit(self) -> str:
        return self.units[0].name

    @cached_property
    def headings(self) -> dict[str, Unit | None]:
        """Each folded heading, the likeliest first, with the unit that it ends in."""
        endings = {"": None} | {spelling: unit for unit in self.units for spelling in unit.spellings}
        return {name + end: unit for name in (fold(self.name), *self.names) for end, unit in endings.items()}

    def find_unit(self, text: str) -> Unit | None:
        return next((unit for unit in self.units if text == unit.name or fold(text) in unit.spellings), None)

    def written_unit(self, heading: str) -> str:
        """The unit that a heading gives, known or not."""
        if unit := self.headings.get(fold(heading)):
            return unit.name
        inside = bracketed(heading)
        return "" if fold(heading) in self.headings and fold(inside) else inside

    def fault(self, value: float) -> str:
        if value < self.low:
            return f"below {self.low:g} {self.unit}"
        return f"above {self.high:g} {self.unit}" if value > self.high else ""


def bracketed(heading: str) -> str:
    return found[1].strip() if (found := _BRACKETS.search(heading)) else ""


_AIR = ("temperature", "temp", "airtemperature", "airtemp", "tair", "airt", "t", "ta")


def _air(*words: str) -> list[str]:
    return [name for word in words for air in _AIR for name in (air + word, word + air)]


_MEAN = (*_air("mean", "avg", "average", "ave"), "t2m", "tas", "temperature2mmean", "temperature2m", *_AIR[:5])
_RAIN = ("rainfall", "dailyrain", "precipitation", "prectotcorr", "prectot", "precip", "prcp", "prec", "ppt")
_MORE_RAIN = ("totalprecip", "totalprecipitation", "totalrain", "precipitationsum", "rainfallamount", "raintotal")
_RADIATION = ("radn", "solarradiation", "dailysolarradiation", "allskysfcswdwn", "srad", "solarrad", "solar", "rad")
_HUMIDITY = ("relativehumidity", "rh2m", "rh", "rhmean", "meanrh", "rhavg", "avgrh", "relhum", "meanhumidity")

# The limits lie just beyond the world records: -89.2 and 56.7 °C, and 1,825 mm of rain in a day.
VARIABLES: Mapping[str, Variable] = {
    variable.name: variable
    for variable in (
        Variable(
            "temperature_min", "minimum temperature", TEMPERATURE, -90, 60,
            (*_air("min", "minimum", "low"), "t2mmin", "tasmin", "temperature2mmin", "tmn", "min", "minimum", "low"),
        ),
        Variable(
            "temperature_max", "maximum temperature", TEMPERATURE, -90, 60,
            (*_air("max", "maximum", "high"), "t2mmax", "tasmax", "temperature2mmax", "tmx", "max", "maximum", "high"),
        ),
        Variable("temperature_mean", "mean temperature", TEMPERATURE, -90, 60, _MEAN),
        Variable("rain", "rain", _DEPTH, 0, 1830, (*_RAIN, *_MORE_RAIN)),
        Variable("radiation", "radiation", _ENERGY, 0, 50, (*_RADIATION, "globalradiation", "shortwaveradiationsum")),
        Variable("evaporation", "pan evaporation", _DEPTH, 0, 60, ("evappan", "panevaporation", "evap", "epan")),
        Variable("vapour_pressure", "vapour pressure", _PRESSURE, 0, 80, ("vaporpressure", "vp")),
        Variable("humidity", "relative humidity", _SHARE, 0, 100, _HUMIDITY),
        Variable("wind_speed", "wind speed", _SPEED, 0, 60, ("ws2m", "wind", "meanwindspeed", "avgwindspeed", "ws")),
        Variable("day_length", "day length", _DURATION, 0, 24, ("photoperiod", "dayl")),
    )
}  # fmt: skip
MINIMUM, MAXIMUM, MEAN = "temperature_min", "temperature_max", "temperature_mean"
ESSENTIAL = (MINIMUM, MAXIMUM, "rain")
"""A day that lacks one of these is a gap."""


def label(name: str) -> str:
    return VARIABLES[name].label if name in VARIABLES else name


def variable_called(text: str) -> Variable | None:
    folded = fold(text)
    return next((variable for variable in VARIABLES.values() if folded in variable.headings), None)
