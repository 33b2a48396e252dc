"""Comparing two runs, case by case."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from core.errors import BadInput
from core.stats.paired import Change
from core.text import counted
from evals.engine.pairs import Pair, Shift
from evals.engine.record import Run
from evals.engine.score_changes import TWO_RUNS, ScoreComparison, Sides

VERDICTS = {"better": "better", "worse": "worse", "no_clear_difference": "no clear difference"}


class DifferentSuites(BadInput):
    """Two runs are of different suites. Each surface adds how to compare the common cases."""


@dataclass(frozen=True)
class Comparison:
    """What changed between two runs: overall, for each check, and case by case."""

    overall: Change
    checks: dict[str, Change]
    applying: dict[str, Change]  # by check: `fixed` began to apply, and `broken` stopped
    scores: ScoreComparison
    fixed: list[Pair]
    broken: list[Pair]
    faults_appeared: list[Pair]
    faults_hidden: list[Pair]
    regraded: dict[str, int]  # by check, the cases left out because the check itself differed
    pins: dict[str, tuple[str | None, str | None]]  # those that changed
    only_before: list[str]
    only_after: list[str]
    edited: list[str]  # in both runs, but not the same case any more
    unanswered: list[str]  # all that are in both runs, where the target answered none in one
    sides: Sides = TWO_RUNS

    @property
    def lapsed(self) -> dict[str, int]:
        """By check, the cases that it applied to before and now does not."""
        return {name: change.broken for name, change in self.applying.items() if change.broken}

    @property
    def clearly_lapsed(self) -> list[str]:
        """The checks that stopped applying to clearly more cases than they began to."""
        return [name for name, change in self.applying.items() if change.verdict == "worse"]

    @property
    def unpaired_faults(self) -> Change:
        """Faults that have no verdict to pair with: those that appeared, against those hidden."""
        hidden, appeared = len(self.faults_hidden), len(self.faults_appeared)
        return Change(fixed=hidden, broken=appeared, total=hidden + appeared)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing at all to show."""
        return not (self.overall.total or self.lapsed or self.faults_appeared or self.regraded)

    @property
    def sentence(self) -> str:
        """The overall verdict and the clear changes, in words."""
        said = [self.overall_in_words, *self._checks_that_got("worse")]
        said += [*self._checks_that_got("better"), *self._unpaired_losses()]
        return " ".join([*said, self.scores.sentence]).strip()

    @property
    def in_plain_words(self) -> str:
        """The same findings, with counts in place of intervals and p-values."""
        said = [self._counts_in_words(), *self._checks_that_got("worse")]
        said += [*self._checks_that_got("better"), *self._unpaired_losses()]
        scores = self.scores.overall
        if scores:
            said.append(
                f"On the {counted(scores.total, 'case')} that both scored, the mean score went "
                f"from {scores.before:.2f} to {scores.after:.2f}: {VERDICTS[scores.verdict]}."
            )
        return " ".join(said)

    def _counts_in_words(self) -> str:
        """Say how many cases were fixed and broken, and whether chance could explain that."""
        change = self.overall
        if not change.total:
            return "They have no checked case in common."
        cases = counted(change.total, "case")
        if not change.fixed and not change.broken:
            return f"Of {cases}, none was fixed or broken."
        is_clear = change.verdict != "no_clear_difference"
        chance = "is unlikely to" if is_clear else "could"
        return (
            f"Of {cases}, {change.fixed:,} went from failing to passing, and {change.broken:,} "
            f"from passing to failing. Chance alone {chance} explain that."
        )

    @property
    def sentence_for_alert(self) -> str:
        """The same findings, led by what got worse."""
        if self.overall.verdict == "worse":
            return self.sentence
        said = [*self._checks_that_got("worse"), *self._unpaired_losses()]
        return " ".join([*said, self.overall_in_words, *self._checks_that_got("better")])

    def _checks_that_got(self, verdict: str) -> list[str]:
        """Return a sentence that names the checks with this verdict, if there are any."""
        names = [name for name, each in self.checks.items() if each.verdict == verdict]
        return [f"{verdict.capitalize()} on {', '.join(names)}."] if names else []

    def _unpaired_losses(self) -> list[str]:
        """Return a sentence for each clear loss among the verdicts that could not be paired."""
        said = []
        for name in self.clearly_lapsed:
            said.append(f"{name} stopped applying to {counted(self.lapsed[name], 'case')}.")
        if self.unpaired_faults.verdict == "worse":
            appeared = counted(len(self.faults_appeared), "case")
            said.append(f"{appeared} began to fail on what had not been checked before.")
        return said

    @property
    def overall_in_words(self) -> str:
        """The overall verdict, as a sentence."""
        if not self.overall.total:
            return "The two runs have no checked case in common."
        return f"Overall, {describe_change(self.overall)}."

    @property
    def left_out(self) -> str:
        """A sentence on the cases that could not be paired, or "" if all were."""
        groups = {
            f"only {self.sides.before}": self.only_before,
            f"only {self.sides.after}": self.only_after,
            "edited in between": self.edited,
            "of a run in which the target answered nothing": self.unanswered,
        }
        said = [f"{counted(len(ids), 'case')} {why}" for why, ids in groups.items() if ids]
        return f"Left out: {', '.join(said)}." if said else ""

    def as_json(self) -> dict[str, Any]:
        """Return the comparison as `eval compare --json` prints it."""
        return {
            "overall": self.overall.as_json(),
            "checks": {name: change.as_json() for name, change in self.checks.items()},
            "scores": self.scores.as_json(),
            "sentence": self.sentence,
            "fixed": [pair.after.id for pair in self.fixed],
            "broken": [pair.after.id for pair in self.broken],
            "faults_appeared": [pair.after.id for pair in self.faults_appeared],
            "faults_hidden": [pair.after.id for pair in self.faults_hidden],
            "pins": {
                name: {"before": before, "after": after}
                for name, (before, after) in self.pins.items()
            },
            "only_before": self.only_before,
            "only_after": self.only_after,
            "edited": self.edited,
            "unanswered": self.unanswered,
            "lapsed": self.lapsed,
            "regraded": self.regraded,
        }


def describe_change(change: Change) -> str:
    """Put a change's verdict and figures in words."""
    return f"{VERDICTS[change.verdict]} ({change})"


def require_same_suite(before: str, after: str) -> None:
    """Raise DifferentSuites unless the two suites have the same name and version."""
    if before != after:
        raise DifferentSuites(
            f"One run is of {before or 'an unnamed suite'} and the other of "
            f"{after or 'an unnamed suite'}, so they did not have the same cases."
        )


def pairs_of(before: Run, after: Run) -> list[Pair]:
    """Pair the cases that have the same id in both runs."""
    earlier = {case.id: case for case in before.cases}
    return [Pair(earlier[case.id], case) for case in after.cases if case.id in earlier]


def compare_runs_by_case(
    before: Run, after: Run, *, common: bool = False, sides: Sides = TWO_RUNS
) -> Comparison:
    """Find what the system did better or worse in the later run.

    A case is held to the checks that both runs put it to, so that tiers can be compared. A check
    that differs between the runs is left out, since what it finds is not the system's doing.
    """
    if not common:
        require_same_suite(before.suite, after.suite)
    in_both = pairs_of(before, after)
    same_cases = [pair for pair in in_both if pair.is_same_case]
    was_down = before.is_down or after.is_down
    changed_checks = _changed_checks(before, after)

    overall: dict[Shift, list[Pair]] = defaultdict(list)
    by_check: dict[str, list[Pair]] = defaultdict(list)
    regraded: Counter[str] = Counter()
    for pair in [] if was_down else same_cases:
        names = []
        for name in pair.shared_checks:
            if name in changed_checks or pair.was_regraded(name):
                regraded[name] += 1
            else:
                names.append(name)
                by_check[name].append(pair)
        overall[pair.shift_on(names)].append(pair)

    checks = {
        name: _change(Counter(pair.shift_on([name]) for pair in pairs))
        for name, pairs in by_check.items()
    }
    ids_in_both = {pair.after.id for pair in in_both}
    return Comparison(
        overall=_change(Counter({shift: len(pairs) for shift, pairs in overall.items()})),
        checks={name: change for name, change in checks.items() if change.total},
        applying={name: change_in_applying(name, pairs) for name, pairs in by_check.items()},
        scores=ScoreComparison([] if was_down else same_cases, changed_checks, sides),
        fixed=overall[Shift.FIXED],
        broken=overall[Shift.BROKEN],
        faults_appeared=overall[Shift.FAULT_APPEARED],
        faults_hidden=overall[Shift.FAULT_HIDDEN],
        regraded=dict(regraded),
        pins=_changed_pins(before, after),
        only_before=[case.id for case in before.cases if case.id not in ids_in_both],
        only_after=[case.id for case in after.cases if case.id not in ids_in_both],
        edited=[pair.after.id for pair in in_both if not pair.is_same_case],
        unanswered=[pair.after.id for pair in same_cases] if was_down else [],
        sides=sides,
    )


def change_in_applying(name: str, pairs: list[Pair]) -> Change:
    """Count the cases that a check began to apply to as `fixed`, and lapses as `broken`."""
    began = sum(pair.began_applying(name) for pair in pairs)
    stopped = sum(pair.stopped_applying(name) for pair in pairs)
    return Change(fixed=began, broken=stopped, total=len(pairs))


def _change(shifts: Counter[Shift]) -> Change:
    """Count the fixed and the broken cases, among those with a verdict in both runs."""
    fixed, broken = shifts[Shift.FIXED], shifts[Shift.BROKEN]
    return Change(fixed, broken, total=fixed + broken + shifts[Shift.UNCHANGED])


def _changed_pins(before: Run, after: Run) -> dict[str, tuple[str | None, str | None]]:
    """Return each pin that differs between the runs, with its value before and after."""
    return {
        name: (before.pins.get(name), after.pins.get(name))
        for name in before.pins | after.pins
        if before.pins.get(name) != after.pins.get(name)
    }


def _changed_checks(before: Run, after: Run) -> set[str]:
    """Return the checks and judges whose definition or options differ between the runs."""
    changed_pins = _changed_pins(before, after)

    def differs(name: str) -> bool:
        if f"check:{name}" in changed_pins:
            return True
        if name in before.graders and name in after.graders:
            return before.graders[name] != after.graders[name]
        # A record without `graders` has a pin for each judge, and one for all checks' options.
        judge_pin = f"judge:{name}"
        is_judge = judge_pin in before.pins or judge_pin in after.pins
        return (judge_pin if is_judge else "options") in changed_pins

    return set(filter(differs, {name for case in after.cases for name in case.results}))
