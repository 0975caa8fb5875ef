"""A local stand-in for SILO and NASA POWER. It sends queued replies first, and then simulated weather."""

import threading
from dataclasses import dataclass, field
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    hangs: bool = False


def days(first, last):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    return [first + timedelta(step) for step in range((last - first).days + 1)]


def power(latitude, longitude, start, end, **_):
    return "".join(
        [
            "-BEGIN HEADER-\nSimulated daily data\nDates (month/day/year): as asked in LST\n",
            f"Location: latitude  {latitude}   longitude {longitude}\n",
            "T2M_MAX  Simulated maximum (C)\nT2M_MIN  Simulated minimum (C)\nPRECTOTCORR  Simulated rain (mm/day)\n",
            "-END HEADER-\nYEAR,DOY,T2M_MAX,T2M_MIN,PRECTOTCORR\n",
            *(f"{day.year},{day.timetuple().tm_yday},25.5,10.5,{day.day}.0\n" for day in days(start, end)),
        ]
    )


def silo(lat, lon, start, finish, username, **_):
    names = "daily_rain,daily_rain_source,max_temp,max_temp_source,min_temp,min_temp_source"
    return "".join(
        [
            f"latitude,longitude,YYYY-MM-DD,{names},metadata\n",
            *(f'{lat},{lon},{day},  1.5,25, 20.0,25,  5.0,25,""\n' for day in days(start, finish)),
            f'{lat},{lon},,,,,,,,"reference=simulated for {username}"\n',
        ]
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.requests.append((address.path, query))
        simulate = silo if address.path.startswith("/silo") else power
        reply = self.server.replies.pop(0) if self.server.replies else Reply(simulate(**query))
        if reply.hangs:
            self.server.closing.wait(5)
            return
        body = reply.body.encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """Silent."""


class ReplayServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.closing = [], [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()
