"""What every evaluator answers, be it a check, a judge or a file of verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    NOT_APPLICABLE = "NOT_APPLICABLE"
    ERROR = "ERROR"


@dataclass(frozen=True, slots=True)
class Finding:
    outcome: Outcome
    critique: str
    quote: str | None = None
    quote_is_invented: bool = False  # the judge quoted words that are not in the trace
    in_scope: bool = True
    parts: Mapping[str, Outcome] = field(default_factory=dict)  # of a pipeline, those that ran
    call_id: int | None = None  # the stored model call that decided it
