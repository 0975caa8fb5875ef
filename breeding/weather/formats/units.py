"""Settling a column's unit: as the user says, as the file says, or assumed where nothing speaks against it."""

from collections.abc import Sequence
from statistics import median

from breeding.weather.formats.variables import IRRADIANCE, TEMPERATURE, Unit, Variable
from core.text import fold

_POWER_NAMES = {"t2m", "t2mmin", "t2mmax", "prectotcorr", "prectot", "rh2m", "ws2m"}
"""POWER gives these in Winnow's units unless its header says otherwise. Its radiation comes in either of two."""
_NEVER_ASSUMED = {"wind_speed", "vapour_pressure"}
_WET_DAYS_TO_JUDGE = 8


class UnclearUnit(Exception):
    """The message is the cause."""


def stated_unit(variable: Variable, written: str) -> Unit:
    if unit := variable.find_unit(written):
        return unit
    raise _ask(variable, f'"{written}" is not a known unit of {variable.label}')


def assumed_unit(variable: Variable, heading: str, values: Sequence[float], imperial_file: bool) -> Unit:
    """Winnow's own unit, unless the values or the other columns give reason to doubt it."""
    doubt = ""
    if imperial_file and any(unit.imperial for unit in variable.units):
        doubt = "other columns are not metric"
    elif fold(heading) in _POWER_NAMES:
        pass
    elif variable.name in _NEVER_ASSUMED:
        doubt = "several are usual"
    elif variable.units is TEMPERATURE and median(values) > (45 if variable.name == "temperature_max" else 36):
        doubt = f"values around {median(values):g} are implausible in °C"
    elif variable.unit == "mm" and _could_be_inches(values):
        doubt = f"hundredths that never pass {max(values):g} look like inches"
    elif variable.name == "radiation" and max(values) <= 10:
        doubt = f"values up to {max(values):g} could be in MJ/m2 or kWh/m2"
    elif variable.name == "humidity" and max(values) <= 1:
        doubt = "values up to 1 are implausible in %"
    if doubt:
        raise _ask(variable, f"no unit is given, and {doubt}")
    return variable.units[0]


def check_plausible(variable: Variable, unit: Unit, converted: Sequence[float], assumed: bool) -> None:
    """A few impossible values are faults of an instrument, but many mean that the rest are wrong too."""
    if unit is IRRADIANCE:  # at noon it is several times a day's greatest mean, and just below zero at night
        return
    impossible = [value for value in converted if variable.fault(value)]
    too_high = sum(value > variable.high for value in impossible)
    if len(impossible) >= max(3, len(converted) / 2) or (assumed and too_high >= max(2, len(converted) / 10)):
        how = f"no unit is given, and in {unit.name}" if assumed else f"in {unit.name},"
        cause = f"{how} {len(impossible):,} of {len(converted):,} values are implausible"
        raise _ask(variable, f"{cause} ({variable.fault(impossible[0])})")


def _could_be_inches(values: Sequence[float]) -> bool:
    wet = [value for value in values if value > 0]
    hundredths = any(round(value, 1) != value for value in wet)
    return hundredths and max(wet) < (5 if len(wet) >= _WET_DAYS_TO_JUDGE else 1)


def _ask(variable: Variable, cause: str) -> UnclearUnit:
    names = ", ".join(unit.name for unit in variable.units)
    return UnclearUnit(f"{cause}; say which it is with --unit {variable.name}=UNIT ({names})")
