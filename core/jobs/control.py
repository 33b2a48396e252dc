"""Start, watch, cancel and resume jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from core.errors import BadInput
from core.jobs.kinds import JobKind, why_outdated
from core.jobs.queue import QUEUE, call_workers
from core.jobs.spending import needs_higher_cap
from core.models import Job, Member, Role, Step
from core.models.lookup import get_or_not_found


@dataclass(frozen=True)
class Progress:
    """How far a job has got, and how long the rest may take."""

    done: int
    total: int
    time_left: timedelta | None

    @property
    def percent(self) -> int:
        return 100 * self.done // self.total if self.total else 0


@transaction.atomic
def start_job(
    lead: Member,
    kind: JobKind,
    title: str,
    params: dict[str, Any],
    steps: Sequence[Any] = (None,),
    *,
    spending_cap: Decimal | None = None,
) -> Job:
    """Create a job with one step for each payload in `steps`, and call workers to it."""
    lead.require(Role.LEAD)
    job = Job.objects.create(
        project=lead.project,
        started_by=lead,
        kind=kind.name,
        title=title,
        params=params,
        queue=QUEUE,
        spending_cap=spending_cap,
    )
    Step.objects.bulk_create(Step(job=job, payload=payload) for payload in steps)
    _send_after_commit(job, len(steps))
    return job


def jobs_of(lead: Member) -> QuerySet[Job]:
    """Return the project's jobs, newest first."""
    lead.require(Role.LEAD)
    return Job.objects.filter(project=lead.project).select_related("project").order_by("-pk")


def job_for(lead: Member, job_id: int) -> Job:
    """Return one of the project's jobs, or raise `NotFound`."""
    return get_or_not_found(jobs_of(lead), "such job", pk=job_id)


def is_under_way(job: Job, spending_cap: Decimal | None) -> bool:
    """Return whether a job can stand for a request to do its work again, as after a double click.

    One in another process's queue cannot, since that process may have died.
    """
    return job.is_running and job.queue == QUEUE and job.spending_cap == spending_cap


def progress_of(job: Job) -> Progress:
    """Return a job's progress, in the units that it reports or else in steps."""
    done, total = job.units_done, job.units_total
    if not total:
        steps = job.steps.aggregate(done=Count("pk", filter=Q(is_done=True)), total=Count("pk"))
        done, total = steps["done"], steps["total"]
    time_left = (timezone.now() - job.started_at) * (total - done) / done if done else None
    return Progress(done, total, time_left)


def cancel_job(lead: Member, job_id: int) -> None:
    """Cancel a running job. Steps in flight still end and are kept; no new one starts."""
    running = Job.objects.filter(pk=job_for(lead, job_id).pk, state=Job.State.RUNNING)
    running.update(state=Job.State.CANCELLED, message="", finished_at=timezone.now())


@transaction.atomic
def resume_job(lead: Member, job_id: int, spending_cap: Decimal | None = None) -> None:
    """Start a failed or cancelled job again, from the steps that are not done.

    A job that has a cap keeps it, unless `spending_cap` gives another.
    """
    job = job_for(lead, job_id)
    if why := why_outdated(job):
        raise BadInput(why)
    cap = _cap_on_resuming(job, spending_cap)
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    now = timezone.now()
    if not stopped.update(
        state=Job.State.RUNNING,
        message="",
        queue=QUEUE,
        seen_at=now,
        paused_until=None,
        spending_cap=cap,
        spent=0,  # whoever resumes a job allows it its cap again
        finished_at=None,
    ):
        raise BadInput("Only a job that failed or was cancelled can be resumed.")
    _send_after_commit(job, job.steps.filter(is_done=False).update(attempts=0))


def _cap_on_resuming(job: Job, wanted: Decimal | None) -> Decimal | None:
    """Return the cap that a job goes on with, unless that is known to be too low."""
    if job.spending_cap is None:
        return None  # its models may have no price
    cap = wanted or job.spending_cap
    if needs_higher_cap(job) and cap <= job.spending_cap:
        raise BadInput("It would stop again at once. Give it a higher cap.")
    return cap


def _send_after_commit(job: Job, steps: int) -> None:
    workers = max(1, min(steps, settings.CONCURRENCY))
    # Robust, because the job is safe in its rows: if the broker is down, a sweep finds it.
    transaction.on_commit(lambda: call_workers(job.pk, workers), robust=True)
