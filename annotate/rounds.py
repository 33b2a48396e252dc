"""Share a sample out between readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotate.models import Assignment, Note, Round
from core.errors import BadInput
from core.models import Member, Role
from core.projects import lock, members_of
from traces.models import Sample, Trace
from traces.samples import draw_sample
from traces.store import traces_of


@dataclass(frozen=True)
class Share:
    reader: str
    done: int
    total: int


def unclaimed_traces(member: Member) -> QuerySet[Trace]:
    """Nobody has read them, and nobody has been asked to."""
    return traces_of(member).filter(
        ~Exists(Note.objects.filter(trace=OuterRef("pk"))),
        ~Exists(Assignment.objects.filter(trace=OuterRef("pk"))),
    )


@transaction.atomic
def start_round(
    lead: Member,
    reader_ids: Sequence[int],
    *,
    size: int,
    method: Sample.Method = Sample.Method.RANDOM,
    only_unread: bool = True,
    seed: int | None = None,
) -> Round:
    lead.require(Role.LEAD)
    lock(lead.project)
    readers = list(members_of(lead).filter(pk__in=reader_ids))
    if not readers:
        raise BadInput("Pick at least one reader for the round.")
    traces = unclaimed_traces(lead) if only_unread else traces_of(lead)
    population = "unread traces" if only_unread else "traces"
    sample = draw_sample(lead, traces, population, size=size, method=method, seed=seed)
    number = Round.objects.filter(project=lead.project).count() + 1
    new = Round.objects.create(project=lead.project, number=number, sample=sample, started_by=lead)
    Assignment.objects.bulk_create(
        Assignment(round=new, trace_id=item.trace_id, reader=reader)
        for item, reader in zip(sample.items.order_by("pk"), cycle(readers))
    )
    return new


def rounds_of(member: Member) -> QuerySet[Round]:
    return Round.objects.filter(project=member.project).select_related("sample").order_by("-pk")


def is_read() -> Exists:
    """Whether an assignment's reader has finished its trace."""
    return Exists(Note.objects.filter(trace=OuterRef("trace"), author=OuterRef("reader__author")))


def shares_of(round: Round) -> list[Share]:
    per_reader = round.assignments.values_list("reader__author__name").annotate(
        done=Count("pk", filter=Q(is_read())), total=Count("pk")
    )
    return [Share(*row) for row in per_reader.order_by("reader__author__name")]
