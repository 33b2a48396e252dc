"""Leave to make a call: within the provider's limits and the job's cap, and not for a twin."""

import random
import time
from datetime import timedelta
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from core.errors import CouldNotFinish
from core.jobs.steps import Postponed, Stopped, held_claims
from core.llm.config import limits_of
from core.llm.messages import Request
from core.llm.prices import dollars, most_cost_of
from core.models import Claim, Job, Pace, Project
from core.models.jobs import LEASE

POLL_SECONDS = 0.1
# After this long a job's step gives its thread to other jobs, and comes back later.
PATIENCE_SECONDS = 2


def claim_call(project: Project, request: Request, request_hash: str, job: Job | None) -> Claim:
    """Waits for its turn. An identical request in flight is waited for too."""
    wanted = Claim(
        provider=request.model.provider, project=project, job=job, request_hash=request_hash
    )
    if job and job.spending_cap is not None:
        wanted.most_cost = most_cost_of(request)
    gives_way_at = time.monotonic() + PATIENCE_SECONDS
    while wait := _try_to_take(wanted):
        time.sleep(min(wait, PATIENCE_SECONDS))
        if job and time.monotonic() > gives_way_at:
            raise Postponed
        if job and not Job.objects.filter(pk=job.pk, state=Job.State.RUNNING).exists():
            raise Stopped
    held_claims.add(wanted.pk)
    return wanted


def release(claim: Claim) -> None:
    if claim.pk:
        held_claims.discard(claim.pk)
        claim.delete()


@transaction.atomic
def _try_to_take(wanted: Claim) -> float:
    """Saves the claim and returns 0, or returns the seconds to wait before trying again."""
    limits = limits_of(wanted.provider)
    pace, _ = Pace.objects.select_for_update().get_or_create(provider=wanted.provider)
    now = timezone.now()
    soon = POLL_SECONDS * random.uniform(0.5, 1.5)
    if wanted.job and wanted.most_cost and not _fits_cap(wanted.job, wanted.most_cost):
        return soon
    claims = Claim.objects.filter(provider=wanted.provider, leased_until__gt=now)
    in_flight = list(claims.values_list("project", "request_hash"))
    if len(in_flight) >= limits.at_once or (wanted.project_id, wanted.request_hash) in in_flight:
        return soon
    if limits.per_minute:
        if pace.next_call_at and pace.next_call_at > now:
            return (pace.next_call_at - now).total_seconds()
        pace.next_call_at = now + timedelta(minutes=1) / limits.per_minute
        pace.save()
    wanted.leased_until = now + LEASE
    wanted.save()
    return 0


def _fits_cap(job: Job, most_cost: Decimal) -> bool:
    """Calls in flight count at the most they can cost, so that the cap is never passed."""
    job = Job.objects.select_for_update().get(pk=job.pk)
    in_flight = Claim.objects.filter(job=job, leased_until__gt=timezone.now())
    reserved = list(in_flight.values_list("most_cost", flat=True))
    if job.spending_cap is None or job.spent + sum(reserved) + most_cost <= job.spending_cap:
        return True
    if reserved:
        return False
    cap = dollars(job.spending_cap)
    if not job.spent:
        raise CouldNotFinish(
            f"The next call could cost more than the whole spending cap ({cap}). "
            "Start the run again with a higher cap."
        )
    raise CouldNotFinish(
        f"The spending cap of {cap} is reached: {dollars(job.spent)} spent, and the next call "
        f"could pass it. Finished work is kept. Going on spends up to {cap} more."
    )
