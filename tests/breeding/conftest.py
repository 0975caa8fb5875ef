import pytest


@pytest.fixture
def load(winnow, write, programme):
    """Loads text as a file, registering whatever it names."""

    def load_text(content, *flags, kind="trials", name="data.csv"):
        return winnow("load", kind, write(content, name), "--create-missing", *flags)

    return load_text
