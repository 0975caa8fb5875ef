"""Knowing whether a service is alive, without trusting a process id.

A service inherits a locked file descriptor, and the kernel drops the lock when the last process holding it ends.
Unlike a pid file, that stays true after a crash, after a reboot, and in a copy of the folder.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from winnow.services.home import Home

POLL_SECONDS = 0.02


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


@contextmanager
def claim(home: Home, service: str) -> Iterator[int | None]:
    """The descriptor for the service to inherit, or None if the service is already alive."""
    descriptor = os.open(_path(home, service), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        # Another command's `is_alive` holds the lock for an instant.
        yield descriptor if wait_until(lambda: _try_lock(descriptor, fcntl.LOCK_EX), 0.3) else None
    finally:
        os.close(descriptor)


def is_alive(home: Home, service: str) -> bool:
    if not home.path.exists() or not _path(home, service).exists():
        return False
    with _path(home, service).open() as file:
        return not _try_lock(file.fileno(), fcntl.LOCK_SH)


def _path(home: Home, service: str) -> Path:
    return home.folder("locks") / f"{service}.alive"


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
