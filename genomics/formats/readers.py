"""Every format of calls in a text table, and how to tell which a file has."""

from collections.abc import Sequence

from core.tables.source import Source
from genomics.formats.batch import Batch, Hints
from genomics.formats.dosage import read_dosages
from genomics.formats.foreign import refuse_foreign_text

FORMATS = ("dosage",)


def recognise(lines: Sequence[str]) -> str | None:
    """The format, from a file's first lines."""
    return None


def is_manifest(lines: Sequence[str]) -> bool:
    """Whether a file's first lines are those of a list of markers that holds no calls."""
    return False


def read_table_of_calls(source: Source, hints: Hints, format: str | None = None) -> Batch:
    """Read a file in the named format, or else in the one that it shows, or else as a dosage table."""
    refuse_foreign_text(source)
    return read_dosages(
        source,
        coding=hints.coding,
        usual_coding=hints.usual_coding,
        layout=hints.layout,
        known_lines=hints.known_lines,
        known_markers=hints.known_alleles,
    )
