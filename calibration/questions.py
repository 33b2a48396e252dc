"""Questions: one for one failure mode, answered pass or fail."""

from collections.abc import Collection
from itertools import count

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from annotate.notes import checked_text
from calibration.models import Part, Question, Wording
from calibration.trust import update_mode_status
from core.errors import BadInput
from core.lookup import one
from core.models import Member, Role
from core.projects import clean_name, lock
from taxonomy.models import Mode
from traces.models import Sample


def questions_of(lead: Member) -> QuerySet[Question]:
    lead.require(Role.LEAD)
    return Question.objects.filter(project=lead.project).select_related("mode").order_by("pk")


def question_for(lead: Member, question_id: int | str) -> Question:
    return one(questions_of(lead), "such question", pk=question_id)


def question_to_label(member: Member, question_id: int) -> Question:
    """A reviewer knows only of the questions that a lead has asked them about."""
    if member.is_lead:
        return question_for(member, question_id)
    asked = Question.objects.filter(project=member.project, requests__labeller=member)
    if not asked.filter(pk=question_id).exists():
        member.require(Role.LEAD)
    return one(asked, "such question", pk=question_id)


def question_named(lead: Member, name: str) -> Question:
    known = ", ".join(questions_of(lead).values_list("name", flat=True))
    advice = f"This project has: {known}" if known else "`labels import` creates one"
    return one(questions_of(lead), f'question "{name}". {advice}', name=" ".join(name.split()))


@transaction.atomic
def create_question(
    lead: Member,
    text: str,
    *,
    name: str = "",
    mode: Mode | None = None,
    hidden: Collection[str] = (),
) -> Question:
    lock(lead.project)
    taken = set(questions_of(lead).values_list("name", flat=True))
    if not name:
        stem = slugify(mode.name if mode else text)[:40].strip("-") or "question"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if name not in taken)
    name = clean_name(name, "question")
    if name in taken:
        raise BadInput(f'There is already a question named "{name}". Choose another name.')
    question = Question.objects.create(project=lead.project, name=name, mode=mode)
    question.wordings.create(
        number=1, text=checked_text(text) or name, hidden=_parts(hidden), written_by=lead
    )
    return question


def ensure_question(lead: Member, name: str, text: str = "") -> Question:
    known = questions_of(lead).filter(name=clean_name(name, "question")).first()
    return known or create_question(lead, text, name=name)


@transaction.atomic
def reword(
    lead: Member,
    question: Question,
    text: str,
    *,
    same_meaning: bool = False,
    hidden: Collection[str] | None = None,
) -> Wording:
    """Unless the meaning is the same, earlier labels stop counting until they are given again."""
    lead.require(Role.LEAD)
    lock(lead.project)
    last, text = question.wordings.latest("number"), checked_text(text)
    parts = last.hidden if hidden is None else _parts(hidden)
    if not text:
        raise BadInput("Write the question.")
    if (text, parts) == (last.text, last.hidden):
        return last
    if same_meaning and parts != last.hidden:
        raise BadInput("Showing other parts of a trace changes what the question means.")
    question.wording = question.wordings.create(
        number=last.number + 1,
        meaning=last.meaning + (not same_meaning),
        text=text,
        hidden=parts,
        written_by=lead,
    )
    update_mode_status(question)
    return question.wording


def label_from(lead: Member, question: Question, sample: Sample | None) -> None:
    lead.require(Role.LEAD)
    question.sample = sample
    question.save(update_fields=["sample"])


def _parts(hidden: Collection[str]) -> list[str]:
    parts = [part for part in Part.values if part in hidden]
    if parts == Part.values:
        raise BadInput("That hides the whole trace. Leave at least one part to look at.")
    return parts
