"""Draw samples of traces. A sample is frozen: later imports do not change it."""

import random
import secrets
from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from core.errors import BadInput
from core.models import Member, Role
from core.models.lookup import get_or_not_found
from traces.models import Sample, SampleItem, Trace
from traces.search.answer_patterns import AnswerPattern
from traces.search.facets import values_by_trace
from traces.store.counting import trace_count

Method = Sample.Method


def samples_of(lead: Member) -> QuerySet[Sample]:
    """Return the project's samples, the newest first."""
    lead.require(Role.LEAD)
    return Sample.objects.filter(project=lead.project).order_by("-pk")


def sample_for(lead: Member, sample_id: int | str) -> Sample:
    """Return one of the project's samples, or raise `NotFound`."""
    return get_or_not_found(samples_of(lead), "such sample", pk=sample_id)


def draw_sample(
    lead: Member,
    traces: QuerySet[Trace],
    population: str,
    *,
    size: int,
    method: Method = Method.RANDOM,
    seed: int | None = None,
    field: str = "",
    pattern: AnswerPattern | None = None,
    picked_by: str = "",
) -> Sample:
    """Draw a sample of up to `size` of `traces`, which `population` describes in words.

    A stratified sample needs a metadata `field`. A `pattern` narrows the population further.
    `picked_by` names what chose `traces`, if more than their own content did.
    """
    lead.require(Role.LEAD)
    if size < 1:
        raise BadInput("A sample needs at least one trace.")
    traces = traces.filter(project=lead.project).order_by("pk")
    if method == Method.MOST_EDITED:
        traces = traces.filter(edit_distance__gt=0).order_by("-edit_distance", "pk")
        population += " that were edited before sending"
    ids = list(traces.values_list("pk", flat=True))
    if pattern:
        ids = pattern.among(ids)
        population += f" {pattern.words}"
    if not ids:
        raise BadInput(f"There are no {population} to draw from.")

    seed = secrets.randbelow(10**9) if seed is None else seed
    size = min(size, len(ids))
    chance = random.Random(seed)
    if method == Method.RANDOM:
        drawn = chance.sample(ids, size)
    elif method == Method.STRATIFIED:
        drawn = in_proportion(ids, _strata(traces, field), size, chance)
    else:
        drawn = ids[:size]
    with transaction.atomic():
        sample = Sample.objects.create(
            project=lead.project,
            method=method,
            field=field if method == Method.STRATIFIED else "",
            seed=seed,
            population=population,
            population_size=len(ids),
            is_filtered=len(ids) < trace_count(lead.project),
            picked_by=picked_by,
        )
        SampleItem.objects.bulk_create(SampleItem(sample=sample, trace_id=pk) for pk in drawn)
    return sample


def describe_shortfall(sample: Sample, asked_for: int) -> str:
    """Say that a new sample is smaller than was asked for, or return "" if it is not."""
    if sample.population_size >= asked_for:
        return ""
    return (
        f"You asked for {asked_for:,} traces, and got all that there were to draw from: "
        f"{sample.population_size:,}."
    )


def in_proportion(
    ids: list[int], strata: Mapping[int, str], size: int, chance: random.Random
) -> list[int]:
    """Draw a stratified sample, in even steps from a random start through the sorted strata.

    Each stratum gets its share, rounded up or down, and yet every trace has the same chance. So a
    plain rate in the sample needs no weights, however small a stratum is.
    """
    line = sorted(chance.sample(ids, len(ids)), key=lambda pk: strata.get(pk, ""))
    start = chance.randrange(len(line))
    drawn = [line[(start + step * len(line)) // size] for step in range(size)]
    chance.shuffle(drawn)  # whoever stops halfway has still read a fair sample
    return drawn


def _strata(traces: QuerySet[Trace], field: str) -> dict[int, str]:
    """Return each trace's value of the field that a stratified sample follows."""
    if not field:
        raise BadInput("Name the field whose proportions the sample should keep.")
    strata = values_by_trace(traces, field)
    if not strata:
        raise BadInput(f'None of these traces has a field "{field}".')
    return strata
