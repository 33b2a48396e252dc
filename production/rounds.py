"""Send a team back to reading."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotate.models import Round
from annotate.rounds import start_round, unclaimed_traces
from core.errors import BadInput
from core.models import Member, Role
from core.projects import lock
from production.standing import lowest_confidence
from production.traffic import recent_traffic
from traces.models import Sample, SampleItem
from traces.samples import draw_sample
from traces.store import traces_of

LOWEST_ROUND, REFRESH_ROUND = 20, 100


@transaction.atomic
def start_lowest_round(lead: Member) -> Round:
    """Picked for their verdicts, so the round shows how things fail and never how often."""
    lead.require(Role.LEAD)
    lock(lead.project)
    is_unread = Exists(unclaimed_traces(lead).filter(pk=OuterRef("trace")))
    if not (lowest := lowest_confidence(lead, LOWEST_ROUND, is_unread)):
        raise BadInput("Every trace with a low confidence has been read, or is in a round.")
    sample = Sample.objects.create(
        project=lead.project,
        method=Sample.Method.PICKED,
        seed=0,
        population="traces",  # readers see this, and must not be told what a judge thought
        population_size=traces_of(lead).count(),
    )
    SampleItem.objects.bulk_create(SampleItem(sample=sample, trace=each.trace) for each in lowest)
    return start_round(lead, [lead.pk], sample_id=sample.pk)


@transaction.atomic
def start_refresh(lead: Member) -> Round:
    lead.require(Role.LEAD)
    lock(lead.project)
    recent = recent_traffic(lead)
    unread = unclaimed_traces(lead) & recent.traces
    sample = draw_sample(lead, unread, f"unread traces {recent.words}", size=REFRESH_ROUND)
    return start_round(lead, [lead.pk], sample_id=sample.pk)
