"""Narrow down traces by what they hold themselves. `firstfault.finding` adds the later stages."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Count, F, Max, QuerySet

from core.errors import BadInput
from traces.facets import having
from traces.models import Trace

Traces = QuerySet[Trace]

ORDERS: dict[str, tuple[str, list[Any]]] = {
    "": ("As imported", ["pk"]),
    "newest": ("Newest first", [F("created_at").desc(nulls_last=True), "-pk"]),
    "oldest": ("Oldest first", [F("created_at").asc(nulls_last=True), "pk"]),
    "edited": ("Most edited first", [F("edit_distance").desc(nulls_last=True), "pk"]),
}


def values_by_field(conditions: Iterable[str]) -> dict[str, list[str]]:
    wanted = defaultdict(list)
    for condition in conditions:
        field, _, value = (part.strip() for part in condition.partition("="))
        if not (field and value):
            raise BadInput(f'Write "{condition}" as FIELD=VALUE, such as plan=pro.')
        wanted[field].append(value)
    return wanted


def with_metadata(traces: Traces, conditions: Iterable[str]) -> Traces:
    """Each is `FIELD=VALUE`. All fields must fit, and any of one field's values will do."""
    narrowed = traces
    for field, values in values_by_field(conditions).items():
        narrowed = narrowed.filter(having(traces, field, values))
    return narrowed


def since(traces: Traces, day: date) -> Traces:
    return traces.filter(created_at__gte=datetime.combine(day, time.min, UTC))


def until(traces: Traces, day: date) -> Traces:
    return traces.filter(created_at__lte=datetime.combine(day, time.max, UTC))


def crashed(traces: Traces) -> Traces:
    return traces.filter(crashed_with__gt="")


def crash_groups(traces: Traces) -> QuerySet[Trace, Any]:
    """By function and error, the largest first. Each names one `example` trace."""
    groups = crashed(traces).values("crashed_in", "crashed_with")
    counted = groups.annotate(count=Count("pk"), latest=Max("created_at"), example=Max("pk"))
    return counted.order_by("-count", "example")


def in_order(traces: Traces, order: str) -> Traces:
    if order not in ORDERS:
        raise BadInput(f'Traces cannot be sorted by "{order}".')
    return traces.order_by(*ORDERS[order][1])
