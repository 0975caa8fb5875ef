"""The folder that holds one installation's database, secret key, locks and logs."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock


class ServiceError(Exception):
    """A service cannot be set up, started or stopped. The message is written for the user."""


class Home:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().resolve()

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(os.environ.get("WINNOW_HOME") or platformdirs.user_data_path("winnow"))

    def folder(self, name: str) -> Path:
        """A subfolder that only the owner can enter, made on first use."""
        folder = self.path / name
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            if not os.access(folder, os.W_OK):
                raise ServiceError(f"{folder} is not writable. Set WINNOW_HOME to a folder of your own.")
        except OSError as error:
            raise ServiceError(
                f"Cannot create {folder}: {error.strerror}. Set WINNOW_HOME to a folder you can write to."
            ) from error
        return folder

    def lock(self, name: str) -> BaseFileLock:
        """A context manager that waits until no other process holds the lock of this name."""
        return FileLock(self.folder("locks") / f"{name}.lock")

    def secret_key(self) -> str:
        path = self.path / "secret_key"
        with self.lock("secret-key"):
            if path.exists() and (key := path.read_text().strip()):
                return key
            key = secrets.token_urlsafe(50)
            path.touch(mode=0o600)
            path.write_text(f"{key}\n")
            return key
