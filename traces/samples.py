"""Draw a frozen sample."""

import random
import secrets

from django.db import transaction
from django.db.models import QuerySet

from core.errors import BadInput
from core.lookup import one
from core.models import Member, Role
from traces.models import Sample, SampleItem, Trace
from traces.store import traces_of


def samples_of(lead: Member) -> QuerySet[Sample]:
    lead.require(Role.LEAD)
    return Sample.objects.filter(project=lead.project).order_by("-pk")


def sample_for(lead: Member, sample_id: int | str) -> Sample:
    return one(samples_of(lead), "such sample", pk=sample_id)


@transaction.atomic
def draw_sample(
    lead: Member,
    traces: QuerySet[Trace],
    population: str,
    *,
    size: int,
    method: Sample.Method = Sample.Method.RANDOM,
    seed: int | None = None,
) -> Sample:
    """Up to `size` of `traces`, which `population` describes in words."""
    lead.require(Role.LEAD)
    ids = list(traces.filter(project=lead.project).order_by("pk").values_list("pk", flat=True))
    if not ids:
        raise BadInput(f"There are no {population} to draw from.")
    seed = secrets.randbelow(10**9) if seed is None else seed
    size = min(size, len(ids))
    drawn = random.Random(seed).sample(ids, size) if method == Sample.Method.RANDOM else ids[:size]
    sample = Sample.objects.create(
        project=lead.project,
        method=method,
        seed=seed,
        population=population,
        population_size=len(ids),
        is_filtered=len(ids) < traces_of(lead).count(),
    )
    SampleItem.objects.bulk_create(SampleItem(sample=sample, trace_id=pk) for pk in drawn)
    return sample
