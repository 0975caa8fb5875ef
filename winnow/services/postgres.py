"""The private PostgreSQL server of a home."""

import os
import signal
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from winnow.services import presence
from winnow.services.cluster import PORT, SUPERUSER, Cluster
from winnow.services.home import Home, ServiceError
from winnow.services.sockets import socket_folder

if TYPE_CHECKING:
    from psycopg import Connection

SERVICE = "postgres"
DATABASE = "winnow"
MAINTENANCE_DATABASE = "postgres"
PATIENCE_SECONDS = 120  # enough for crash recovery, or for the checkpoint at shutdown


def database_settings(home: Home) -> dict[str, Any]:
    """Where the server is or will be, in the keys of Django's DATABASES. Starts nothing."""
    return {"NAME": DATABASE, "USER": SUPERUSER, "HOST": str(socket_folder(Cluster(home).folder)), "PORT": PORT}


def ensure_running(home: Home) -> None:
    """Create the cluster, start the server and create the database, each if needed. The server outlives the caller."""
    if _answers(home, DATABASE):
        return
    with home.lock(SERVICE):
        # A server that is alive but silent is starting or stopping: see which.
        if not presence.wait_until(
            lambda: _answers(home, MAINTENANCE_DATABASE) or not presence.is_alive(home, SERVICE), PATIENCE_SECONDS
        ):
            raise Cluster(home).failure("PostgreSQL is running but accepts no connections")
        if not _answers(home, MAINTENANCE_DATABASE):
            _start(home)
        with _connect(home, MAINTENANCE_DATABASE) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [DATABASE]).fetchone():
                connection.execute(f"CREATE DATABASE {DATABASE}")


def stop(home: Home) -> bool:
    """Shut the server down and wait until it has gone. False if it was not running."""
    if not presence.is_alive(home, SERVICE):
        return False
    cluster = Cluster(home)
    with home.lock(SERVICE):
        if presence.is_alive(home, SERVICE):
            with suppress(FileNotFoundError, ProcessLookupError):  # already on its way out
                os.kill(int(cluster.pid_file.read_text().split()[0]), signal.SIGINT)  # "fast" shutdown
        if not presence.wait_until(lambda: not presence.is_alive(home, SERVICE), PATIENCE_SECONDS):
            raise cluster.failure("PostgreSQL did not stop")
    return True


def _start(home: Home) -> None:
    cluster = Cluster(home)
    with presence.claim(home, SERVICE) as alive_descriptor:
        if alive_descriptor is None:
            raise cluster.failure("Another PostgreSQL server is using this home")
        try:
            if not cluster.folder.exists():
                cluster.create(alive_descriptor)
            server = cluster.launch(alive_descriptor)
        except OSError as error:
            raise ServiceError(f"PostgreSQL could not be set up in {cluster.folder}: {error}") from error
    # Collects the server's exit status, should it stop before we do.
    reaper = threading.Thread(target=server.wait, daemon=True)
    reaper.start()
    presence.wait_until(lambda: not reaper.is_alive() or _answers(home, MAINTENANCE_DATABASE), PATIENCE_SECONDS)
    if not _answers(home, MAINTENANCE_DATABASE):
        raise cluster.failure("PostgreSQL did not start")


def _answers(home: Home, database: str) -> bool:
    import psycopg

    try:
        _connect(home, database).close()
    except psycopg.OperationalError:
        return False
    return True


def _connect(home: Home, database: str) -> "Connection":
    import psycopg

    host = database_settings(home)["HOST"]
    return psycopg.connect(host=host, port=PORT, user=SUPERUSER, dbname=database, autocommit=True, connect_timeout=10)
