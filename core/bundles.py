"""Files that only make sense together are loaded, kept and undone as one zip archive."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.importing import IMPORTERS, Importer, LoadOptions
from core.options import describe
from core.tables.archives import write_archive


def file_options(kind: Importer) -> list[str]:
    return [item.name for item in describe(kind.options) if item.kind is Path]


def set_of(name: str) -> str:
    """The same for the files of one set, such as PLINK's three; for any other file, its own name."""
    path = Path(name)
    return next(
        (path.stem + kind.file_set[0] for kind in IMPORTERS.values() if path.suffix.lower() in kind.file_set), name
    )


@contextmanager
def with_companions(kind: str, path: Path, options: LoadOptions) -> Iterator[Path]:
    """The file itself, or an archive with the rest of its set and the files that the options name."""
    declared = IMPORTERS[kind]
    named = {name: file for name in file_options(declared) if (file := getattr(options, name))}
    files = [path]
    if declared.file_set and (path.suffix.lower() in declared.file_set or not path.exists()):
        stem = path.with_suffix("") if path.suffix.lower() in declared.file_set else path
        siblings = (Path(f"{stem}{spelt}") for suffix in declared.file_set for spelt in (suffix, suffix.upper()))
        files = list({file.name.lower(): file for file in siblings if file.is_file()}.values()) or files
    if len(files) == 1 and not named:
        yield files[0]
        return
    with bundled(files, named) as archive:
        yield archive


@contextmanager
def bundled(files: Sequence[Path], named: Mapping[str, Path]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
        archive = Path(folder, f"{files[0].name.removesuffix('.zip')}.zip")
        write_archive(archive, list(files), named)
        yield archive
