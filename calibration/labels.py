"""Give labels, and decide which one speaks for a trace."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from annotate.notes import checked_text
from annotate.queue import PACE_WINDOW, Queue
from calibration.models import Answer, Label, LabelRevision, Question
from core.errors import Conflict
from core.models import Author, Member, Role
from core.models.revised import Saved
from traces.models import Trace
from traces.store import traces_of

UNSURE = 'labelled "cannot tell"'
DISPUTED = "labelled differently by two people"


@dataclass(frozen=True)
class Standing:
    """The labels that count, by trace id, and how many traces have none that does, by reason."""

    labels: dict[str, LabelRevision]
    left_out: Counter[str]


def save_label(
    lead: Member,
    question: Question,
    trace: Trace,
    verdict: Answer,
    reason: str = "",
    *,
    based_on: int = 0,
) -> Label:
    lead.require(Role.LEAD)
    values = {"wording": question.wording, "verdict": verdict, "reason": checked_text(reason)}
    with transaction.atomic():
        label = locked_label(question, trace, lead.author)
        saved = label.edit(lead, values, based_on)
    if saved == Saved.SET_ASIDE:
        raise Conflict(
            f"Your label on {trace.external_id} was changed in another tab, and stays as saved "
            "there. What you wrote here is kept in its history."
        )
    return label


def own_label(lead: Member, question: Question, trace: Trace) -> Label | None:
    return question.labels.filter(trace=trace, author=lead.author).first()


def locked_label(question: Question, trace: Trace, author: Author) -> Label:
    return Label.objects.select_for_update().get_or_create(
        question=question, trace=trace, author=author, defaults={"wording": question.wording}
    )[0]


def labelling_queue(lead: Member, question: Question) -> Queue:
    lead.require(Role.LEAD)
    labelled = question.labels.filter(trace=OuterRef("pk"))
    own = question.labels.filter(author=lead.author).order_by("-pk")
    return Queue(
        waiting=traces_of(lead).filter(~Exists(labelled)),
        done=question.labels.values("trace").distinct().count(),
        finished_at=list(own.values_list("created_at", flat=True)[:PACE_WINDOW]),
    )


def standing_labels(question: Question) -> Standing:
    """A member outranks a name in a file, who outranks a model. Equals who differ settle nothing.

    Of a trace that came in again with new content, the latest labelled revision counts.
    """
    current = LabelRevision.objects.filter(label__question=question, number=F("label__revision"))
    members = set(question.project.members.values_list("author", flat=True))

    def rank(revision: LabelRevision) -> tuple[int, bool, bool]:
        label = revision.label
        return label.trace_id, label.author_id in members, not label.author.is_model

    by_trace: dict[str, list[LabelRevision]] = defaultdict(list)
    for revision in current.select_related("label__trace", "label__author").order_by("label"):
        by_trace[revision.label.trace.external_id].append(revision)

    standing = Standing({}, Counter())
    for external_id, revisions in by_trace.items():
        top = max(map(rank, revisions))
        sure = [each for each in revisions if rank(each) == top and each.verdict != Answer.UNSURE]
        if not sure:
            standing.left_out[UNSURE] += 1
        elif len({each.verdict for each in sure}) > 1:
            standing.left_out[DISPUTED] += 1
        else:
            standing.labels[external_id] = sure[0]
    return standing
