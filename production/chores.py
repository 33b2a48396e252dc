"""Jobs that nobody asks for. Each takes the place of the last, or there would be one a second."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from core.jobs.control import start_job
from core.jobs.kinds import JobKind
from core.models import Job, Member, Project, Role
from core.projects import lock

AFTER_FAILING = timedelta(minutes=2)


def caretaker_of(project: Project) -> Member:
    """Whom they run as. Not who added the monitor, who may since have lost the role."""
    return project.members.filter(role=Role.OWNER).select_related("project").earliest("pk")


def last_chore(project: Project, kind: JobKind) -> Job | None:
    return Job.objects.filter(project=project, kind=kind.name).order_by("pk").last()


def may_follow(job: Job | None, rest: timedelta = timedelta(0)) -> bool:
    if job is None or job.finished_at is None:
        return job is None
    now = timezone.now()
    if job.state == Job.State.DONE:
        return job.finished_at <= now - rest
    in_flight = job.steps.filter(is_done=False, leased_until__gt=now)
    return job.finished_at <= now - max(rest, AFTER_FAILING) and not in_flight.exists()


def start_chore(
    project: Project, kind: JobKind, title: str, rest: timedelta = timedelta(0)
) -> Job | None:
    """Unless the project's last of this kind is running, or ended less than `rest` ago."""
    if not may_follow(last_chore(project, kind), rest):
        return None
    with transaction.atomic():
        lock(project)
        if not may_follow(last := last_chore(project, kind), rest):  # another worker came first
            return None
        if last:
            last.delete()
        return start_job(caretaker_of(project), kind, title, {})


def finish_at_production(job: Job) -> dict[str, Any]:
    return {"url": reverse("production", args=[job.project.slug])}
