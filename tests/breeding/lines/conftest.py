"""All data made up in these tests are simulated."""

import pytest
from django.test import Client

from breeding.models import Germplasm, GermplasmList, ListEntry, Parentage, Plot, Synonym
from core.models import Membership, User


@pytest.fixture
def load_lines(winnow, write, programme):
    return lambda text, *flags: winnow("load", "germplasm", write(text, "lines.csv"), *flags)


@pytest.fixture
def client_as(programme):
    def signed_in(role="breeder", within=programme):
        user = User.objects.create(username=f"{role}-{within.pk}")
        Membership.objects.create(programme=within, user=user, role=role)
        client = Client()
        client.force_login(user)
        return client

    return signed_in


def line(name):
    return Germplasm.objects.get(name=name)


def everything():
    models = (Germplasm, Synonym, Parentage, GermplasmList, ListEntry, Plot)
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}
