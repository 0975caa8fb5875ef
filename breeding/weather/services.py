"""Asking SILO or NASA POWER for a place's weather, and making sure that the reply is what was asked for."""

import html
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote

import httpx

from breeding.weather.coverage import Span, describe_gaps
from breeding.weather.formats.coordinates import Placed, has_position, kilometres, position_text
from breeding.weather.formats.reader import read_weather
from breeding.weather.formats.variables import ESSENTIAL
from core.errors import BadFile, Refusal
from core.tables.source import Source
from core.text import counted, tidy

_POWER_VARIABLES = "T2M_MAX,T2M_MIN,T2M,PRECTOTCORR,ALLSKY_SFC_SW_DWN,RH2M,WS2M"
_SILO_VARIABLES = "RXNJVE"
_ERROR_PAGE = re.compile(r"\A\s*[<{]|sorry|request rejected", re.IGNORECASE)
_PASSING = {401, 408, 429}
"""SILO is known to answer 401 for a moment."""
_HIDDEN = "(e-mail)"


class ServiceFailure(Refusal):
    """A service gave no usable reply. The message never holds the user's address."""


class Unreachable(ServiceFailure):
    """The trouble lies with the service or the network, and not with the request."""


@dataclass(frozen=True)
class Patience:
    attempts: int = 4
    timeout: float = 60
    first_pause: float = 2
    """Doubled after each attempt."""
    longest_pause: float = 120


@dataclass(frozen=True)
class Service:
    name: str
    title: str
    default_url: str
    first_day: date
    tolerance_km: float
    """How far its grid may move a request."""

    @property
    def variable(self) -> str:
        return f"WINNOW_{self.name.upper()}_URL"

    @property
    def url(self) -> str:
        """Empty where the service is switched off."""
        return os.environ.get(self.variable, self.default_url)


SILO = Service("silo", "SILO", "https://www.longpaddock.qld.gov.au/cgi-bin/silo", date(1889, 1, 1), 5)
POWER = Service("power", "NASA POWER", "https://power.larc.nasa.gov/api", date(1981, 1, 1), 50)


def in_australia(place: Placed) -> bool:
    return -44 <= (place.latitude or 0) <= -10 and 112 <= (place.longitude or 0) <= 154


@dataclass(frozen=True)
class Request:
    service: Service
    latitude: float | None
    longitude: float | None
    span: Span
    email: str = field(default="", repr=False)

    def address(self) -> tuple[str, dict[str, str]]:
        first, last, base = f"{self.span.first:%Y%m%d}", f"{self.span.last:%Y%m%d}", self.service.url.rstrip("/")
        latitude, longitude = f"{self.latitude:.4f}", f"{self.longitude:.4f}"
        if self.service is SILO:
            query = {"lat": latitude, "lon": longitude, "start": first, "finish": last, "comment": _SILO_VARIABLES}
            login = {"username": self.email, "password": "apirequest"}
            return f"{base}/DataDrillDataset.php", query | login | {"format": "csv"}
        query = {"latitude": latitude, "longitude": longitude, "start": first, "end": last, "format": "csv"}
        what = {"parameters": _POWER_VARIABLES, "community": "ag", "time-standard": "LST"}
        return f"{base}/temporal/daily/point", query | what

    def hide(self, text: str) -> str:
        """A service may repeat the address, in any of the ways that a URL or a page would spell it."""
        if not self.email:
            return text
        parts = (f"(?:{re.escape(c)}|%(?:25)?{ord(c):02x}|&#0*{ord(c)};|{re.escape(quote(c))})" for c in self.email)
        return re.sub("".join(parts), _HIDDEN, text, flags=re.IGNORECASE)

    def failure(self, cause: str, kind: type[ServiceFailure] = ServiceFailure) -> ServiceFailure:
        return kind(self.hide(f"{self.service.title} {cause}"))


def download(request: Request, patience: Patience) -> str:
    """The reply's text. Trouble that may pass is tried again, a bounded number of times."""
    url, query = request.address()
    with _unlogged(request), httpx.Client(timeout=patience.timeout, headers={"User-Agent": "Winnow"}) as client:
        for attempt in range(1, patience.attempts + 1):
            pause = patience.first_pause * 2 ** (attempt - 1)
            try:
                reply = client.get(url, params=query)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol):
                raise request.failure(f"cannot be asked: {request.service.variable} is not a web address") from None
            except httpx.TimeoutException:
                trouble = f"did not answer within {patience.timeout:g} s"
            except httpx.RequestError as error:
                trouble = f"could not be reached, or broke off ({error})"
            else:
                if reply.status_code not in _PASSING and reply.status_code < 500:
                    return _accept(request, reply)
                trouble = f"answered {reply.status_code} {reply.reason_phrase}"
                pause = max(pause, _retry_after(reply))
            if pause > patience.longest_pause:
                raise request.failure(
                    f"{trouble}, and asks for a pause of {pause:,.0f} s. Try again later.", Unreachable
                )
            if attempt < patience.attempts:
                time.sleep(pause)
    raise request.failure(f"{trouble}, in {counted(patience.attempts, 'attempt')}.", Unreachable)


def check_reply(request: Request, source: Source) -> None:
    """Refuse a reply that is cut short, or is for another place or time."""
    try:
        weather = read_weather(source)
        problems = weather.problems
    except BadFile as refusal:
        problems = refusal.problems
    if problems:
        raise request.failure(f"sent a reply that cannot be read: {problems[0].describe('the reply')}")
    for site in weather.days:
        if not has_position(site):
            raise request.failure("sent a reply that does not say where it is for.")
        if kilometres(site, request) > request.service.tolerance_km:
            raise request.failure(f"answered for {position_text(site)}, not for {position_text(request)}.")
    if not any(day.values.keys() & ESSENTIAL for days in weather.days.values() for day in days):
        raise request.failure(f"has no temperature or rain for {request.span}.")
    asked = set(request.span.days())
    if other := weather.dates - asked:
        raise request.failure(f"answered for {describe_gaps(other)}, not for {request.span}.")
    if lacking := asked - weather.dates:
        raise request.failure(f"sent a short reply, which lacks {describe_gaps(lacking)}.")


def _accept(request: Request, reply: httpx.Response) -> str:
    text = request.hide(reply.text)
    if reply.status_code != 200:
        raise request.failure(f"answered {reply.status_code} {reply.reason_phrase}: {_gist(request, reply)}")
    if not text.strip():
        raise request.failure("sent an empty reply.")
    if _ERROR_PAGE.search(text):
        raise request.failure(f"refused the request: {_gist(request, reply)}")
    return text


def _gist(request: Request, reply: httpx.Response) -> str:
    """POWER's list of messages, or else the start of the page's text."""
    text = re.sub(r"<[^<>@]*>", " ", reply.text[:20_000])
    with suppress(ValueError, LookupError, TypeError):
        text = " ".join(reply.json()["messages"]) or text
    return tidy(request.hide(html.unescape(text)))[:300] or "no reason was given."


def _retry_after(reply: httpx.Response) -> float:
    asked = reply.headers.get("Retry-After", "")
    with suppress(ValueError, TypeError):
        return int(asked) if asked.isdigit() else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    return 0


@contextmanager
def _unlogged(request: Request) -> Iterator[None]:
    """httpx logs each URL and httpcore each reply's headers, and SILO takes the user's address in the URL."""

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = request.hide(record.getMessage()), ()
        return True

    loggers = [logging.getLogger(name) for name in ("httpx", "httpcore.http11")]
    for logger in loggers:
        logger.addFilter(hide)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(hide)
