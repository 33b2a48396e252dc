"""What counts as recent traffic, and a fair look at it that stays quick."""

from dataclasses import dataclass

from core.models import Member
from production.periods import EARLIEST_DAY, RECENT, Period, today
from traces.filters import Traces, since, until
from traces.models.indexes import SPARSE, one_in
from traces.store import traces_of

LATEST_UNDATED = 2000
# Primes, so that traces that take turns in some pattern are still surveyed evenly.
STEPS = (1, 3, 7, 13, 31, 61, 127, 251, 509, 1021, 2039, 4093)
STEPS_WITHOUT_INDEX = 7


@dataclass(frozen=True)
class Recent:
    traces: Traces
    words: str  # they can follow "traces"


def dated_span(member: Member) -> Period | None:
    """From the first trace to the latest, leaving out dates that cannot be true."""
    dated = dated_in(member, Period(EARLIEST_DAY, today())).order_by("created_at")
    dates = dated.values_list("created_at", flat=True)
    first, last = dates.first(), dates.last()
    return Period(first.date(), last.date()) if first and last else None


def dated_in(member: Member, period: Period) -> Traces:
    return until(since(traces_of(member), period.first), period.last).order_by()


def recent_traffic(member: Member) -> Recent:
    """The last four weeks that have traces; the latest to come in, where those carry no date."""
    traces = traces_of(member)
    latest = traces.only("created_at").last()
    if latest and latest.created_at and (span := dated_span(member)):
        period = span.latest(RECENT)
        return Recent(dated_in(member, period), f"of {period}")
    older = traces.reverse().values_list("pk", flat=True)[LATEST_UNDATED : LATEST_UNDATED + 1]
    return Recent(traces.filter(pk__gt=max(older, default=0)), "that came in last")


def thinned(traces: Traces, most: int) -> tuple[Traces, int]:
    """One in so many of them, and how many that is. Of very many, only an index's few are read."""
    sparse = traces.filter(one_in(SPARSE))
    if (total := sparse.count()) * SPARSE > most * STEPS_WITHOUT_INDEX:
        traces, unit = sparse, SPARSE
    else:
        total, unit = traces.count(), 1
    step = unit * next((each for each in STEPS if total <= each * most), STEPS[-1])
    return traces.filter(one_in(step)), step
