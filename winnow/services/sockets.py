"""Short names for the folders that hold Unix sockets."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from winnow.services.home import ServiceError

# A socket's whole path may have 103 bytes on macOS and 107 on Linux. This leaves room for its name.
LONGEST_FOLDER_BYTES = 85
# Not TMPDIR, which may itself be long, and differs between a login and cron.
LINKS_PARENT = Path("/tmp")


def socket_folder(folder: Path) -> Path:
    """The folder itself if clients can use its path, or else a short link to it.

    The socket stays in the folder, so a link lost to a reboot or a cleaner is simply made again.
    """
    path = os.fsencode(folder)
    if len(path) <= LONGEST_FOLDER_BYTES and b"," not in path:  # libpq reads a comma as a list of hosts
        return folder
    link = _private_links_folder() / hashlib.sha256(path).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link


def _private_links_folder() -> Path:
    folder = LINKS_PARENT / f"winnow-{os.geteuid()}"
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise ServiceError(f"{folder} is not a private folder of yours. Remove it, or choose a shorter WINNOW_HOME.")
    return folder
