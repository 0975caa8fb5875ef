import pytest

from winnow.services import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")
