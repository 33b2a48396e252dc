"""Create, find and reword questions. Each is about one failure mode, and has a pass or a fail."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from annotate.notes import validated_note_text
from calibration.labels.labelling import reinstate_labels
from calibration.measurements.trust import update_mode_status
from calibration.models import LabelRevision, Part, Question, Wording
from calibration.models.labels import unspaced
from calibration.piles.splitting import assign_piles_to_new_labels
from core.errors import BadInput, Conflict
from core.models import Member, Role
from core.models.archivable import called, require_free_name
from core.models.lookup import get_or_not_found
from core.projects import clean_name, lock_project
from core.text import numbered, storable
from taxonomy.models import Mode
from traces.models import Sample

SHOW_EXPECTED = (
    "This question's labellers did not see it, and a judge must see what they saw. Reword the "
    "question with “Show the expected answer” ticked, or ask a new one."
)

# The audit entries whose detail is a question's name, and must change with it.
LOGGED_BY_NAME = (
    "export_sealed_labels",
    "rename_question",
    "archive_question",
    "bring_back_question",
    "merge_question",
)


def questions_of(lead: Member) -> QuerySet[Question]:
    """Return the project's questions that are not archived, oldest first."""
    return questions_ever_of(lead).filter(archived_at=None)


def questions_ever_of(lead: Member) -> QuerySet[Question]:
    """Return the project's questions with the archived ones, oldest first."""
    lead.require(Role.LEAD)
    return Question.objects.filter(project=lead.project).select_related("mode").order_by("pk")


def with_wordings(questions: QuerySet[Question]) -> list[Question]:
    """Fetch questions together with today's wording of each, for a page that lists them."""
    wordings = Wording.objects.filter(question__in=questions).order_by("number")
    fetched = list(questions)
    latest = {wording.question_id: wording for wording in wordings}
    for question in fetched:
        question.wording = latest[question.pk]
    return fetched


def question_for(lead: Member, question_id: int | str) -> Question:
    """Return the question with this id, or raise `NotFound`."""
    return get_or_not_found(questions_ever_of(lead), "such question", pk=question_id)


def question_to_label(member: Member, question_id: int) -> Question:
    """Return a question that the member may label. A reviewer must have been asked to."""
    if member.is_lead:
        return question_for(member, question_id)
    asked = Question.objects.filter(project=member.project, requests__labeller=member)
    if not asked.filter(pk=question_id).exists():
        member.require(Role.LEAD)
    return get_or_not_found(asked, "such question", pk=question_id)


def find_question(lead: Member, words: str) -> Question | None:
    """Return the question that has or had this name, or else the one with exactly this wording."""
    named = called(questions_ever_of(lead), " ".join(storable(words).split()))
    if named:
        return named
    text = unspaced(words)
    worded = [each for each in questions_ever_of(lead) if unspaced(each.wording.text) == text]
    worded = [each for each in worded if not each.is_archived] or worded
    if len(worded) > 1:
        names = ", ".join(each.name for each in worded)
        raise BadInput(f"Several questions have that wording. Give the name of one: {names}.")
    return worded[0] if worded else None


def question_named(lead: Member, name: str) -> Question:
    """Return the question with this name or wording, or raise an error that lists the names."""
    found = find_question(lead, name)
    if found:
        return found
    known = ", ".join(questions_of(lead).values_list("name", flat=True))
    advice = f"This project has: {known}" if known else "`labels import` creates one"
    return get_or_not_found(
        questions_of(lead), f'question "{name}". {advice}', name=" ".join(name.split())
    )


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
    """Create a question with its first wording. Without a `name`, it gets one of its own."""
    lock_project(lead.project)
    others = list(questions_ever_of(lead))
    taken = {each for other in others for each in other.names}
    if not name:
        stem = name_stem(mode.name if mode else text)
        name = next(name for name in numbered(stem) if name not in taken)
    name = clean_name(name, "question")
    require_free_name(others, name, "question")
    question = Question.objects.create(project=lead.project, name=name, mode=mode)
    question.wordings.create(
        number=1,
        text=validated_note_text(text) or name,
        hidden=_validated_hidden_parts(hidden),
        shows_expected=shows_expected,
        written_by=lead,
    )
    return question


def name_stem(words: str) -> str:
    """Return the name that a question takes from its mode or text, before any number is added."""
    return slugify(words)[:40].strip("-") or "question"


def ensure_question(lead: Member, name: str, text: str = "") -> Question:
    """Return the question with this name, creating it if there is none."""
    known = called(questions_ever_of(lead), clean_name(name, "question"))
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
    based_on: int | None = None,
) -> Wording:
    """Give a question a new wording. `based_on` is the number of the one that was on screen.

    Labels count while the question means what it did when they were given, so those of an earlier
    wording come back with it.
    """
    lead.require(Role.LEAD)
    lock_project(lead.project)
    last = question.wordings.latest("number")
    text = validated_note_text(text)
    sight = {
        "hidden": last.hidden if hidden is None else _validated_hidden_parts(hidden),
        "shows_expected": last.shows_expected if shows_expected is None else shows_expected,
    }
    if not text:
        raise BadInput("Write the question.")
    if (text, sight) == (last.text, last.sight):
        return last
    if based_on not in (None, last.number):
        raise Conflict(
            f"Somebody has reworded it meanwhile, to “{last.text}”. Check yours, and save again."
        )
    if same_meaning and sight != last.sight:
        raise BadInput("Showing other parts of a trace changes what the question means.")
    meaning = _meaning_of(question, text, sight, last.meaning if same_meaning else None)
    question.wording = question.wordings.create(
        number=last.number + 1, meaning=meaning, text=text, written_by=lead, **sight
    )
    if same_meaning:
        # The new text may repeat an earlier wording. The last one then means the same as that.
        question.wordings.filter(meaning=last.meaning).update(meaning=meaning)
    reinstate_labels(question)
    assign_piles_to_new_labels(question)
    update_mode_status(question)
    return question.wording


def _meaning_of(question: Question, text: str, sight: dict[str, Any], stated: int | None) -> int:
    """Return the meaning of a wording that reads the same, or else `stated`, or a new one."""
    wordings = list(question.wordings.order_by("-number"))
    for wording in wordings:
        if wording.reads_as(text, sight):
            return wording.meaning
    return stated or 1 + max(wording.meaning for wording in wordings)


def show_expected(lead: Member, question: Question) -> None:
    """Make a question show the expected answer, which a rubric needs.

    This is refused once someone has labelled here without seeing the expected answer.
    """
    last = question.wordings.latest("number")
    if last.shows_expected:
        return
    if why := why_expected_stays_hidden(question):
        raise BadInput(why)
    question.wording = question.wordings.create(
        number=last.number + 1,
        meaning=last.meaning,
        text=last.text,
        hidden=last.hidden,
        shows_expected=True,
        written_by=lead,
    )


def why_expected_stays_hidden(question: Question) -> str:
    """Say why `show_expected` would be refused, or return "" if it would not."""
    last = question.wordings.latest("number")
    given_here = LabelRevision.objects.filter(label__question=question, from_file=False)
    if last.shows_expected or not given_here.filter(wording__meaning=last.meaning).exists():
        return ""
    return f"A rubric reads the expected answer. {SHOW_EXPECTED}"


def describe_showing_expected(question: Question) -> str:
    """Say what `show_expected` has just done to a question."""
    return (
        f"The question now shows labellers the expected answer, as wording "
        f"{question.wording.number} under your name. No label stopped counting."
    )


def label_from(lead: Member, question: Question, sample: Sample | None) -> None:
    """Choose the sample that the next traces to label come from. None is the whole project."""
    lead.require(Role.LEAD)
    question.sample = sample
    question.save(update_fields=["sample"])


def _validated_hidden_parts(hidden: Collection[str]) -> list[str]:
    parts = [part for part in Part.values if part in hidden]
    if parts == Part.values:
        raise BadInput("That hides the whole trace. Leave at least one part to look at.")
    return parts
