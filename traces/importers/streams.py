"""The bytes and the text of an input, read once from front to back, as a pipe demands."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from core.errors import BadInput
from traces.importers import limits
from traces.importers.rows import InputFile, Place

_HEAD = 8  # enough for every signature below
_BUFFER = 1 << 16

WORKBOOK_SIGNATURE = b"PK\x03\x04"
OLD_WORKBOOK_SIGNATURE = b"\xd0\xcf\x11\xe0"
_UNSUPPORTED = {
    b"PAR1": "a Parquet file. Export it as JSON Lines or CSV",
    b"%PDF": "a PDF. Export the traces as JSON Lines, CSV or Excel",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it first, or use gzip",
    b"BZh9": "compressed with bzip2. Unpack it first, or use gzip",
}


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _Bytes(io.RawIOBase):
    """Shows its first bytes before they are read, and leaves the caller's stream open."""

    def __init__(self, stream: _Readable) -> None:
        self._stream = stream
        self.head = b""
        while len(self.head) < _HEAD and (more := stream.read(_HEAD - len(self.head))):
            self.head += more
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[self.count :][: len(buffer)] or self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


class _Gunzipped:
    def __init__(self, name: str, packed: _Bytes) -> None:
        self._name, self._packed = name, packed
        self._file = gzip.GzipFile(fileobj=io.BufferedReader(packed))

    def read(self, size: int, /) -> bytes:
        try:
            data = self._file.read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise BadInput(f"{self._name} is cut off or damaged. Export it again.") from None
        limits.check_unpacked(self._name, self._packed.count, self._file.tell())
        return data


def unpack(file: InputFile) -> tuple[bytes, io.BufferedReader]:
    """The first bytes, and all of them, after any gzip is undone."""
    source = _Bytes(file.stream)
    if source.head.startswith(b"\x1f\x8b"):
        source = _Bytes(_Gunzipped(file.name, source))
    for signature, what in _UNSUPPORTED.items():
        if source.head.startswith(signature):
            raise BadInput(f"{file.name} is {what}.")
    return source.head, io.BufferedReader(source, _BUFFER)


class Text:
    """Decoded text, by the line or by the piece. What was looked at can be put back."""

    def __init__(self, name: str, stream: io.BufferedReader, encoding: str) -> None:
        try:
            self._file = io.TextIOWrapper(stream, encoding, newline="")
        except LookupError:
            raise BadInput(
                f'"{encoding}" is not a known encoding. Usual ones are utf-8, cp1252 and utf-16.'
            ) from None
        self.name = name
        self._encoding = "UTF-8" if encoding.lower().startswith("utf-8") else encoding
        self._ahead = io.StringIO(newline="")
        self._newlines = 0

    def put_back(self, text: str) -> None:
        self._ahead = io.StringIO(text + self._ahead.read(), newline="")

    def read(self, size: int) -> str:
        if ahead := self._ahead.read(size):
            return ahead
        with self._decoding():
            piece = self._file.read(size)
        self._newlines += piece.count("\n")
        return piece

    def lines(self) -> Iterator[str]:
        """Whole lines with their endings, from where reading stands."""
        with self._decoding():
            self.put_back(self._ahead.read() + self._line())  # finishes a line that `read` cut
            yield from iter(self._ahead.readline, "")
            yield from iter(self._line, "")

    def _line(self) -> str:
        line = self._file.readline(limits.MAX_RECORD + 1)
        self._newlines += 1
        if len(line) > limits.MAX_RECORD:
            raise limits.record_too_large(Place(self.name, self._newlines))
        return line

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise BadInput(
                f"{self.name} is not {self._encoding} text. Save it as UTF-8, or name its "
                "encoding: --encoding cp1252 for Excel's plain CSV in western Europe and the "
                "Americas, --encoding utf-16 for its Unicode Text."
            ) from None
