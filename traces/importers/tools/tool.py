"""What the reader of one tool's exports offers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from traces.importers.rows import BadRow, Place

Json = dict[str, Any]
Records = Iterable[tuple[Place, Json]]
# Where the trace begins, the trace in our own record shape, and the records it was made from.
Converted = tuple[Place, Json, Any]


@dataclass(frozen=True)
class Tool:
    name: str  # as `--format` takes it
    title: str
    recognises: Callable[[Json], bool]  # given a file's first record
    convert: Callable[[Records], Iterator[Converted | BadRow]]
