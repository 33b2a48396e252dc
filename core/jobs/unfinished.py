"""Running and stopped jobs, for the pages where their results will be."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from core.jobs.control import Progress, progress_of
from core.jobs.kinds import KINDS, Origin, why_outdated
from core.jobs.spending import needs_higher_cap
from core.models import Job

RECENT = timedelta(days=7)


@dataclass(frozen=True)
class JobStatus:
    """What `parts/job_status.html` says of a job. It holds nothing of the job's results."""

    job: Job
    progress: Progress
    instead_of_resume: str

    @property
    def needs_higher_cap(self) -> bool:
        return needs_higher_cap(self.job)

    @property
    def origin(self) -> Origin | None:
        return KINDS[self.job.kind].origin(self.job) if self.job.kind in KINDS else None


def status_of(job: Job) -> JobStatus:
    """Return how far a job has got, and why it should not be resumed, if it should not."""
    if is_replaced(job):
        instead_of_resume = "It has been started again since."
    elif job.kind in KINDS:
        instead_of_resume = KINDS[job.kind].instead_of_resume or why_outdated(job)
    else:
        instead_of_resume = "Another release of Firstfault started it, so it cannot be resumed."
    return JobStatus(job, progress_of(job), instead_of_resume)


def unfinished(jobs: QuerySet[Job]) -> list[JobStatus]:
    """Return those of the jobs that are running, or have stopped and not been started again."""
    not_done = jobs.exclude(state=Job.State.DONE)
    return [status_of(job) for job in not_done if job.is_running or not is_replaced(job)]


def recently_unfinished(jobs: QuerySet[Job]) -> list[JobStatus]:
    """Return the unfinished jobs, less those that stopped over a week ago."""
    return unfinished(jobs.filter(Q(finished_at=None) | Q(finished_at__gt=timezone.now() - RECENT)))


def later_jobs(job: Job) -> QuerySet[Job]:
    """Return the project's jobs of the same kind that were started after this one."""
    return Job.objects.filter(project=job.project_id, kind=job.kind, pk__gt=job.pk)


def is_replaced(job: Job) -> bool:
    """Tell whether a job's work has been started again since."""
    return job.kind in KINDS and KINDS[job.kind].is_replaced(job)
