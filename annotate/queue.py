"""Which traces a person reads next, and how far they have come."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet

from annotate.models import Assignment, Note, Outcome
from annotate.notes import has_note, left_for_later
from annotate.pace import PACE_WINDOW, finishing_times, time_for
from annotate.rounds import SEEN, seen_by_anyone, unclaimed_traces
from core.models import Member
from traces.models import Trace
from traces.store import traces_of, with_content

__all__ = ["PACE_WINDOW", "SCOPES", "Queue", "default_scope", "reading_queue"]

# Their share of the rounds; what nobody has read; what they have not; what they left for later.
SCOPES = ("round", "unread", "all", "later")
# Nobody reads more in one go, so counting further would only slow a large project down.
LONGEST_QUEUE = 1_000


@dataclass(frozen=True)
class Queue:
    """A person's line of traces, for reading or for labelling."""

    waiting: QuerySet[Trace]
    done: int
    finished_at: list[datetime]  # of their latest few, newest first

    def next_traces(self, count: int, without: Collection[int] = ()) -> list[Trace]:
        ids = list(self.waiting.exclude(pk__in=without).values_list("pk", flat=True)[:count])
        traces = with_content(Trace.objects.all()).in_bulk(ids)
        return [traces[pk] for pk in ids]

    def progress(self, without: Collection[int] = ()) -> dict[str, int | str | None]:
        """`total` leaves out those `without`, and is null where the line is too long to count."""
        rest = self.waiting.exclude(pk__in=without).order_by()
        left = rest.values("pk")[: LONGEST_QUEUE + 1].count()
        if left > LONGEST_QUEUE:
            return {"done": self.done, "total": None, "time_left": None}
        time_left = time_for(left + len(without), self.finished_at)
        return {"done": self.done, "total": self.done + left, "time_left": time_left}


def reading_queue(member: Member, scope: str) -> Queue:
    own = Note.objects.filter(author=member.author)
    times = finishing_times(member)
    if scope == "later":
        return Queue(Trace.objects.filter(pk__in=left_for_later(member)).order_by("pk"), 0, times)
    if scope == "round":
        return Queue(*_share(member), times)
    waiting = unclaimed_traces(member)
    if scope == "all":
        waiting = traces_of(member).filter(~Exists(seen_by_anyone().filter(author=member.author)))
    return Queue(waiting, own.exclude(outcome=Outcome.UNDONE).count(), times)


def default_scope(member: Member) -> str:
    has_share = Assignment.objects.filter(~has_note(*SEEN), reader=member).exists()
    return "round" if has_share else "unread"


def _share(member: Member) -> tuple[QuerySet[Trace], int]:
    """What waits in their open rounds, and how much of those, or else of the latest, is done."""
    assigned = Assignment.objects.filter(reader=member)
    unseen = assigned.filter(~has_note(*SEEN))
    rounds = set(unseen.values_list("round", flat=True).distinct()) or set(
        assigned.order_by("-round").values_list("round", flat=True)[:1]
    )
    position = Assignment.objects.filter(reader=member, trace=OuterRef("pk")).order_by("pk")
    waiting = Trace.objects.filter(pk__in=unseen.values("trace"))
    in_order = waiting.alias(position=position.values("pk")[:1]).order_by("position")
    return in_order, assigned.filter(has_note(*SEEN), round__in=rounds).count()
