import pytest

from core.models import Programme
from tests.prepared import prepare
from tests.simulated import Loader


@pytest.fixture
def loader(db, tmp_path):
    Programme.objects.create(name="Main")
    return Loader(tmp_path)


@pytest.fixture
def loaded(loader):
    prepare("every simulated file", loader.everything)
    return loader
