import subprocess

import pytest
from dramatiq.brokers.redis import RedisBroker

from winnow.services import Home, ServiceError, broker, presence


@pytest.mark.parametrize("name", ["a b#%20", "long" * 30])
def test_dramatiq_reaches_the_broker(tmp_path, name):
    home = Home(tmp_path / name)
    url = broker.broker_url(home)
    assert not broker.is_running(url)
    with subprocess.Popen(broker.server_command(home)) as server:
        try:
            assert presence.wait_until(lambda: broker.is_running(url), 20)
            with RedisBroker(url=url, middleware=[]).client as client:
                assert client.config_get("port") == {"port": "0"}
        finally:
            server.terminate()
    assert not broker.is_running(url)


def test_an_unknown_source_of_programs_is_refused(home, monkeypatch):
    monkeypatch.setenv("WINNOW_PROGRAMS", "apt")
    with pytest.raises(ServiceError, match="WINNOW_PROGRAMS"):
        broker.server_command(home)
