"""The example traits that come with Winnow: the assays of lentil carbohydrates, and the formulas over them."""

from pathlib import Path

from core.importing import Load, NumberOptions
from core.loading import load_files
from core.models import Programme, User

EXAMPLES = Path(__file__).with_name("lentil_carbohydrates.csv")


def install_examples(programme: Programme, user: User | None = None) -> Load:
    """An import like any other, so it can be undone."""
    return load_files(programme, "traits", [EXAMPLES], NumberOptions(), user=user)[0]
