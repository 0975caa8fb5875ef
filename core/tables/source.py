"""A user's file as lines of text, whatever its compression and encoding."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

import charset_normalizer

from core.errors import BadFile, Problem

WESTERN = "cp1252"
_CHUNK = 1 << 20
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    """A file to read. `encoding` is worked out when it is not given."""

    path: Path
    encoding: str | None = None

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def stem(self) -> str:
        return Path(self.path.stem if self.path.suffix.lower() == ".gz" else self.name).stem

    def refuse(self, cause: str, row: int | None = None, column: str | None = None) -> BadFile:
        return BadFile(self.name, [Problem(cause, row, column)])

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The file's bytes, unzipped if they are gzipped. Its content decides that, not its name."""
        try:
            with self.path.open("rb") as raw:
                zipped = raw.read(2) == b"\x1f\x8b"
                raw.seek(0)
                yield cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if zipped else raw
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise self.refuse(f"the compressed file is damaged or cut short ({error})") from error
        except OSError as error:
            raise self.refuse(f"cannot be read: {error.strerror or error}") from error

    def lines(self, encoding: str | None = None) -> Iterator[str]:
        """Each line, with any kind of line end turned into a newline."""
        encoding = encoding or self.text_encoding
        with self.open() as stream:
            number = 0
            try:
                for number, line in enumerate(io.TextIOWrapper(stream, encoding=encoding), start=1):
                    if "\0" in line:
                        raise self.refuse("holds binary data, not text", number)
                    yield line
            except UnicodeError as error:
                cause = f"the text after row {number} is not {encoding}; name the right encoding with --encoding"
                raise self.refuse(cause) from error

    @cached_property
    def text_encoding(self) -> str:
        if self.encoding:
            try:
                known = codecs.lookup(self.encoding).name
                "".encode(known)  # some codecs, such as base64, are not for text
            except LookupError:
                raise self.refuse(f'"{self.encoding}" is not a known encoding') from None
            return "utf-8-sig" if known == "utf-8" else known
        with self.open() as stream:
            chunk = stream.read(_CHUNK)
            if chunk.startswith(_WORKBOOK_MARKS):
                raise self.refuse("this is a workbook or a zip archive; save the table as CSV or TSV")
            for mark, encoding in _MARKS:
                if chunk.startswith(mark):
                    return encoding
            if chunk.count(b"\0") > len(chunk) / 10:
                return self._confirm(chunk, ["utf_16_le", "utf_16_be"])
            decoder = codecs.getincrementaldecoder("utf-8")()
            while chunk:
                try:
                    decoder.decode(chunk)
                except UnicodeDecodeError:
                    return self._confirm(chunk, [WESTERN])
                chunk = stream.read(_CHUNK)
        return "utf-8-sig"

    def _confirm(self, sample: bytes, encodings: list[str]) -> str:
        matches = charset_normalizer.from_bytes(sample, cp_isolation=encodings)
        if best := matches.best():
            return best.encoding
        raise self.refuse(
            "this is not text in a usual encoding; save it as UTF-8, or name its encoding with --encoding"
        )
