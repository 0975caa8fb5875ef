"""Which stored locations a file's weather belongs to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from breeding.lines.spelling import near_matches, numbers_in
from breeding.models import Location, Trial
from breeding.names import Registry
from breeding.weather.formats.coordinates import (
    HIGHEST_LAND,
    LOWEST_LAND,
    Placed,
    has_position,
    kilometres,
    position_text,
)
from breeding.weather.formats.records import Day, Site
from core.errors import Refusal
from core.importing import Load, UnknownName
from core.models.fields import NAME_LENGTH
from core.options import split_choice
from core.text import some, tidy

SAME_PLACE_KM = 5
"""SILO moves a request by up to 4 km, to the nearest point of its grid."""
SAME_WEATHER_KM = 50
_SAY_WHICH = "say whose weather it is with --location NAME or --trial NAME"


class TrialNames:
    """The programme's trials, as a file may name them."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self.all = list(Trial.objects.filter(programme=load.programme).select_related("location"))
        self._by_name = {trial.name: trial for trial in self.all}
        self._causes: dict[str, str] = {}

    def find(self, written: str, rows: Sequence[int | None]) -> Trial | None:
        """The trial, or else None, with a problem in these rows."""
        name = self._load.renames.get(written, written)
        if trial := self._by_name.get(name):
            return trial
        if name not in self._causes:
            # Another number is another year's trial, and no slip.
            alike = {known: known for known in self._by_name if numbers_in(known) == numbers_in(name)}
            (near,) = near_matches([name], alike)
            self._load.unknown_names.append(UnknownName("trial", name, near))
            hint = f' (did you mean "{near[0]}"?)' if near else ""
            self._causes[name] = f'unknown trial "{name}"{hint}; load its plots first'
        report(self._load, self._causes[name], rows)
        return None


def report(load: Load, cause: str, rows: Sequence[int | None]) -> None:
    """Every row must be marked when bad rows are to be skipped; otherwise once is easier to read."""
    for row in rows[: None if load.skip_bad_rows else 1]:
        load.problem(cause, row)


@dataclass(frozen=True)
class Destination:
    """What the user says of where a file's weather goes."""

    location: str | None
    trial: str | None
    shares: Sequence[str]


class Places:
    def __init__(self, load: Load, destination: Destination) -> None:
        if destination.location and destination.trial:
            raise Refusal("Give --location or --trial, not both.")
        self._load, self._destination = load, destination
        self._registry, self._trials = Registry(load, Location), TrialNames(load)
        self._stored = {location.name: location for location in Location.objects.filter(programme=load.programme)}
        self._new: dict[str, Site] = {}
        self._shares = defaultdict(list)
        for choice in destination.shares:
            place, location = split_choice(choice)
            if not (place and location):
                raise Refusal(f'--share takes PLACE=LOCATION, not "{choice}".')
            self._shares[place].append(location)

    def resolve(self, days: Mapping[Site, Sequence[Day]]) -> dict[Site, list[str]]:
        """The names of the locations that each site serves. A site with none has been reported."""
        if self._destination.location or self._destination.trial:
            labels = {site.location or site.trial or site.station or position_text(site) for site in days}
            if len(labels) > 1:
                cause = f"the file is for several places ({some(sorted(labels))}), but --location and --trial name one"
                raise self._load.source.refuse(f"{cause}; use --rename or --share")
        if unused := self._shares.keys() - {_label(site) for site in days}:
            self._load.warnings.append(f"--share names places that the file does not: {some(sorted(unused))}.")
        mentions: dict[str, list[tuple[int, None]]] = defaultdict(list)
        found = {}
        for site, own in days.items():
            rows = sorted(day.row for day in own)
            found[site] = [name for name, trial in self._names(site, rows) if self._lies_near(site, name, trial, rows)]
            for name in found[site]:
                mentions[name] += [(row, None) for row in rows]
                if name not in self._stored:
                    self._new.setdefault(name, site)
        self._registry.check(mentions, self._load.options.create_missing)
        return found

    def known_id(self, name: str) -> int | None:
        return self._registry.ids.get(name)

    def register(self, names: set[str]) -> dict[str, int]:
        """A new location takes the file's coordinates. A stored one does not: a station is not the field."""
        self._registry.register(names)
        for name, site in self._new.items():
            if name in names and (has_position(site) or site.station):
                on_land = site.elevation is not None and LOWEST_LAND <= site.elevation <= HIGHEST_LAND
                Location.objects.filter(pk=self._registry.ids[name]).update(
                    station=site.station[:NAME_LENGTH],
                    elevation=site.elevation if on_land else None,
                    **({"latitude": site.latitude, "longitude": site.longitude} if has_position(site) else {}),
                )
        return self._registry.ids

    def _names(self, site: Site, rows: list[int]) -> list[tuple[str, Trial | None]]:
        location, trial_name = tidy(self._destination.location or ""), tidy(self._destination.trial or "")
        if not (location or trial_name):
            if shared := self._shares.get(_label(site)):
                return [(self._registry.canonical(name), None) for name in shared]
            location, trial_name = site.location, site.trial
        if location:
            return [(self._registry.canonical(location), None)]
        if not trial_name:
            return [(name, None)] if (name := self._own_location(site, rows)) else []
        trial = self._trials.find(trial_name, [None] if self._destination.trial else rows)
        if trial and not trial.location:
            report(self._load, f"weather is kept by location, and the trial {trial} has none; give it one", rows)
        return [(trial.location.name, trial)] if trial and trial.location else []

    def _own_location(self, site: Site, rows: list[int]) -> str:
        """By the file's station, its name or its coordinates, in that order."""
        stored, label = self._stored.values(), _label(site)
        matches = [place for place in stored if site.station and place.station.lstrip("0") == site.station.lstrip("0")]
        if not matches and label and (label in self._load.renames or self._registry.knows(label)):
            return self._registry.canonical(label)
        if not matches and has_position(site):
            matches = [place for place in stored if has_position(place) and kilometres(site, place) <= SAME_PLACE_KM]
        if len(matches) == 1:
            self._load.notes.append(f"{label} is the location {matches[0]}.")
            return matches[0].name
        if matches:
            report(self._load, f"{label} could be {some(matches)}; {_SAY_WHICH}", rows)
        elif not label:
            report(self._load, f"no place is given; {_SAY_WHICH}", rows)
        else:
            if not self._load.options.create_missing:
                report(
                    self._load,
                    f"no location has this station or lies within {SAME_PLACE_KM} km; {_SAY_WHICH}",
                    rows[:1],
                )
            return self._registry.canonical(label)
        return ""

    def _lies_near(self, site: Site, name: str, trial: Trial | None, rows: list[int]) -> bool:
        if site.latitude is None:
            return True
        anchors: list[Placed] = [trial] if trial and has_position(trial) else []
        if not anchors:
            fields = [other for other in self._trials.all if other.location and other.location.name == name]
            candidates = (self._stored.get(name) or self._new.get(name), *fields)
            anchors = [place for place in candidates if place and has_position(place)]
        distance = min((kilometres(site, anchor) for anchor in anchors), default=0)
        if distance > SAME_WEATHER_KM:
            cause = f"this weather is from {position_text(site)}, {distance:,.0f} km from {trial or name}"
            report(self._load, f"{cause}; is it the wrong file, or are the stored coordinates wrong?", rows)
        return distance <= SAME_WEATHER_KM


def _label(site: Site) -> str:
    """What a file calls a place, and so what it would be registered as."""
    station = f"Station {site.station}" if site.station.isdigit() else site.station
    position = position_text(site) if has_position(site) else ""
    return site.location or site.trial or site.station_name or station or position
