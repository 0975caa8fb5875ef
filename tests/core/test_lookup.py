"""Which programme a command means."""

import pytest

from core.errors import Refusal
from core.lookup import default_programme, programme_to_load_into
from core.models import Programme


@pytest.fixture
def demo(db):
    return Programme.objects.create(name="Demo", is_demo=True)


def test_the_demo_is_the_default_only_while_it_is_alone(demo):
    assert default_programme(None) == demo
    own = Programme.objects.create(name="Lentil")
    assert (default_programme(None), default_programme("demo")) == (own, demo)


def test_a_load_never_goes_into_the_demo_unasked(demo):
    first = programme_to_load_into(None, create_missing=False)
    assert not first.is_demo and programme_to_load_into(None, create_missing=False) == first
    assert programme_to_load_into("Demo", create_missing=False) == demo


def test_among_several_programmes_one_must_be_named(db):
    for name in ("Lentil", "Maize"):
        programme_to_load_into(name, create_missing=True)
    with pytest.raises(Refusal, match="--programme: Lentil, Maize"):
        programme_to_load_into(None, create_missing=True)
    with pytest.raises(Refusal, match='no programme "Lentils"'):
        programme_to_load_into("Lentils", create_missing=False)
