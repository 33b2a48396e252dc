"""Where a team stands in each step, and the one thing to do next."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from annotate.notes import notes_of
from annotate.queue import default_scope, reading_queue
from calibration.evaluators import versions_of
from calibration.models import Pile
from calibration.piles import pile_counts
from calibration.questions import questions_of
from calibration.results import measurements_of
from calibration.second_labels import question_waiting_for
from core.models import Member
from core.text import counted
from taxonomy.modes import fault_notes
from traces.store import traces_of

ENOUGH_TO_SORT = 20
ENOUGH_TO_SPLIT = 20


@dataclass(frozen=True)
class NextStep:
    why: str
    action: str
    url: str


def next_step(member: Member) -> NextStep:
    def step(why: str, action: str, page: str, *args: Any) -> NextStep:
        return NextStep(why, action, reverse(page, args=[member.project.slug, *args]))

    scope = default_scope(member)
    can_read = reading_queue(member, scope).waiting.exists()
    reading = step("Note the first thing that went wrong, one trace at a time.", "Read", "read")
    if asked := question_waiting_for(member):
        return step(
            "A lead has asked for your own answer on some traces.", "Label", "label", asked.pk
        )
    if not member.is_lead:
        return reading if can_read else step("Nothing is waiting for you.", "Browse", "traces")
    if not traces_of(member).exists():
        return step("Start with a file of traces from your LLM feature.", "Import traces", "import")
    own_notes = notes_of(member).filter(author=member.author)
    if can_read and (scope == "round" or not own_notes.exists()):
        return reading
    unsorted = fault_notes(member, None).count()
    if unsorted and (unsorted >= ENOUGH_TO_SORT or not can_read):
        return step(f"{counted(unsorted, 'note')} in no failure mode yet.", "Sort notes", "board")

    question = questions_of(member).last()
    if question is None:
        if can_read and notes_of(member).count() < ENOUGH_TO_SORT * 5:
            return reading
        return step("Pick the failure mode that matters most.", "Ask a question", "new-question")
    counts = pile_counts(question)
    if not counts.is_split:
        if min(counts.labels["pass"], counts.labels["fail"]) < ENOUGH_TO_SPLIT:
            return step("A judge is measured against your labels.", "Label", "label", question.pk)
        return step("There are enough labels for two piles.", "Split them", "question", question.pk)
    version = versions_of(member).filter(evaluator__question=question).order_by("pk").last()
    if version is None:
        return step("The piles are ready for a judge.", "Add a judge", "new-judge", question.pk)
    run = measurements_of(member).filter(version=version, pile=Pile.SEALED).first()
    if run is None:
        return step(
            f"{version} has not met the sealed pile yet.", "Measure it", "judge", version.pk
        )
    return step(f"{version} has been measured.", "See how it did", "measurement", run.pk)
