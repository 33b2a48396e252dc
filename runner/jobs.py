"""Run an evaluator over traces as a job, which gives it progress, a cap and a way to resume.

A new use takes a kind of job, which says where the results go, and one call to start it:

    SCAN = evaluation_job("scan", save_results, finish)
    start_evaluation(lead, SCAN, "Scanning", evaluator, trace_ids, max_cost=cap)
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from core.jobs.control import start_job
from core.jobs.kinds import JobKind, Origin
from core.llm.calls import ask
from core.llm.response import Ask
from core.models import Job, Member
from evaluators.base import Evaluator
from evaluators.kinds import evaluator_from_config
from evaluators.results import EvaluationResult
from runner.readiness import require_ready
from traces.history import key_of
from traces.models import Trace
from traces.record import TraceRecord
from traces.sessions import SessionReader
from traces.store.queries import batches

TRACES_AT_ONCE = 200

Item = TypeVar("Item")
Results = Mapping[int, EvaluationResult]  # by the trace's primary key


def evaluation_job(
    name: str,
    save: Callable[[Job, Results], Any],
    finish: Callable[[Job], dict[str, Any]],
    is_replaced: Callable[[Job], bool] = lambda job: False,
    why_outdated: Callable[[Job], str] = lambda job: "",
    origin: Callable[[Job], Origin | None] = lambda job: None,
) -> JobKind:
    """Make a kind of job for `start_evaluation`. Its app registers it in its `tasks` module.

    `save` is given the results of each step. A step may run twice, so it must do no harm then.
    """

    def run_step(job: Job, trace_ids: list[int]) -> Any:
        evaluator = evaluator_from_config(*job.params["definition"])
        return save(job, evaluate_traces(job, evaluator, trace_ids))

    return JobKind(
        name, run_step, finish, is_replaced=is_replaced, why_outdated=why_outdated, origin=origin
    )


def start_evaluation(
    lead: Member,
    kind: JobKind,
    title: str,
    evaluator: Evaluator,
    trace_ids: Sequence[int],
    *,
    params: Mapping[str, Any] | None = None,
    max_cost: Decimal | None = None,
) -> Job:
    """Start a job of a kind that `evaluation_job` made, unless it could not finish.

    The job carries the evaluator's config, so a draft runs as well as a saved version. The caller
    chooses traces that the lead may see, and puts in `params` what its `save` and `finish` need.
    """
    require_ready(evaluator, max_cost, has_work=bool(trace_ids))
    all_params = {**(params or {}), "definition": [evaluator.kind, evaluator.config]}
    steps = split_into_steps(trace_ids, is_slow=evaluator.is_slow)
    return start_job(lead, kind, title, all_params, steps, spending_cap=max_cost)


def split_into_steps(items: Iterable[Item], *, is_slow: bool) -> list[list[Item]]:
    """Divide a job's work. Slow items go one to a step, so that workers wait side by side."""
    return list(batches(items, 1 if is_slow else TRACES_AT_ONCE))


def evaluate_traces(job: Job, evaluator: Evaluator, trace_ids: Iterable[int]) -> Results:
    """Evaluate traces within a job's step. Never call this inside a transaction."""
    ask_model = ask_for(job)
    results = {}
    for trace_id, record in records_for(evaluator, trace_ids):
        result = evaluator.evaluate(record, ask_model)
        if record.earlier:
            result = replace(result, earlier_key=key_of(record.earlier))
        results[trace_id] = result
    return results


def ask_for(job: Job) -> Ask:
    """Return the function that asks a model at this job's expense."""
    return partial(ask, job.project, job=job)


def records_for(
    evaluator: Evaluator, trace_ids: Iterable[int]
) -> Iterator[tuple[int, TraceRecord]]:
    """Yield each trace's key and content, with its earlier turns if the evaluator reads them."""
    sessions = SessionReader() if evaluator.reads_sessions else None
    columns = ["body__content"]
    if sessions:
        columns += ["project", "session", "external_id", "created_at"]
    for batch in batches(trace_ids, TRACES_AT_ONCE):
        for trace in Trace.objects.filter(pk__in=batch).select_related("body").only(*columns):
            yield trace.pk, sessions.record_of(trace) if sessions else trace.record
