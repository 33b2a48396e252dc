"""The kinds of job. Each app registers its own when its `tasks` module is imported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from core.models import Job


class Origin(NamedTuple):
    """The page that a job was started from."""

    name: str  # completes "Back to"
    url: str


@dataclass(frozen=True)
class JobKind:
    """What workers need to know to run one kind of job."""

    name: str  # stored with each job, so it never changes
    # Does one step and returns its result. It may run twice, and must do no harm then.
    run_step: Callable[[Job, Any], Any]
    # Runs once, in the transaction that ends the job. Its result's `url` is where to look next.
    finish: Callable[[Job], dict[str, Any]]
    # For work in stages. Once every step is done, it returns the payloads of the next stage's
    # steps, or none to end the job. It runs in a transaction.
    next_steps: Callable[[Job], Sequence[Any]] = lambda job: ()
    # Whether the same work has been started again since. Pages then no longer offer this job.
    is_replaced: Callable[[Job], bool] = lambda job: False
    # For a kind that people do not resume: what pages say in place of the button.
    instead_of_resume: str = ""
    # Why a stopped job's result would be of no use any more, if it would not. It is not resumed.
    why_outdated: Callable[[Job], str] = lambda job: ""
    # Where a stopped job's page leads back to, if not to the project's home.
    origin: Callable[[Job], Origin | None] = lambda job: None


KINDS: dict[str, JobKind] = {}


def why_outdated(job: Job) -> str:
    """Say why a stopped job is not worth finishing, or return "" if it is."""
    return KINDS[job.kind].why_outdated(job) if job.kind in KINDS else ""


def register(kind: JobKind) -> None:
    """Make a kind of job known to the workers."""
    KINDS[kind.name] = kind
