"""Every version written for a question, with its latest result on each pile."""

from dataclasses import dataclass

from calibration.evaluators import versions_of
from calibration.explain import standing
from calibration.models import EvaluatorVersion, Pile, Question
from calibration.results import Result, result_of
from core.models import Member


@dataclass(frozen=True)
class Entry:
    version: EvaluatorVersion
    build: Result | None
    sealed: Result | None

    @property
    def standing(self) -> str:
        return standing(self.sealed.gate) if self.sealed else "Not measured"


def scoreboard(lead: Member, question: Question) -> list[Entry]:
    return [entry_of(version) for version in versions_of(lead).filter(evaluator__question=question)]


def entry_of(version: EvaluatorVersion) -> Entry:
    def latest(pile: Pile) -> Result | None:
        run = version.measurements.filter(pile=pile).order_by("pk").last()
        return result_of(run) if run else None

    return Entry(version, build=latest(Pile.BUILD), sealed=latest(Pile.SEALED))
