import pytest
from django.test import Client

from core.models import User
from tests.winnow.two_programmes import OURS, THEIRS, build


@pytest.fixture
def client_of(db, tmp_path):
    """Builds both programmes, and makes the client of a member, with a session and a token, or of nobody."""
    tokens = build(OURS, tmp_path) | build(THEIRS, tmp_path)

    def make(mark=None, role=None):
        if mark is None:
            return Client()
        client = Client(headers={"Authorization": f"Bearer {tokens[f'{mark}-{role}']}"})
        client.force_login(User.objects.get(username=f"{mark}-{role}"))
        return client

    return make
