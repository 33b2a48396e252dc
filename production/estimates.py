"""From what an evaluator flagged to how much really fails, or why that cannot be said."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from calibration.reports.explain import LOST_AN_EXAMPLE
from calibration.trust import Level, Trust
from core.stats.corrected import Corrected, Status, corrected_rate
from core.stats.rate import Rate
from core.text import counted
from production.models import Scoring

State = Scoring.State
_UNDECIDED_WORDS = {
    State.ERROR: "ended in an error",
    State.WAITING: "still waiting",
    State.OVER_BUDGET: "not reached within the budget",
}


@dataclass(frozen=True)
class Estimate:
    counts: Counter[str]  # of traces, by `Scoring.State`
    trust: Trust

    @property
    def flagged(self) -> Rate:
        """Within scope, NOT_APPLICABLE flags nothing, just as when the judge was measured."""
        judged = sum(self.counts[each] for each in (State.PASS, State.FAIL, State.NOT_APPLICABLE))
        return Rate(self.counts[State.FAIL], judged)

    @property
    def flagged_words(self) -> str:
        rate = self.flagged
        return with_range(rate.value or 0, rate.low or 0, rate.high or 0)

    @property
    def undecided(self) -> int:
        return sum(self.counts[state] for state in Scoring.UNDECIDED)

    @cached_property
    def corrected(self) -> Corrected:
        if self.trust.result is None or self.trust.level == Level.OUTDATED:
            return Corrected(Status.UNAVAILABLE)
        found = corrected_rate(self.flagged, *self._accuracy)
        share = self.undecided / (self.undecided + self.flagged.total) if self.undecided else 0
        return found.allowing_for_errors(share)

    @property
    def words(self) -> str:
        """Empty where there is a `reason` instead."""
        value, low, high = self.corrected.value, self.corrected.low, self.corrected.high
        if value is None or low is None or high is None:
            return ""
        if (low, high) == (0, 1):
            return "anywhere from 0 to 100%"
        if low == 0 and value < 0.01:  # "0.1% (0–21%)" would be read as 0.1%
            return f"up to {percent(high)}"
        if value == 1:
            return f"at least {percent(low)}"
        return with_range(value, low, high)

    @property
    def reason(self) -> str:
        """Why there is no corrected rate, and what would give one."""
        if self.corrected.value is not None:
            return ""
        if not self.flagged.total:
            return "No trace has a verdict."
        if self.trust.result is None:
            return "Its errors are unknown. Measure it on the sealed pile."
        if self.trust.result.measurement.version.lost_an_example:
            return LOST_AN_EXAMPLE
        if self.trust.level == Level.OUTDATED:
            return "Its question has changed since it was measured. Measure it again."
        if self.corrected.status == Status.CALIBRATION_MISMATCH:
            return (
                "No failure rate fits both this share and its measured errors, so this traffic "
                "differs from its sealed pile. Label fresh traces and measure it again."
            )
        if not all(rate.total for rate in self._accuracy):
            return "It was not measured on both failing and passing traces. Label some of each."
        return "It has not been shown to beat chance. Improve it, or label more traces."

    @property
    def notes(self) -> list[str]:
        """What the figures rest on, and what they leave out."""
        return [*self._on_traces(), *(self._on_judge() if self.words else ())]

    def as_json(self) -> dict[str, Any]:
        corrected = {name: getattr(self.corrected, name) for name in ("value", "low", "high")}
        return {
            "flagged": self.flagged.as_json(),
            "corrected": corrected if self.words else None,
            "reason": self.reason or None,
            "errors": self.counts[State.ERROR],
            "not_applicable": self.counts[State.NOT_APPLICABLE],
            "out_of_scope": self.counts[State.OUT_OF_SCOPE],
        }

    @property
    def _accuracy(self) -> tuple[Rate, Rate]:
        """TPR and TNR without errors, which `flagged` leaves out too."""
        assert self.trust.result
        score = self.trust.result.score
        return Rate(score.tp, score.tp + score.fn), Rate(score.tn, score.tn + score.fp)

    def _on_traces(self) -> list[str]:
        notes = []
        if outside := self.counts[State.OUT_OF_SCOPE]:
            notes.append(f"Left out as beyond its scope: {counted(outside, 'trace')}.")
        if nothing := self.counts[State.NOT_APPLICABLE]:
            notes.append(f"With nothing to check, so not flagged: {counted(nothing, 'trace')}.")
        if self.undecided:
            kinds = (f"{n:,} {why}" for k, why in _UNDECIDED_WORDS.items() if (n := self.counts[k]))
            widened = " The range allows for all or none of them failing." if self.words else ""
            notes.append(f"Without a verdict: {', '.join(kinds)}.{widened}")
        return notes

    def _on_judge(self) -> list[str]:
        assert self.trust.result
        result, (tpr, tnr) = self.trust.result, self._accuracy
        notes = [
            f"On the sealed pile it caught {tpr.hits:,} of {tpr.total:,} real failures and wrongly "
            f"flagged {tnr.misses:,} of {tnr.total:,} good traces. The correction assumes that it "
            "errs as often here."
        ]
        if self.corrected.value == 0:
            notes.append("Its false alarms alone could explain all that it flagged.")
        if result.optimistic:
            notes.append("That measurement is optimistic: its misses had been seen.")
        if result.model_labelled:
            notes.append(f"A model wrote {result.model_labelled:,} of those labels.")
        return notes


def with_range(value: float, low: float, high: float) -> str:
    return f"{percent(value)} ({percent(low).rstrip('%')}–{percent(high)})"


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is neither."""
    if 0 < share < 0.01:
        return f"{max(share, 0.001):.1%}"
    # Rounded as a share, so that 0.025 is not 2% here and 0.03 where a `Rate` is printed.
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 else f"{round(share, 2):.0%}"
