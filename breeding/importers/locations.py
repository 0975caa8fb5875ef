from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from breeding.models import Location, Trial
from breeding.names import Registry
from breeding.weather.formats.coordinates import has_position, kilometres, position_text
from breeding.weather.formats.records import Site
from breeding.weather.formats.sites import EXPORT_HEADER, ROLES, read_sites, recognise
from breeding.weather.places import SAME_WEATHER_KM, TrialNames
from core.importing import Load, NumberOptions, importer
from core.models.fields import NAME_LENGTH
from core.text import some

_ONE_PLACE_KM = 25
"""Trials within this distance of the most central one share a location's coordinates."""


@dataclass(frozen=True)
class _Entry:
    row: int
    name: str
    trial: Trial | None
    details: dict[str, Any]


@importer("locations", NumberOptions, recognise=recognise)
def load_locations(load: Load, options: NumberOptions) -> None:
    """Locations, from a table with a location or trial column and latitude, longitude, elevation or station."""
    mapped = load.read_mapped(ROLES, (), options)
    if not {"location", "trial"} & mapped.places.keys():
        cause = f"no column for location among {some(mapped.table.header, 12)}; name it with --column location=HEADER"
        raise load.source.refuse(cause, mapped.table.header_row)
    load.notes.append(f"Read {mapped.describe()}.")
    if unread := mapped.other_headings():
        load.warnings.append(f"Not read: {some(unread)}.")
    key = "trial" if "trial" in mapped.places else "location"
    # In an export or a bare list, a long name alone in its row is no footnote.
    only_data = mapped.table.header == EXPORT_HEADER or len(mapped.table.header) == 1
    body = load.read_body(mapped, key, lambda row: only_data)
    sites, problems = read_sites(mapped, body, options.decimal_marks, options.missing)
    load.problems += problems

    registry = Registry(load, Location)
    stored = {location.name: location for location in Location.objects.filter(programme=load.programme)}
    entries = _entries(load, sites, registry)
    # Registering locations is what this file is for, so it needs no --create-missing.
    registry.check({entry.name: [(entry.row, None)] for entry in entries if not entry.trial}, create_missing=True)
    for entry in entries if not options.overwrite else ():
        _refuse_changes(load, entry, entry.trial or stored.get(entry.name))
    load.settle()

    bad_rows = load.bad_rows
    entries = [entry for entry in entries if entry.row not in bad_rows]
    registry.register({entry.name for entry in entries if not entry.trial})
    for entry in entries:
        place = entry.trial or stored.get(entry.name)
        changes = {name: value for name, value in entry.details.items() if not place or getattr(place, name) != value}
        if changes:
            type(place or Location()).objects.filter(pk=place.pk if place else registry.ids[entry.name]).update(
                **changes
            )
        if place:
            (load.changed if changes else load.unchanged)["trials" if entry.trial else "locations"] += 1
    _place_by_trials(load, {entry.trial.location_id for entry in entries if entry.trial and entry.details})


def _entries(load: Load, sites: dict[int, Site], registry: Registry) -> list[_Entry]:
    trials = TrialNames(load)
    first: dict[tuple[bool, str], _Entry] = {}
    for row, site in sites.items():
        details = {"latitude": site.latitude, "longitude": site.longitude}
        if site.trial:
            if not (trial := trials.find(site.trial, [row])):
                continue
            name = trial.name
        else:
            trial, name = None, registry.canonical(site.location)
            details |= {"elevation": site.elevation, "station": site.station}  # type: ignore[dict-item]
            if len(site.station) > NAME_LENGTH:
                load.problem(f"a station may have {NAME_LENGTH} characters", row)
        entry = _Entry(row, name, trial, {field: value for field, value in details.items() if value not in (None, "")})
        if (earlier := first.setdefault((bool(trial), name), entry)).details != entry.details:
            load.problem(f"{name} is described differently in row {earlier.row}", row)
            load.problem(f"{name} is described differently in row {row}", earlier.row)
    return list(first.values())


def _refuse_changes(load: Load, entry: _Entry, place: Trial | Location | None) -> None:
    for field, value in entry.details.items():
        if (before := getattr(place, field, None)) not in (None, "", value):
            load.problem(f"the stored {field} of {place} is {before}; --overwrite would replace it", entry.row)


def _place_by_trials(load: Load, location_ids: set[int | None]) -> None:
    """Give a location without coordinates those of its most central trial, unless its name moves between places."""
    fields: dict[Location, list[Trial]] = defaultdict(list)
    for trial in Trial.objects.filter(location__in=location_ids - {None}).select_related("location"):
        if trial.location and has_position(trial):
            fields[trial.location].append(trial)
    for location, trials in fields.items():
        central = min(trials, key=lambda trial: sum(kilometres(trial, other) for other in trials))
        centre, limit = (location, SAME_WEATHER_KM) if has_position(location) else (central, _ONE_PLACE_KM)
        if far := [f"{trial} ({km:,.0f} km)" for trial in trials if (km := kilometres(trial, centre)) > limit]:
            load.warnings.append(
                f"{location} is not one place: {some(far)} against {centre} at {position_text(centre)}. "
                "Weather is fetched for each trial's own coordinates, so correct any that are mistyped."
            )
        elif centre is central:
            Location.objects.filter(pk=location.pk).update(latitude=central.latitude, longitude=central.longitude)
            load.changed["locations"] += 1
