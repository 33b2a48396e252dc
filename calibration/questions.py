"""Questions: one for one failure mode, answered pass or fail."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from annotate.notes import checked_text
from calibration.models import LabelRevision, Part, Question, Wording
from calibration.trust import update_mode_status
from core.errors import BadInput
from core.lookup import one
from core.models import Member, Role
from core.projects import clean_name, lock
from core.text import numbered
from taxonomy.models import Mode
from traces.models import Sample

SHOW_EXPECTED = (
    "This question's labellers did not see it, and a judge must see what they saw. Reword the "
    "question with “Show the expected answer” ticked, or ask a new one."
)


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
    shows_expected: bool = False,
) -> Question:
    lock(lead.project)
    taken = set(questions_of(lead).values_list("name", flat=True))
    if not name:
        stem = slugify(mode.name if mode else text)[:40].strip("-") or "question"
        name = next(name for name in numbered(stem) if name not in taken)
    name = clean_name(name, "question")
    if name in taken:
        raise BadInput(f'There is already a question named "{name}". Choose another name.')
    question = Question.objects.create(project=lead.project, name=name, mode=mode)
    question.wordings.create(
        number=1,
        text=checked_text(text) or name,
        hidden=_parts(hidden),
        shows_expected=shows_expected,
        written_by=lead,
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
    shows_expected: bool | None = None,
) -> Wording:
    """Unless the meaning is the same, earlier labels stop counting until they are given again."""
    lead.require(Role.LEAD)
    lock(lead.project)
    last, text = question.wordings.latest("number"), checked_text(text)
    sight = {
        "hidden": last.hidden if hidden is None else _parts(hidden),
        "shows_expected": last.shows_expected if shows_expected is None else shows_expected,
    }
    if not text:
        raise BadInput("Write the question.")
    if (text, sight) == (last.text, last.sight):
        return last
    if same_meaning and sight != last.sight:
        raise BadInput("Showing other parts of a trace changes what the question means.")
    question.wording = question.wordings.create(
        number=last.number + 1,
        meaning=last.meaning + (not same_meaning),
        text=text,
        written_by=lead,
        **sight,
    )
    update_mode_status(question)
    return question.wording


def show_expected(lead: Member, question: Question) -> None:
    """For a rubric. Refused once someone has labelled here without seeing the expected answer."""
    last = question.wordings.latest("number")
    if last.shows_expected:
        return
    given_here = LabelRevision.objects.filter(label__question=question, from_file=False)
    if given_here.filter(wording__meaning=last.meaning).exists():
        raise BadInput(f"A rubric reads the expected answer. {SHOW_EXPECTED}")
    question.wording = question.wordings.create(
        number=last.number + 1,
        meaning=last.meaning,
        text=last.text,
        hidden=last.hidden,
        shows_expected=True,
        written_by=lead,
    )


def label_from(lead: Member, question: Question, sample: Sample | None) -> None:
    lead.require(Role.LEAD)
    question.sample = sample
    question.save(update_fields=["sample"])


def _parts(hidden: Collection[str]) -> list[str]:
    parts = [part for part in Part.values if part in hidden]
    if parts == Part.values:
        raise BadInput("That hides the whole trace. Leave at least one part to look at.")
    return parts
