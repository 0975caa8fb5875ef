import pytest

from winnow.simulation import simulate


@pytest.fixture(scope="package")
def programme():
    return simulate("small")
