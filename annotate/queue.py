"""Which traces a person reads next, and how far they have come."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from django.db.models import Exists, OuterRef, QuerySet

from annotate.models import Assignment, Note
from annotate.rounds import is_read, unclaimed_traces
from core.models import Member
from core.text import roughly
from traces.models import Trace
from traces.store import traces_of, with_content

PACE_WINDOW = 20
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

    def progress(self) -> dict[str, int | str | None]:
        """`total` is null where the line is too long to count."""
        left = self.waiting.order_by().values("pk")[: LONGEST_QUEUE + 1].count()
        if left > LONGEST_QUEUE:
            return {"done": self.done, "total": None, "time_left": None}
        pace = _pace(self.finished_at)
        time_left = roughly(pace * left) if pace and left else None
        return {"done": self.done, "total": self.done + left, "time_left": time_left}


def reading_queue(member: Member, scope: str) -> Queue:
    """`round`: their share of the rounds. `unread`: what nobody has. `all`: what they have not."""
    own = Note.objects.filter(author=member.author)
    latest = list(own.order_by("-pk").values_list("created_at", flat=True)[:PACE_WINDOW])
    if scope == "round":
        assigned = Assignment.objects.filter(reader=member)
        unread = assigned.filter(~is_read())
        position = unread.filter(trace=OuterRef("pk")).order_by("pk").values("pk")[:1]
        waiting = Trace.objects.filter(pk__in=unread.values("trace"))
        open_rounds = unread.values("round") if unread.exists() else assigned.values("round")
        done = assigned.filter(is_read(), round__in=open_rounds).count()
        return Queue(waiting.alias(position=position).order_by("position"), done, latest)
    if scope == "all":
        waiting = traces_of(member).filter(~Exists(own.filter(trace=OuterRef("pk"))))
        return Queue(waiting, own.count(), latest)
    return Queue(unclaimed_traces(member), own.count(), latest)


def default_scope(member: Member) -> str:
    has_share = Assignment.objects.filter(~is_read(), reader=member).exists()
    return "round" if has_share else "unread"


def _pace(finished_at: Iterable[datetime]) -> timedelta | None:
    """The median gap, which a lunch break does not move."""
    gaps = [(later - earlier).total_seconds() for later, earlier in pairwise(finished_at)]
    return timedelta(seconds=median(gaps)) if len(gaps) >= 3 else None
