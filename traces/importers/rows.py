"""What the readers take, and the rows they give back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO, Literal

from traces.record import TraceRecord


@dataclass(frozen=True)
class InputFile:
    name: str  # as messages should call it
    stream: BinaryIO


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None  # None recognises it
    mapping: Mapping[str, str] = field(default_factory=dict)  # our field -> its path in a record
    encoding: str = "utf-8-sig"


@dataclass(frozen=True, slots=True)
class Place:
    """Where a row came from, as in `labels.csv, row 14`."""

    file: str
    line: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.line}"


@dataclass(frozen=True, slots=True)
class BadRow:
    place: Place
    reason: str  # one sentence without its full stop, starting in lower case


@dataclass(frozen=True, slots=True)
class TraceRow:
    place: Place
    record: TraceRecord
    raw: str  # the original record, as JSON text


@dataclass(frozen=True, slots=True)
class NoteRow:
    place: Place
    trace_id: str
    outcome: Literal["fault", "fine", "later"]
    text: str
    author: str | None = None
    by_model: bool = False
    mode: str | None = None
    mode_definition: str | None = None
    failure_code: str | None = None  # another tool's category: a mode only if the user says so
    created_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class LabelRow:
    place: Place
    trace_id: str
    verdict: Literal["pass", "fail", "unsure"]
    reason: str = ""
    author: str | None = None
    by_model: bool = False
    question: str | None = None
    question_text: str | None = None
    pile: Literal["build", "sealed"] | None = None
    created_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class VerdictRow:
    place: Place
    trace_id: str
    verdict: Literal["PASS", "FAIL", "NOT_APPLICABLE", "ERROR"]
    critique: str = ""
    quote: str | None = None
