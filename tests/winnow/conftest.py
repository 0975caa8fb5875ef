import pytest
from django.db import transaction
from django.test import Client

from core.models import User
from tests.winnow.two_programmes import OURS, THEIRS, build


@pytest.fixture(scope="module")
def both_programmes(django_db_setup, django_db_blocker, tmp_path_factory):
    """Built once for a module's tests, each of which rolls back to this. Gives their files' folder and their tokens."""
    folder = tmp_path_factory.mktemp("programmes")
    with django_db_blocker.unblock(), transaction.atomic():
        yield folder, build(OURS, folder) | build(THEIRS, folder)
        transaction.set_rollback(True)


@pytest.fixture
def client_of(both_programmes, db):
    """Makes the client of a member of either programme, with a session and a token, or of nobody."""
    _, tokens = both_programmes

    def make(mark=None, role=None):
        if mark is None:
            return Client()
        client = Client(headers={"Authorization": f"Bearer {tokens[f'{mark}-{role}']}"})
        client.force_login(User.objects.get(username=f"{mark}-{role}"))
        return client

    return make
