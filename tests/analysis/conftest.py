import pytest

from tests.simulated import Loader


@pytest.fixture
def loader(programme, tmp_path):
    return Loader(tmp_path)


@pytest.fixture
def loaded(loader):
    loader.everything()
    return loader
