"""Reading a file of any format, and spelling its calls out."""

from core.tables.source import Source
from genomics.formats.batch import Hints
from genomics.formats.readers import read_table_of_calls


def read_path(path, manifest=None, format=None, **hints):
    return read_table_of_calls(Source(path), Hints(manifest=manifest and Source(manifest), **hints), format)


def reader(write):
    """Reads a file's content, with that of its manifest."""

    def read(content, manifest=None, **hints):
        return read_path(write(content), manifest and write(manifest, "manifest.csv"), **hints)

    return read


def spell(marker, call):
    """Such as A/G, with the alleles in the order of the alphabet. A missing call is a dot."""
    return "." if call < 0 else "/".join(sorted([marker.ref] * (2 - call) + [marker.alt] * call))


def columns(batch):
    """Each marker's calls, in the order of the samples."""
    by_marker = zip(batch.markers, batch.calls[:].T.tolist(), strict=True)
    return {marker.name: [spell(marker, call) for call in calls] for marker, calls in by_marker}


def cells(batch):
    """The call of each sample at each marker."""
    names = [sample.name for sample in batch.samples]
    return {
        (name, marker): call for marker, own in columns(batch).items() for name, call in zip(names, own, strict=True)
    }


def said(batch):
    return " ".join([*batch.notes, *batch.warnings])
