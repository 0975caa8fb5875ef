"""Stops process groups. Run as a script, it does so for a supervisor that was killed before it could.

The supervisor writes a line with its children's ids to our standard input whenever they change. That input ends when
the supervisor does, however it does. PR_SET_PDEATHSIG would reach only the children, and not their own workers.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial


def stop_group(leader: int, has_ended: Callable[[], bool], grace_seconds: float) -> None:
    """Ask the leader to stop, then kill whatever is left of its group.

    Only the leader gets SIGTERM: Dramatiq passes it on, and its workers take a second one as an order to abort.
    """
    if not has_ended():
        with suppress(ProcessLookupError):
            os.kill(leader, signal.SIGTERM)
    deadline = time.monotonic() + grace_seconds
    while not has_ended() and time.monotonic() < deadline:
        time.sleep(0.02)
    with suppress(ProcessLookupError, PermissionError):  # macOS denies signals to a group of zombies
        os.killpg(leader, signal.SIGKILL)


def _is_gone(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def main(grace_seconds: float) -> None:
    leaders: list[int] = []
    for line in sys.stdin:
        leaders = [int(word) for word in line.split()]
    for leader in reversed(leaders):
        stop_group(leader, partial(_is_gone, leader), grace_seconds)


if __name__ == "__main__":
    main(float(sys.argv[1]))
