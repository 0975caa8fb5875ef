"""Filling the gaps in field trials' weather from a service. Each reply is stored as an ordinary import."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from breeding.importers.weather import WeatherOptions
from breeding.models import Trial
from breeding.weather import services
from breeding.weather.coverage import Coverage, Span, coverage_of, field_trials, position_of
from breeding.weather.formats.coordinates import Placed
from breeding.weather.services import POWER, SILO, Patience, Request, Service
from core.errors import Refusal
from core.loading import load_files
from core.lookup import by_name
from core.models import Programme, User
from core.progress import Reporter
from core.tables.source import Source
from core.text import counted

EMAIL_VARIABLE = "WINNOW_SILO_EMAIL"
_FAILURES_IN_A_ROW = 3
"""After so many, a service is taken to be down, and is not asked for the remaining trials."""


@dataclass(frozen=True)
class Fetched:
    trial: Trial
    message: str
    failed: bool = False

    def __str__(self) -> str:
        return f"{self.trial}: {self.message}"


class _CannotAsk(Refusal):
    """Winnow knows too little of the trial, or no service covers it."""


def trials_to_fetch(programme: Programme, names: Sequence[str]) -> list[Trial]:
    trials = Trial.objects.filter(programme=programme).select_related("location")
    chosen = [by_name(trials, name) for name in names]
    for trial in chosen:
        if trial.kind != Trial.Kind.FIELD:
            raise Refusal(f"{trial} is a {trial.kind} experiment, which has no use for outdoor weather.")
    return chosen or list(field_trials(trials))


@dataclass
class Fetcher:
    programme: Programme
    source: str | None = None
    email: str | None = None
    user: User | None = None
    dry_run: bool = False
    patience: Patience = field(default_factory=Patience)

    def __post_init__(self) -> None:
        self._email = (self.email or os.environ.get(EMAIL_VARIABLE, "")).strip()
        if self._email and not re.fullmatch(r"[^@\s]+@[^@\s]+", self._email):
            raise Refusal(f"--email and {EMAIL_VARIABLE} take an e-mail address.")
        if self.source == SILO.name and not self._email:
            raise Refusal(f"SILO asks for your e-mail address. Give it with --email, or set {EMAIL_VARIABLE}.")
        self._failures = {SILO: 0, POWER: 0}

    def fetch(self, names: Sequence[str], reporter: Reporter) -> Iterator[Fetched]:
        """For the named trials, or else every field trial with gaps. Only a named one fails for want of details."""
        coverages = coverage_of(trials_to_fetch(self.programme, names))
        wanting = [own.trial for own in coverages if names or own.missing or own.season is None]
        with reporter.step("Fetching weather") as advance:
            for done, trial in enumerate(wanting):
                advance(done, len(wanting))
                # An earlier reply for the same location may have filled this trial's gaps.
                (coverage,) = coverage_of([trial])
                try:
                    yield Fetched(trial, self._fill(coverage))
                except _CannotAsk as reason:
                    yield Fetched(trial, f"skipped: {reason}", failed=bool(names))
                except Refusal as failure:
                    yield Fetched(trial, f"failed: {failure}", failed=True)

    def _fill(self, coverage: Coverage) -> str:
        trial = coverage.trial
        if coverage.season is not None and not coverage.missing:
            return f"nothing is missing; its season: {coverage.season_text}."
        request = self._request(coverage)
        service = request.service
        assumed = f" (season {coverage.assumption})" if coverage.assumption else ""
        if self.dry_run:
            return f"would ask {service.title} for {request.span}{assumed}."
        if self._failures[service] >= _FAILURES_IN_A_ROW:
            raise request.failure(
                f"was not asked, as it could not be reached for {_FAILURES_IN_A_ROW} trials in a row."
            )
        try:
            text = services.download(request, self.patience)
        except services.Unreachable:
            self._failures[service] += 1
            raise
        self._failures[service] = 0
        with tempfile.TemporaryDirectory() as folder:
            label = re.sub(r"[^\w-]+", "_", trial.name)[:40]
            path = Path(folder) / f"{service.name}-{label}-{request.span.first}-{request.span.last}.csv"
            path.write_text(text, encoding="utf-8", newline="")
            services.check_reply(request, Source(path))
            options = WeatherOptions(trial=trial.name, fill_gaps=True)
            (load,) = load_files(self.programme, "weather", [path], options, user=self.user)
        left = len(coverage_of([trial])[0].missing)
        stored = f", as import {load.record.pk}" if load.changes_anything else ""
        filled = f"filled {counted(len(coverage.missing) - left, 'day')} of {request.span}{assumed}"
        return f"{filled} from {service.title}{stored}." + (f" Still missing: {counted(left, 'day')}." if left else "")

    def _request(self, coverage: Coverage) -> Request:
        if coverage.season is None:
            raise _CannotAsk(f"its season is unknown ({coverage.assumption}).")
        if not coverage.trial.location:
            raise _CannotAsk("it has no location.")
        if not (place := position_of(coverage.trial)):
            raise _CannotAsk(f"{coverage.trial.location} has no coordinates; `winnow load locations` gives them.")
        service = self._service(place)
        if not (days := [day for day in coverage.missing if day >= service.first_day]):
            raise _CannotAsk(f"{service.title} begins in {service.first_day.year}.")
        email = self._email if service is SILO else ""
        return Request(service, place.latitude, place.longitude, Span(days[0], days[-1]), email)

    def _service(self, place: Placed) -> Service:
        if self.source == SILO.name and not services.in_australia(place):
            raise _CannotAsk("SILO covers only Australia.")
        suits_silo = self.source is None and self._email and SILO.url and services.in_australia(place)
        service = SILO if self.source == SILO.name or suits_silo else POWER
        if not service.url:
            raise Refusal(f"{service.title} is switched off, since {service.variable} is empty.")
        return service
