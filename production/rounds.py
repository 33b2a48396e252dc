"""Rounds of reading that start from production: the lowest confidence, and the monthly refresh."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotate.models import Round
from annotate.rounds import rounds_of, start_round, unclaimed_traces
from core.errors import BadInput
from core.models import Member, Role
from core.projects import lock_project
from production.confidence import lowest_confidence, monitors_of
from production.traffic import recent_traffic
from traces.models import Sample, SampleItem
from traces.samples import draw_sample
from traces.store.counting import trace_count

LOWEST_ROUND, REFRESH_ROUND = 20, 100
REFRESH_EVERY = timedelta(days=30)


@transaction.atomic
def start_lowest_round(lead: Member) -> Round:
    """Start a round of the unread traces with the lowest confidence.

    They are picked for their verdicts, so the round shows how things fail and never how often.
    """
    lead.require(Role.LEAD)
    lock_project(lead.project)
    is_unread = Exists(unclaimed_traces(lead).filter(pk=OuterRef("trace")))
    lowest = lowest_confidence(lead, LOWEST_ROUND, is_unread)
    if not lowest:
        raise BadInput("Every trace with a low confidence has been read, or is in a round.")
    sample = Sample.objects.create(
        project=lead.project,
        method=Sample.Method.PICKED,
        seed=0,
        population="traces",  # readers see this, and must not be told what a judge thought
        population_size=trace_count(lead.project),
    )
    SampleItem.objects.bulk_create(SampleItem(sample=sample, trace=each.trace) for each in lowest)
    return start_round(lead, [lead.pk], sample_id=sample.pk)


def last_fair_round(lead: Member) -> Round | None:
    """Return the latest round whose traces were drawn at random."""
    by_chance = (Sample.Method.RANDOM, Sample.Method.STRATIFIED)
    return rounds_of(lead).filter(sample__method__in=by_chance).first()


def is_refresh_due(lead: Member) -> bool:
    """Tell whether it is time for a fair round, and there is anything to read.

    It is a month after the last fair round or, without one, after the first monitor started.
    """
    last_round = last_fair_round(lead)
    first_monitor = monitors_of(lead).first()
    if last_round:
        since = last_round.created_at
    elif first_monitor:
        since = first_monitor.started_at
    else:
        return False
    return since < timezone.now() - REFRESH_EVERY and unclaimed_traces(lead).exists()


@transaction.atomic
def start_refresh(lead: Member) -> Round:
    """Start a round on a random sample of recent unread traces."""
    lead.require(Role.LEAD)
    lock_project(lead.project)
    recent = recent_traffic(lead)
    unread = unclaimed_traces(lead) & recent.traces
    if not unread.exists():
        raise BadInput(
            "There is nothing new to read: every recent trace has been read, or is in a round. "
            "Import newer traces, then start the refresh."
        )
    sample = draw_sample(lead, unread, f"unread traces {recent.words}", size=REFRESH_ROUND)
    return start_round(lead, [lead.pk], sample_id=sample.pk)
