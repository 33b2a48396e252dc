"""What every evaluator answers, be it a check, a judge or a file of verdicts."""

from dataclasses import dataclass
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
