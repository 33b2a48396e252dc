"""Reading the trace store."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db.models import QuerySet

from core.lookup import one
from core.models import Member
from traces.models import Trace

Item = TypeVar("Item")


def traces_of(member: Member) -> QuerySet[Trace]:
    """The latest revision of each trace, in the order they came in."""
    return Trace.objects.filter(project=member.project, state=Trace.State.CURRENT).order_by("pk")


def revisions_of(member: Member) -> QuerySet[Trace]:
    return Trace.objects.filter(project=member.project).exclude(state=Trace.State.HIDDEN)


def trace_for(member: Member, trace_id: int | str) -> Trace:
    return one(with_content(revisions_of(member)), "such trace", pk=trace_id)


def with_content(traces: QuerySet[Trace]) -> QuerySet[Trace]:
    return traces.select_related("body").defer("body__raw")


def traces_named(member: Member, external_ids: Iterable[str]) -> dict[str, Trace]:
    return {
        trace.external_id: trace
        for names in batches(set(external_ids))
        for trace in traces_of(member).filter(external_id__in=names).order_by()
    }


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Small enough for one `IN (...)` on either database."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
