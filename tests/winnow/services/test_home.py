import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from winnow.services import Home, ServiceError, sockets


def test_the_environment_chooses_the_home(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WINNOW_HOME", "relative")
    assert Home.from_environment().path == tmp_path / "relative"
    monkeypatch.delenv("WINNOW_HOME")
    assert Home.from_environment().path.name == "winnow"


def test_racing_commands_get_one_private_secret_key(home):
    with ThreadPoolExecutor(4) as pool:
        (key,) = set(pool.map(lambda _: home.secret_key(), range(8)))
    assert len(key) >= 50
    assert stat.S_IMODE((home.path / "secret_key").stat().st_mode) == 0o600


def test_an_unusable_home_is_explained(home):
    home.path.touch()
    with pytest.raises(ServiceError, match="WINNOW_HOME"):
        home.secret_key()


def test_socket_links_are_never_put_in_a_shared_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(sockets, "LINKS_PARENT", tmp_path)
    deep = tmp_path / ("deep" * 30)
    link = sockets.socket_folder(deep)
    assert link.readlink() == deep
    link.parent.chmod(0o777)
    with pytest.raises(ServiceError, match="not a private folder"):
        sockets.socket_folder(deep)
