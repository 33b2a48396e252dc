"""Two runs, case by case."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from calibration.outcome import Outcome
from core.errors import BadInput
from core.stats.paired import Change
from core.text import counted
from evals.engine.record import NOT_PASSED, CaseResult, Run

VERDICTS = {"better": "better", "worse": "worse", "no_clear_difference": "no clear difference"}

Pair = tuple[CaseResult, CaseResult]


class DifferentSuites(BadInput):
    """Each surface adds how to ask for the common cases."""


@dataclass(frozen=True)
class Comparison:
    overall: Change
    checks: dict[str, Change]
    fixed: list[Pair]  # each (before, after)
    broken: list[Pair]
    pins: dict[str, tuple[str | None, str | None]]  # those that changed
    only_before: list[str]
    only_after: list[str]
    edited: list[str]  # in both runs, but not the same case any more
    lapsed: dict[str, int]  # by check, the cases that it applied to before and now does not

    @property
    def sentence(self) -> str:
        if not self.overall.total:
            return "The two runs have no checked case in common."
        said = [f"Overall, {in_words(self.overall)}."]
        for verdict in ("worse", "better"):
            if names := [name for name, each in self.checks.items() if each.verdict == verdict]:
                said.append(f"{verdict.capitalize()} on {', '.join(names)}.")
        return " ".join(said)

    @property
    def left_out(self) -> str:
        """Empty where every case was paired."""
        groups = {
            "only in the earlier run": self.only_before,
            "only in the later run": self.only_after,
            "edited in between": self.edited,
        }
        said = [f"{counted(len(ids), 'case')} {why}" for why, ids in groups.items() if ids]
        return f"Left out: {', '.join(said)}." if said else ""

    def as_json(self) -> dict[str, Any]:
        return {
            "overall": self.overall.as_json(),
            "checks": {name: change.as_json() for name, change in self.checks.items()},
            "sentence": self.sentence,
            "fixed": [after.id for _, after in self.fixed],
            "broken": [after.id for _, after in self.broken],
            "pins": {name: {"before": a, "after": b} for name, (a, b) in self.pins.items()},
            "only_before": self.only_before,
            "only_after": self.only_after,
            "edited": self.edited,
            "lapsed": self.lapsed,
        }


def in_words(change: Change) -> str:
    return f"{VERDICTS[change.verdict]} ({change})"


def require_same_suite(before: str, after: str) -> None:
    if before != after:
        raise DifferentSuites(
            f"One run is of {before or 'an unnamed suite'} and the other of "
            f"{after or 'an unnamed suite'}, so they did not have the same cases."
        )


def is_same_case(before: CaseResult, after: CaseResult) -> bool:
    return before.fingerprint == after.fingerprint


def compare(before: Run, after: Run, *, common: bool = False) -> Comparison:
    """A case is held to the checks that both runs put it to, so that tiers can be compared."""
    if not common:
        require_same_suite(before.suite, after.suite)
    earlier, later = ({case.id: case for case in run.cases} for run in (before, after))
    in_both = [(earlier[case.id], case) for case in after.cases if case.id in earlier]
    overall: dict[tuple[bool, bool], list[Pair]] = defaultdict(list)
    by_check = defaultdict(list)
    lapsed: Counter[str] = Counter()
    for old, new in in_both:
        if not is_same_case(old, new):
            continue
        names = [name for name in new.results if name in old.results]
        if names or old.error or new.error:
            # With nothing to check, a case can still start or stop crashing.
            went = old.passed_on(names) is not False, new.passed_on(names) is not False
            overall[went].append((old, new))
        for name in names:
            was, now = old.results[name], new.results[name]
            if not was == now == Outcome.NOT_APPLICABLE:
                by_check[name].append((was not in NOT_PASSED, now not in NOT_PASSED))
            if now == Outcome.NOT_APPLICABLE and was in (Outcome.PASS, Outcome.FAIL):
                lapsed[name] += 1
    fixed, broken = overall[False, True], overall[True, False]
    pins = {
        name: (before.pins.get(name), after.pins.get(name)) for name in before.pins | after.pins
    }
    return Comparison(
        overall=Change(len(fixed), len(broken), sum(map(len, overall.values()))),
        checks={name: Change.of(pairs) for name, pairs in by_check.items()},
        fixed=fixed,
        broken=broken,
        pins={name: pair for name, pair in pins.items() if pair[0] != pair[1]},
        only_before=[case_id for case_id in earlier if case_id not in later],
        only_after=[case_id for case_id in later if case_id not in earlier],
        edited=[new.id for old, new in in_both if not is_same_case(old, new)],
        lapsed=dict(lapsed),
    )
