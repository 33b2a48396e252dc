"""A claim is a worker's permission to make one call.

It is given only within the provider's limits and the job's spending cap, and never while another
worker is making the same call.
"""

import random
import time
from datetime import timedelta
from decimal import ROUND_UP, Decimal
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from core.errors import CapReached
from core.jobs.spending import CAP_TOO_LOW
from core.jobs.steps import Postponed, held_claims, unpaused_jobs
from core.llm.config import Limits, limits_of
from core.llm.messages import Request
from core.llm.prices import dollars, most_cost_of
from core.models import Claim, Job, ModelCall, Pace, Project
from core.models.jobs import LEASE

POLL_SECONDS = 0.1
# After this long a job's step gives its thread to other jobs, and comes back later.
PATIENCE_SECONDS = 2


# One statement, since it runs for every call: the stored reply's id, the number of calls in
# flight, and how many of those are this same request.
_CALLS_QUERY = """
    SELECT
        (SELECT id FROM core_modelcall WHERE project_id = %(project)s AND request_hash = %(hash)s),
        COUNT(*),
        COUNT(*) FILTER (WHERE project_id = %(project)s AND request_hash = %(hash)s)
    FROM core_claim WHERE provider = %(provider)s AND leased_until > %(now)s
"""


def claim_call(
    project: Project, request: Request, request_hash: str, job: Job | None
) -> Claim | ModelCall:
    """Wait for a claim on this call, or return its reply if that is or becomes stored."""
    wanted = Claim(
        provider=request.model.provider, project=project, job=job, request_hash=request_hash
    )
    if job and job.spending_cap is not None:
        wanted.most_cost = most_cost_of(request)
    limits = limits_of(wanted.provider)
    gives_way_at = time.monotonic() + PATIENCE_SECONDS
    while True:
        answer = _try_to_claim(wanted, limits)
        if not isinstance(answer, float):
            break
        time.sleep(min(answer, PATIENCE_SECONDS))
        if job and time.monotonic() > gives_way_at:
            raise Postponed
        if job and not unpaused_jobs().filter(pk=job.pk).exists():
            raise Postponed
    if answer is wanted:
        held_claims.add(wanted.pk)
    return answer


def wait_for_rate_limit(provider: str) -> None:
    """Wait before a second request under one claim, since the provider counts both."""
    per_minute = limits_of(provider).per_minute
    if per_minute:
        with transaction.atomic():
            pace, _ = Pace.objects.select_for_update().get_or_create(provider=provider)
            now = timezone.now()
            turn = max(pace.next_call_at or now, now)
            pace.next_call_at = turn + timedelta(minutes=1) / per_minute
            pace.save()
        time.sleep((turn - now).total_seconds())


def release(claim: Claim) -> None:
    """Give up a claim, unless it has ended already."""
    if claim.pk in held_claims:
        held_claims.discard(claim.pk)  # first, so that it lapses if the database fails
        claim.delete()


@transaction.atomic
def _try_to_claim(wanted: Claim, limits: Limits) -> Claim | ModelCall | float:
    """Return the saved claim, the stored reply, or the seconds to wait before trying again."""
    pace = None
    if limits.per_minute or connection.features.has_select_for_update:  # SQLite is locked already
        pace, _ = Pace.objects.select_for_update().get_or_create(provider=wanted.provider)
    now = timezone.now()
    values: dict[str, Any] = {
        "project": wanted.project_id,
        "hash": wanted.request_hash,
        "provider": wanted.provider,
        "now": connection.ops.adapt_datetimefield_value(now),
    }
    with connection.cursor() as cursor:
        cursor.execute(_CALLS_QUERY, values)
        stored_id, in_flight, same_in_flight = cursor.fetchone()
    if stored_id:
        return ModelCall.objects.get(pk=stored_id)

    must_wait = same_in_flight or in_flight >= limits.at_once
    if not must_wait and wanted.job and wanted.most_cost:
        must_wait = not _fits_cap(wanted.job, wanted.most_cost)
    if must_wait:
        return POLL_SECONDS * random.uniform(0.5, 1.5)
    if pace and limits.per_minute:
        if pace.next_call_at and pace.next_call_at > now:
            return (pace.next_call_at - now).total_seconds()
        pace.next_call_at = now + timedelta(minutes=1) / limits.per_minute
        pace.save()
    wanted.leased_until = now + LEASE
    wanted.save()
    return wanted


def _fits_cap(job: Job, most_cost: Decimal) -> bool:
    """Say whether a call fits the job's cap now, or raise CapReached if it never will.

    Calls in flight count at the most they can cost, so that the cap is never passed.
    """
    job = Job.objects.select_for_update().get(pk=job.pk)
    in_flight = Claim.objects.filter(job=job, leased_until__gt=timezone.now())
    reserved = list(in_flight.values_list("most_cost", flat=True))
    if job.spending_cap is None or job.spent + sum(reserved) + most_cost <= job.spending_cap:
        return True
    if reserved:
        return False
    cap = dollars(job.spending_cap)
    if not job.spent:
        enough = dollars(most_cost.quantize(Decimal("0.01"), ROUND_UP))
        raise CapReached(f"{CAP_TOO_LOW} ({cap}). It needs a higher cap, of at least {enough}.")
    raise CapReached(
        f"The spending cap of {cap} is reached: {dollars(job.spent)} spent, and the next call "
        f"could pass it. Finished work is kept. Going on spends up to {cap} more."
    )
