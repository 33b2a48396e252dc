"""Whether a run lets a change through."""

from dataclasses import dataclass
from typing import Any

from core.errors import BadInput
from core.text import counted
from evals.engine.comparing import is_same_case
from evals.engine.record import CaseResult, Run


@dataclass(frozen=True)
class Gate:
    blocking: list[CaseResult]
    failed_before: list[CaseResult]  # in the baseline too
    failed_by_judge: list[CaseResult]  # and by nothing that gates
    crashed_before: int  # of `failed_before`, those that the baseline has no answer for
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
                "Gate met, but no check that gates applied to any case: it shows only that "
                "nothing newly crashed."
            ]
        else:
            said = ["Gate met."]
        excused = {
            "that already failed in the baseline": self.failed_before,
            "that only a judge did not pass": self.failed_by_judge,
        }
        if named := [f"{counted(len(c), 'case')} {why}" for why, c in excused.items() if c]:
            said.append(f"Not blocking: {', and '.join(named)}.")
        if self.crashed_before:
            said.append(
                f"The failure may be new in {counted(self.crashed_before, 'case')} on which "
                "the baseline only crashed."
            )
        return " ".join(said)

    def as_json(self) -> dict[str, Any]:
        groups = ("blocking", "failed_before", "failed_by_judge")
        ids = {name: [case.id for case in getattr(self, name)] for name in groups}
        return {"passed": self.passed, **ids}


def gate_of(run: Run, baseline: Run | None = None, *, judges_gate: bool = False) -> Gate:
    """Only the same failure of the same case is excused by the baseline."""
    earlier = {case.id: case for case in baseline.cases} if baseline else {}
    blocking, failed_before, failed_by_judge, checked = [], [], [], 0
    for case in run.cases:
        gating = [name for name in case.results if judges_gate or name not in case.judged]
        checked += case.was_examined_by(gating)
        if case.passed_on(gating) is not False:
            if case.passed is False:
                failed_by_judge.append(case)
        elif (old := earlier.get(case.id)) and _had_failed(old, case, gating):
            failed_before.append(case)
        else:
            blocking.append(case)
    crashed = sum(bool(earlier[case.id].error) and not case.error for case in failed_before)
    return Gate(blocking, failed_before, failed_by_judge, crashed, checked, baseline is not None)


def require_usable_baseline(baseline: Run) -> None:
    if all(case.error for case in baseline.cases):
        raise BadInput(
            "The baseline has no case that was answered, so it would excuse every failure. "
            "Use a run that finished, or leave --baseline out."
        )


def _had_failed(old: CaseResult, new: CaseResult, gating: list[str]) -> bool:
    """A known fault must not hide a new one: a crash, or another check that stops passing."""
    if not is_same_case(old, new):
        return False
    if new.error:
        return bool(old.error)
    return set(new.failing).intersection(gating) <= set(old.failing)
