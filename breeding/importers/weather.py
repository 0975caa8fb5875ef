from collections import defaultdict
from dataclasses import dataclass

from breeding.weather.formats import reader
from breeding.weather.formats.records import Choices, Day
from breeding.weather.formats.series import EXTRA
from breeding.weather.formats.variables import VARIABLES, variable_called
from breeding.weather.places import Destination, Places
from breeding.weather.storing import NOUN, LocationDays, Policy
from core.errors import Refusal
from core.importing import Load, NumberOptions, importer
from core.options import option, split_choice
from core.tables.body import Body
from core.tables.columns import MappedTable, Roles
from core.text import fold, tidy

_ALL_TEMPERATURES = "temperature"


@dataclass(frozen=True)
class WeatherOptions(NumberOptions):
    location: str | None = option(None, "The location whose weather this is.", metavar="NAME")
    trial: str | None = option(None, "A trial at the location whose weather this is.", metavar="NAME")
    share: tuple[str, ...] = option(
        (), "Give the weather of a place in the file to a location. One place may serve several.",
        metavar="PLACE=LOCATION",
    )  # fmt: skip
    unit: tuple[str, ...] = option(
        (), "The unit of a variable, such as rain=inches or temperature=F.", metavar="VARIABLE=UNIT", remembered=True
    )
    measurement: tuple[str, ...] = option(
        (), f'In a table with a row for each value: read a measurement as a variable, as "{EXTRA}", or as nothing.',
        metavar="NAME=VARIABLE", remembered=True,
    )  # fmt: skip
    fallback_logger: tuple[str, ...] = option(
        (), "Use this logger only on days when no other has readings.", metavar="NAME", remembered=True
    )
    fill_gaps: bool = option(False, "Keep stored values that differ from the file's, and take only what is missing.")


@importer("weather", WeatherOptions, recognise=reader.recognise, recorded=(NOUN,))
def load_weather(load: Load, options: WeatherOptions) -> None:
    """Weather, from SILO, APSIM or NASA POWER files, or a table of days or of a logger's readings."""
    if options.overwrite and options.fill_gaps:
        raise Refusal("Give --overwrite or --fill-gaps, not both.")
    policy = Policy(options.overwrite, options.fill_gaps)
    places = Places(load, Destination(options.location, options.trial, options.share))

    def open_table(roles: Roles, key: str) -> tuple[MappedTable, Body]:
        mapped = load.read_mapped(roles, [key], options)
        return mapped, load.read_body(mapped, key, lambda row: reader.holds_data(mapped, row))

    weather = reader.read_weather(load.source, _choices(options), open_table)
    load.problems += weather.problems
    load.notes += weather.notes
    load.warnings += weather.warnings
    load.uses |= weather.uses

    days: dict[str, list[Day]] = defaultdict(list)
    for site, names in places.resolve(weather.days).items():
        for name in names:
            days[name] += weather.days[site]
    batches = [LocationDays(load, name, places.known_id(name), own) for name, own in days.items()]
    for batch in batches:
        batch.check(policy)
    load.settle()
    bad_rows = load.bad_rows
    batches = [batch for batch in batches if batch.drop(bad_rows)]
    ids = places.register({batch.name for batch in batches})
    for batch in batches:
        batch.store(ids[batch.name], policy)


def _choices(options: WeatherOptions) -> Choices:
    return Choices(
        units=_units(options.unit),
        measurements=dict(map(_measurement, options.measurement)),
        fallback_loggers={tidy(name) for name in options.fallback_logger},
        columns=options.column,
        ignored=options.ignore,
        decimal_marks=options.decimal_marks,
        date_order=options.dates,
        missing={tidy(code) for code in options.missing},
    )


def _units(choices: tuple[str, ...]) -> dict[str, str]:
    units: dict[str, str] = {}
    for choice in choices:
        name, unit = split_choice(choice)
        variable = variable_called(name)
        if not (variable and unit):
            raise Refusal(f'--unit takes VARIABLE=UNIT, not "{choice}". The variables are {", ".join(VARIABLES)}.')
        if not variable.find_unit(unit):
            raise Refusal(f'"{unit}" is not one of {", ".join(known.name for known in variable.units)}.')
        if fold(name) in (_ALL_TEMPERATURES, "temp"):
            units = {own: unit for own in VARIABLES if own.startswith(_ALL_TEMPERATURES)} | units
        else:
            units[variable.name] = unit
    return units


def _measurement(choice: str) -> tuple[str, str]:
    name, meaning = split_choice(choice)
    variable = variable_called(meaning)
    if "=" not in choice or not (variable or meaning in ("", EXTRA)):
        raise Refusal(
            f'--measurement takes NAME=VARIABLE, not "{choice}". Choose from {", ".join(VARIABLES)}, {EXTRA}.'
        )
    return fold(name), variable.name if variable else meaning
