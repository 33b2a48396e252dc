"""What a run's figures do not show. The page and the command say the same."""

from collections import Counter
from collections.abc import Iterator

from calibration.judge_file import UNMEASURED
from core.text import counted
from evals.engine.comparing import Comparison
from evals.engine.layout import Line, Theirs
from evals.engine.record import Run
from evals.engine.summary import Summary


def caveats(run: Run, summary: Summary) -> Iterator[Line]:
    yield from judge_caveats(run)
    if summary.unchecked:
        yield Line([f"Nothing checked {counted(summary.unchecked, 'case')}, which no rate counts."])
    if summary.unexamined:
        yield Line([f"{counted(summary.unexamined, 'case')} passed only because no check applied."])
    for key, count in Counter(key for case in run.cases for key in case.unread).items():
        unread = f" was not checked on {counted(count, 'case')}, whose checks do not read it."
        yield Line([Theirs(f"expect.{key}"), unread])
    if given := sum(bool(case.retrieval and case.retrieval.is_given) for case in run.cases):
        yield Line(
            [
                f"The target returned no context for {counted(given, 'case')}, so retrieval is "
                "scored there on the case's own passages."
            ]
        )
    for mode, count in summary.unmeasured.items():
        may_pass = f", so {counted(count, 'case')} may pass and still show it."
        yield Line(["Nothing here measures ", Theirs(f"“{mode}”"), may_pass])


def comparison_caveats(comparison: Comparison, later: Run) -> Iterator[Line]:
    yield from lapses(comparison)
    yield from judge_caveats(later)


def lapses(comparison: Comparison) -> Iterator[Line]:
    """A system that stops citing mends no citation, though no citation fails any more."""
    for name, count in comparison.lapsed.items():
        lapsed = f" no longer applies to {counted(count, 'case')}, where that counts as passing."
        yield Line([Theirs(name), lapsed])


def judge_caveats(run: Run) -> Iterator[Line]:
    judges = {name: UNMEASURED for case in run.cases for name in case.judged}
    for name, trust in (judges | run.trust).items():
        if trust == "provisional":
            yield Line([Theirs(name), " is trusted only provisionally."])
        elif trust != "trusted":
            unproven = " has not been shown to agree with people (", Theirs(trust), ")"
            yield Line([Theirs(name), *unproven, ", so read its verdicts yourself."])
