"""Winnow as a user runs it: real processes, in a home of their own."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

from winnow.services.presence import wait_until


class Installation:
    def __init__(self, folder, python=sys.executable, **environment):
        self.folder, self.command = folder, [str(python), "-P", "-m", "winnow"]
        self.environment = os.environ | {"WINNOW_HOME": str(folder / "home")} | environment

    def start(self, *words, **streams):
        streams = streams or {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*self.command, *map(str, words)], env=self.environment, cwd=self.folder, text=True, **streams
        )

    def attempt(self, *words):
        process = self.start(*words)
        out, err = process.communicate(timeout=600)
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def __call__(self, *words):
        finished = self.attempt(*words)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    @contextmanager
    def serving(self, *words, until="serving"):
        """Runs `serve` or `demo` on a free port, and gives its address and what it has printed."""
        log = self.folder / "serve.log"
        with log.open("w") as file, self.start(*words, "--port", 0, stdout=file, stderr=file) as self.server:
            try:
                wait_until(lambda: until in log.read_text() or self.server.poll() is not None, 400)
                assert self.server.poll() is None, log.read_text()
                yield re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0], log.read_text()
            finally:
                self.server.terminate()
        assert "Traceback" not in log.read_text(), log.read_text()


@contextmanager
def installation(folder, **settings):
    winnow = Installation(folder, **settings)
    try:
        yield winnow
    finally:
        winnow("stop")


def get_json(url, token):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return json.load(response)
