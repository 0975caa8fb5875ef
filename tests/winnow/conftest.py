import pytest
from django.test import Client

from core.models import User
from tests.prepared import prepare
from tests.winnow.two_programmes import OURS, THEIRS, build


@pytest.fixture
def both_programmes(db, tmp_path_factory):
    """The folder of their files, and their members' tokens."""

    def build_both():
        folder = tmp_path_factory.mktemp("programmes")
        return folder, build(OURS, folder) | build(THEIRS, folder)

    return prepare("two programmes", build_both)


@pytest.fixture
def client_of(both_programmes):
    """Makes the client of a member of either programme, with a session and a token, or of nobody."""
    _, tokens = both_programmes

    def make(mark=None, role=None):
        if mark is None:
            return Client()
        client = Client(headers={"Authorization": f"Bearer {tokens[f'{mark}-{role}']}"})
        client.force_login(User.objects.get(username=f"{mark}-{role}"))
        return client

    return make
