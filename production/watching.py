"""Run the monitors.

One job for each project finds what is new and runs the built-in checks. Each judge then has a job
of its own with a step for each trace, so a rate limit holds up that judge alone, for one call.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from calibration.definitions import Definition
from calibration.evaluators import definition_of
from calibration.verdicts import evaluate
from core.errors import CapReached, CouldNotFinish
from core.jobs.control import start_job
from core.jobs.kinds import JobKind
from core.jobs.steps import Postponed
from core.models import Job, Project
from core.projects import lock
from production import budget
from production.arrivals import take_arrivals, with_news
from production.chores import caretaker_of, last_chore, may_follow, start_chore
from production.models import Monitor, Scoring
from production.standing import is_unseen, sealed_traces

State = Scoring.State
TRACES_AT_ONCE = 200


def running_monitors() -> QuerySet[Monitor]:
    related = ("project", "version__evaluator__question", "job")
    return Monitor.objects.filter(stopped_at=None).select_related(*related).order_by("pk")


def is_slow(definition: Definition) -> bool:
    return bool(definition.judges) or definition.runs_a_command


def start_due_work() -> None:
    """With nothing new, this is one query that touches no more rows than there are monitors."""
    monitors = running_monitors().annotate(
        has_news=Exists(with_news().filter(monitor=OuterRef("pk"))),
        has_waiting=Exists(Scoring.objects.filter(monitor=OuterRef("pk"), state=State.WAITING)),
    )
    projects = set()
    for monitor in monitors.filter(Q(has_news=True) | Q(has_waiting=True) | Q(is_behind=True)):
        judges = is_slow(definition_of(monitor.version))
        if monitor.has_news or monitor.is_behind or not judges:
            projects.add(monitor.project)
        if monitor.has_waiting and judges:
            _start_judging(monitor)
    for project in projects:
        start_watching(project)


def start_watching(project: Project) -> Job | None:
    return start_chore(project, WATCHING, "Checking new traces")


def problem_of(monitor: Monitor) -> str:
    """Why its traces are not being scored just now, if they are not."""
    if monitor.stopped_at:
        return ""
    if budget.is_used_up(monitor):
        return budget.used_up_words(monitor)
    for job in (monitor.job, last_chore(monitor.project, WATCHING)):
        if job and job.state == Job.State.FAILED and not monitor.is_out_of_budget:
            return f"{job.message} Firstfault tries again every few minutes."
    return ""


def _watch(job: Job, _: None) -> None:
    has_more, judges = False, []
    monitors = list(running_monitors().filter(project=job.project))
    for monitor in monitors:
        has_more |= take_arrivals(monitor)
    for monitor in monitors:
        if is_slow(definition_of(monitor.version)):
            judges.append(monitor.pk)
        elif waiting := _next_waiting(monitor):
            _score(monitor, waiting, job)
            has_more |= len(waiting) == TRACES_AT_ONCE
    for monitor in running_monitors().filter(pk__in=judges):
        _start_judging(monitor)
    if has_more:
        raise Postponed  # a large import must not keep this thread to itself


def _start_judging(monitor: Monitor) -> None:
    if not (_is_free(monitor) and (ready := _ready_for(monitor))):
        return
    with transaction.atomic():
        lock(monitor.project)
        latest = running_monitors().filter(pk=monitor.pk).first()
        if latest is None or not _is_free(latest):
            return
        budget.carry_over(latest)
        if latest.job:
            latest.job.delete()
        latest.job = start_job(
            caretaker_of(latest.project),
            JUDGING,
            f"Running {latest} on new traces",
            {"monitor": latest.pk},
            ready,
            spending_cap=budget.cap_of(latest),
        )
        latest.save(update_fields=["job", "spent", "budget_week", "is_out_of_budget"])


def _is_free(monitor: Monitor) -> bool:
    if monitor.per_week and monitor.is_behind:  # the rest of the import will thin the sample
        return False
    return not budget.is_used_up(monitor) and may_follow(monitor.job)


def _ready_for(monitor: Monitor) -> list[int]:
    """Of its next traces, those that the checks are done with."""
    siblings = running_monitors().filter(project=monitor.project)
    checks = [each.pk for each in siblings if not is_slow(definition_of(each.version))]
    waiting = _next_waiting(monitor)
    scorings = Scoring.objects.filter(trace__in=waiting)
    beside = scorings.values_list("trace", "monitor", "state")
    held = {trace for trace, its, state in beside if its in checks and state == State.WAITING}
    unseen = scorings.filter(is_unseen(monitor.project_id, "trace"))
    held.update(unseen.values_list("trace", flat=True))
    return [pk for pk in waiting if pk not in held]


def _next_waiting(monitor: Monitor) -> list[int]:
    """The newest day first, so that a backlog holds up no live traffic; within a day, by chance."""
    waiting = monitor.scorings.filter(state=State.WAITING).order_by("-day", "-lot")
    return list(waiting.values_list("trace", flat=True)[:TRACES_AT_ONCE])


def _judge(job: Job, trace_id: int) -> None:
    monitor = running_monitors().filter(pk=job.params["monitor"]).first()
    if not (monitor and monitor.scorings.filter(trace=trace_id, state=State.WAITING).exists()):
        return
    if monitor.is_out_of_budget:  # resuming its job by hand must not spend the budget again
        raise CouldNotFinish(budget.used_up_words(monitor))
    try:
        _score(monitor, [trace_id], job)
    except CapReached:
        Monitor.objects.filter(pk=monitor.pk, budget=monitor.budget).update(is_out_of_budget=True)
        raise CouldNotFinish(budget.used_up_words(monitor)) from None


def _score(monitor: Monitor, trace_ids: Sequence[int], job: Job) -> None:
    version = monitor.version
    sealed = set(sealed_traces(monitor.project, among=trace_ids))
    verdicts = version.verdicts.filter(trace__in=set(trace_ids) - sealed)
    if unjudged := set(trace_ids) - sealed - set(verdicts.values_list("trace", flat=True)):
        evaluate(version.pk, definition_of(version), list(unjudged), job)
    by_state = defaultdict(list)
    for trace, outcome, in_scope in verdicts.values_list("trace", "outcome", "in_scope"):
        by_state[outcome if in_scope else State.OUT_OF_SCOPE].append(trace)
    if sealed:
        monitor.scorings.filter(trace__in=sealed).delete()
    for state, traces in by_state.items():
        monitor.scorings.filter(trace__in=traces).update(state=state, is_unsent=True)


def finish_at_production(job: Job) -> dict[str, Any]:
    return {"url": reverse("production", args=[job.project.slug])}


WATCHING = JobKind("watch", _watch, finish_at_production)
JUDGING = JobKind("monitor", _judge, finish_at_production)
