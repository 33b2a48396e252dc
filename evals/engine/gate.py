"""Whether a run lets a change through."""

from dataclasses import dataclass
from typing import Any

from core.text import counted
from evals.engine.comparing import is_same_case
from evals.engine.record import CaseResult, Run


@dataclass(frozen=True)
class Gate:
    blocking: list[CaseResult]
    failed_before: list[CaseResult]  # in the baseline too
    failed_by_judge: list[CaseResult]  # and by nothing that gates
    checked: int
    has_baseline: bool

    @property
    def passed(self) -> bool:
        return not self.blocking

    @property
    def sentence(self) -> str:
        if self.blocking:
            how = "newly broken" if self.has_baseline else "did not pass"
            said = [f"Gate not met: {counted(len(self.blocking), 'case')} {how}."]
        elif not self.checked:
            said = [
                "Gate met, but no case has a check that gates: it shows only that none crashed."
            ]
        else:
            said = ["Gate met."]
        excused = {
            "that already failed in the baseline": self.failed_before,
            "that only a judge did not pass": self.failed_by_judge,
        }
        if named := [f"{counted(len(c), 'case')} {why}" for why, c in excused.items() if c]:
            said.append(f"Not blocking: {', and '.join(named)}.")
        return " ".join(said)

    def as_json(self) -> dict[str, Any]:
        groups = ("blocking", "failed_before", "failed_by_judge")
        ids = {name: [case.id for case in getattr(self, name)] for name in groups}
        return {"passed": self.passed, **ids}


def gate_of(run: Run, baseline: Run | None = None, *, judges_gate: bool = False) -> Gate:
    """A case that is new or edited has not failed before, so it is not excused."""
    earlier = {case.id: case for case in baseline.cases} if baseline else {}
    blocking, failed_before, failed_by_judge, checked = [], [], [], 0
    for case in run.cases:
        gating = [name for name in case.results if judges_gate or name not in case.judged]
        checked += bool(gating)
        if case.passed_on(gating) is not False:
            if case.passed is False:
                failed_by_judge.append(case)
        elif (old := earlier.get(case.id)) and _had_failed(old, case, gating):
            failed_before.append(case)
        else:
            blocking.append(case)
    return Gate(blocking, failed_before, failed_by_judge, checked, baseline is not None)


def _had_failed(old: CaseResult, new: CaseResult, gating: list[str]) -> bool:
    return is_same_case(old, new) and old.passed_on(old.results.keys() & gating) is False
