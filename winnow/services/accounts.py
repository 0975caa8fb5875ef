"""Which user PostgreSQL's programs run as, since they refuse to run as root."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from winnow.services.home import ServiceError

# Neither distributions nor systemd hand these out, and they are within the 65,536 ids that a container is given.
UNALLOCATED_IDS = range(65520, 65530)


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @property
    def is_current(self) -> bool:
        return self.uid == os.geteuid()

    @property
    def process_options(self) -> dict[str, Any]:
        """Keyword arguments that make `subprocess` run a program as this account."""
        return {} if self.is_current else {"user": self.uid, "group": self.gid, "extra_groups": []}

    def take_over(self, folder: Path) -> None:
        folder.chmod(0o700)
        if folder.stat().st_uid != self.uid:
            # The folder itself comes last, so that an interrupted change is made again.
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, self.uid, self.gid, follow_symlinks=False)

    @contextmanager
    def reach(self, folder: Path) -> Iterator[tuple[str, list[int]]]:
        """A path by which this account's programs can open the folder, and the descriptors they must inherit for it.

        Root's folders (/root, pytest's) are closed to others, but a path through an open descriptor skips them. That
        grants this one folder and no more. A user namespace or CAP_DAC_READ_SEARCH would expose all of root's files,
        and Docker denies both by default.
        """
        if self.is_current or not Path("/proc/self/fd").is_dir():
            yield str(folder), []
            return
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}", [descriptor]
        finally:
            os.close(descriptor)


def setup_account() -> Account:
    """The account for `initdb`, which insists on one that has a name."""
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid())
    for name in ("postgres", "nobody"):
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            continue
        return Account(entry.pw_uid, entry.pw_gid)
    raise ServiceError("PostgreSQL cannot run as root, and there is no user 'nobody'. Run Winnow as an ordinary user.")


def private_account() -> Account:
    """The account for a new cluster.

    For root this is an id that no user has. Any other service running as `nobody` could enter a server running as
    `nobody` through /proc, whatever the folders' modes and whatever the password.
    """
    if os.geteuid() != 0:
        return setup_account()
    taken = {entry.pw_uid for entry in pwd.getpwall()}
    return next((Account(number, number) for number in UNALLOCATED_IDS if number not in taken), None) or setup_account()


def server_account(cluster: Path) -> Account:
    """The account for an existing cluster: its owner, unless root has come to own it by copying it."""
    status = cluster.stat()
    if os.geteuid() == 0:
        return Account(status.st_uid, status.st_gid) if status.st_uid else private_account()
    if status.st_uid != os.geteuid():
        raise ServiceError(f"The database in {cluster} belongs to another user. Set WINNOW_HOME to your own folder.")
    return Account(status.st_uid, status.st_gid)
