import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from winnow.services import Home, ServiceError, postgres, postgres_programs, presence

ENSURE_RUNNING = "import sys; from winnow.services import Home, postgres; postgres.ensure_running(Home(sys.argv[1]))"


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    """A home at an awkward path, whose first set-up was interrupted, started by three commands at once."""
    home = Home(tmp_path_factory.mktemp("postgres") / ("a long, 'odd' $name " * 6))
    (home.folder("postgres.new") / "PG_VERSION").write_text("15\n")
    commands = [subprocess.Popen([sys.executable, "-c", ENSURE_RUNNING, home.path]) for _ in range(3)]
    try:
        assert [command.wait() for command in commands] == [0, 0, 0]
        query(home, "CREATE TABLE kept AS SELECT 'lentil' AS crop")
        yield home
    finally:
        postgres.stop(home)
        Path(postgres.database_settings(home)["HOST"]).unlink()


@pytest.fixture
def running(shared_home):
    postgres.ensure_running(shared_home)
    return shared_home


def query(home, sql):
    settings = postgres.database_settings(home)
    with psycopg.connect(
        host=settings["HOST"], port=settings["PORT"], user=settings["USER"], dbname=settings["NAME"]
    ) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def server_pid(home):
    return int((home.path / "postgres/postmaster.pid").read_text().split()[0])


def test_settings_and_stop_create_nothing(home):
    postgres.database_settings(home)
    assert postgres.stop(home) is False
    assert not home.path.exists()


def test_the_database_has_unicode_and_trigrams(running):
    query(running, "CREATE EXTENSION pg_trgm")
    assert query(running, "SELECT upper('é')") == "É"


def test_the_server_is_private_and_detached(running):
    status = (running.path / "postgres").stat()
    assert query(running, "SHOW listen_addresses") == ""
    assert status.st_uid != 0
    assert stat.S_IMODE(status.st_mode) == stat.S_IMODE(running.path.stat().st_mode) == 0o700
    assert os.getsid(server_pid(running)) != os.getsid(0)


def test_a_stale_pid_file_harms_nobody(running):
    pid_file = running.path / "postgres/postmaster.pid"
    stale = pid_file.read_text().replace(str(server_pid(running)), str(os.getpid()), 1)
    assert postgres.stop(running) is True
    pid_file.write_text(stale)
    assert postgres.stop(running) is False
    postgres.ensure_running(running)
    assert query(running, "SELECT crop FROM kept") == "lentil"


def test_data_survive_a_crash(running):
    os.kill(server_pid(running), signal.SIGKILL)
    postgres.ensure_running(running)
    assert query(running, "SELECT crop FROM kept") == "lentil"


def test_a_lost_socket_link_is_made_again(running):
    pid = server_pid(running)
    Path(postgres.database_settings(running)["HOST"]).unlink()
    postgres.ensure_running(running)
    assert server_pid(running) == pid


def test_a_copy_of_the_home_is_a_separate_database(running, home):
    postgres.stop(running)
    shutil.copytree(running.path, home.path)
    postgres.ensure_running(running)
    try:
        postgres.ensure_running(home)
        query(home, "UPDATE kept SET crop = 'pea'")
        assert query(running, "SELECT crop FROM kept") == "lentil"
    finally:
        postgres.stop(home)


def test_a_cluster_is_opened_only_by_its_own_version(home, monkeypatch):
    def unavailable(package, version):
        raise ServiceError(f"no {package} {version}")

    monkeypatch.setattr(postgres_programs, "conda_programs", unavailable)
    (home.folder("postgres") / "PG_VERSION").write_text("99\n")
    with pytest.raises(ServiceError, match="no postgresql 99"):
        postgres.ensure_running(home)


def test_a_folder_that_is_no_cluster_is_left_alone(home):
    notes = home.folder("postgres") / "notes.txt"
    notes.touch()
    with pytest.raises(ServiceError, match="not a readable PostgreSQL cluster"):
        postgres.ensure_running(home)
    assert notes.exists()


def test_a_failed_start_shows_the_log(running, home):
    shutil.copy(running.path / "postgres/PG_VERSION", home.folder("postgres"))
    with pytest.raises(ServiceError, match=r"(?s)did not start.*postgresql\.conf"):
        postgres.ensure_running(home)
    assert not presence.is_alive(home, postgres.SERVICE)
