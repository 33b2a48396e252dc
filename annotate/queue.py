"""Which traces a person reads next, and how far they have come."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from annotate.models import Assignment, Note
from annotate.notes import has_note, left_for_later
from annotate.pace import finishing_times, time_for
from annotate.rounds import SEEN, seen_by_anyone, unclaimed_traces
from core.models import Member
from traces.models import Trace
from traces.store import traces_of, with_content

# Their share of the rounds; what nobody has read; what they have not; what they left for later.
SCOPES = ("round", "unread", "all", "later")
# Nobody reads more in one go, so counting further would only slow a large project down.
LONGEST_QUEUE = 1_000


@dataclass(frozen=True)
class Ahead:
    traces: list[Trace]
    beyond: int | None  # how many more wait; None where the line is too long to count
    time_left: str | None


@dataclass(frozen=True)
class Queue:
    """A person's line of traces, for reading or for labelling."""

    waiting: QuerySet[Trace]
    count_done: Callable[[], int]
    finished_at: list[datetime]  # of their latest few, newest first
    is_in_id_order: bool = False

    def ahead(self, count: int, held: Collection[int] = (), after: int = 0) -> Ahead:
        """The next traces besides those `held`. `after` is the id of the last one fetched.

        Going on from there saves stepping over all that was ever read. Near the end the whole
        line is searched again, for traces that have come back into it.
        """
        ids = []
        if after and self.is_in_id_order:
            ids = _first_ids(self.waiting.filter(pk__gt=after), held)
        if len(ids) <= count:
            ids = _first_ids(self.waiting, held)
        found = with_content(Trace.objects.all()).in_bulk(ids[:count])
        traces = [found[pk] for pk in ids[:count]]
        if len(ids) > LONGEST_QUEUE:
            return Ahead(traces, None, None)
        time_left = time_for(len(ids) + len(held), self.finished_at)
        return Ahead(traces, len(ids) - len(traces), time_left)


def reading_queue(member: Member, scope: str) -> Queue:
    times = finishing_times(member)
    if scope == "round":
        return Queue(_unseen_share(member), lambda: _done_of_share(member), times)
    if scope == "later":
        waiting = Trace.objects.filter(pk__in=left_for_later(member)).order_by("pk")
        return Queue(waiting, lambda: 0, times)
    if scope == "all":
        waiting = traces_of(member).filter(~Exists(seen_by_anyone().filter(author=member.author)))
    else:
        waiting = unclaimed_traces(member)
    return Queue(waiting, lambda: _seen_by(member).count(), times, is_in_id_order=True)


def default_scope(member: Member) -> str:
    has_share = Assignment.objects.filter(~has_note(*SEEN), reader=member).exists()
    return "round" if has_share else "unread"


def _first_ids(traces: QuerySet[Trace], without: Collection[int]) -> list[int]:
    ids = traces.values_list("pk", flat=True)[: LONGEST_QUEUE + 1 + len(without)]
    return [pk for pk in ids if pk not in without]


def _seen_by(member: Member) -> QuerySet[Note]:
    return Note.objects.filter(author=member.author, outcome__in=SEEN)


def _unseen_share(member: Member) -> QuerySet[Trace]:
    assigned = Assignment.objects.filter(reader=member)
    unseen = assigned.filter(~Exists(_seen_by(member).filter(trace=OuterRef("trace"))))
    position = assigned.filter(trace=OuterRef("pk")).order_by("pk").values("pk")[:1]
    return Trace.objects.filter(pk__in=unseen.values("trace")).order_by(Subquery(position))


def _done_of_share(member: Member) -> int:
    """In their open rounds, or else in the latest."""
    assigned = Assignment.objects.filter(reader=member)
    rounds = set(assigned.filter(~has_note(*SEEN)).values_list("round", flat=True).distinct())
    rounds = rounds or set(assigned.order_by("-round").values_list("round", flat=True)[:1])
    return assigned.filter(has_note(*SEEN), round__in=rounds).count()
