import pytest


@pytest.fixture
def load(winnow, programme, write):
    """Loads a file's content into the panel `chip`."""

    def load_content(content, *flags, name="calls.txt"):
        return winnow("load", "genotypes", write(content, name), "--panel", "chip", "--create-missing", *flags)

    return load_content


@pytest.fixture
def exported(winnow):
    """Each sample's dosages as one text, in genome order, with a dot for a missing call."""

    def export(panel="chip", *flags):
        rows = winnow("export", "genotypes", "--panel", panel, *flags).rows
        return {row.pop("germplasm"): "".join(call or "." for call in row.values()) for row in rows}

    return export
