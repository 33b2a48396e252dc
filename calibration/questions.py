"""Questions: one for one failure mode, answered pass or fail."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from calibration.models import Question
from core.errors import BadInput
from core.lookup import one
from core.models import Member, Role
from core.projects import clean_name, lock
from taxonomy.models import Mode


def questions_of(lead: Member) -> QuerySet[Question]:
    lead.require(Role.LEAD)
    return Question.objects.filter(project=lead.project).select_related("mode").order_by("pk")


def question_for(lead: Member, question_id: int | str) -> Question:
    return one(questions_of(lead), "such question", pk=question_id)


def question_named(lead: Member, name: str) -> Question:
    known = ", ".join(questions_of(lead).values_list("name", flat=True))
    advice = f"This project has: {known}" if known else "`labels import` creates one"
    return one(questions_of(lead), f'question "{name}". {advice}', name=" ".join(name.split()))


@transaction.atomic
def create_question(
    lead: Member, text: str, *, name: str = "", mode: Mode | None = None
) -> Question:
    lock(lead.project)
    taken = set(questions_of(lead).values_list("name", flat=True))
    if not name:
        name = slugify(mode.name if mode else text)[:40].strip("-") or "question"
        name = f"{name}-{len(taken) + 1}" if name in taken else name
    name = clean_name(name, "question")
    if name in taken:
        raise BadInput(f'There is already a question named "{name}". Choose another name.')
    question = Question.objects.create(project=lead.project, name=name, mode=mode)
    question.wordings.create(number=1, text=text.strip() or name, written_by=lead)
    return question


def ensure_question(lead: Member, name: str, text: str = "") -> Question:
    known = questions_of(lead).filter(name=clean_name(name, "question")).first()
    return known or create_question(lead, text, name=name)
