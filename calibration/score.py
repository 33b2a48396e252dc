"""Labels against verdicts. Positive means FAIL."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from calibration.outcome import Outcome
from core.stats.gate import Bar, Gate
from core.stats.rate import Rate


def cell_of(label: str, outcome: str) -> str:
    """NOT_APPLICABLE flags nothing, so on a real failure it is a miss. An ERROR has no cell."""
    if outcome == Outcome.ERROR:
        return f"error_on_{label}"
    if label == "fail":
        return "tp" if outcome == Outcome.FAIL else "fn"
    return "fp" if outcome == Outcome.FAIL else "tn"


@dataclass(frozen=True)
class Score:
    tp: int = 0
    fn: int = 0
    fp: int = 0
    tn: int = 0
    error_on_fail: int = 0
    error_on_pass: int = 0
    not_applicable: int = 0

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Score":
        """From (label, outcome) pairs."""
        counts: Counter[str] = Counter()
        for label, outcome in pairs:
            counts[cell_of(label, outcome)] += 1
            counts["not_applicable"] += outcome == Outcome.NOT_APPLICABLE
        return cls(**counts)

    # Errors stay in both totals: a judge must not gain by failing to answer the hard cases.
    @property
    def tpr(self) -> Rate:
        return Rate(self.tp, self.tp + self.fn + self.error_on_fail)

    @property
    def tnr(self) -> Rate:
        return Rate(self.tn, self.tn + self.fp + self.error_on_pass)

    @property
    def errors(self) -> int:
        return self.error_on_fail + self.error_on_pass

    @property
    def disagreements(self) -> int:
        return self.fn + self.fp + self.errors

    def gate(self, min_tpr: float, min_tnr: float, strict: bool) -> Gate:
        return Gate(Bar(self.tpr, min_tpr), Bar(self.tnr, min_tnr), strict)

    def as_json(self) -> dict[str, Any]:
        return {
            "tpr": self.tpr.as_json(),
            "tnr": self.tnr.as_json(),
            "matrix": {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn},
            "errors": self.errors,
            "not_applicable": self.not_applicable,
        }
