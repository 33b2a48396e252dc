"""Store a version's verdicts, find the traces that lack one, and decide who may see them."""

from collections import Counter
from collections.abc import Collection, Iterable

from django.db.models import Q, QuerySet

from calibration.fields.usage import record_fields_met
from calibration.models import EvaluatorVersion, LabelRevision, Measurement, Pile, Verdict
from calibration.piles.membership import sealed_ids
from core.models import Job, Member, Role
from evaluators.judge_prompt import advice_on
from evaluators.kinds.model_judge import lacking_by
from evaluators.results import Outcome
from runner.jobs import Results
from traces.models import Trace
from traces.store.queries import batches

_NO_ANSWER = Q(outcome=Outcome.ERROR, call__isnull=False)
_NOT_ASKED = Q(outcome=Outcome.ERROR, call__isnull=True)
# What a verdict says, as opposed to which one it is.
_RESULT_FIELDS = (
    "outcome",
    "critique",
    "quote",
    "quote_is_invented",
    "step",
    "in_scope",
    "cannot_tell",
    "parts",
    "scores",
    "grade",
    "earlier_key",
    "call_id",
)


def unjudged(version: EvaluatorVersion, trace_ids: Iterable[int]) -> list[int]:
    """Return the traces with no verdict, or with an ERROR in place of a model's answer.

    Whether the model is then asked again is for `core.llm.attempts` to say.
    """
    wanted = list(trace_ids)
    judged: set[int] = set()
    for batch in batches(wanted):
        settled = version.verdicts.filter(trace__in=batch).exclude(_NO_ANSWER)
        judged.update(settled.values_list("trace", flat=True))
    return [pk for pk in wanted if pk not in judged]


def not_asked_about(version: EvaluatorVersion, trace_ids: Iterable[int]) -> list[int]:
    """Return the traces that got an ERROR without any call to a model."""
    errors = set(version.verdicts.filter(_NOT_ASKED).values_list("trace", flat=True))
    return [pk for pk in trace_ids if pk in errors]


def lacking_in_run(run: Measurement, answers: Collection[str]) -> Counter[str]:
    """Count the traces with these labels that were not sent to the judge, by what they lack."""
    traces = run.labels.filter(verdict__in=answers).values("label__trace")
    errors = run.verdicts.filter(_NOT_ASKED, trace__in=traces)
    return Counter(filter(None, map(lacking_by, errors.values_list("critique", flat=True))))


def causes_of_errors(run: Measurement) -> list[str]:
    """Say what went wrong with a run's model calls, without quoting a trace or a reply."""
    problems = run.verdicts.filter(_NO_ANSWER).values_list("call__problem", flat=True)
    return sorted({problem + advice_on(problem) for problem in problems if problem})


def save_verdicts(version_id: int, results: Results) -> None:
    """Store each result as a verdict. An earlier verdict stays, unless a model gave no answer."""
    verdicts = [
        Verdict(
            version_id=version_id,
            trace_id=trace_id,
            outcome=result.outcome,
            critique=result.critique,
            quote=result.quote or "",
            quote_is_invented=result.quote_is_invented,
            step=result.step,
            in_scope=result.in_scope,
            cannot_tell=result.cannot_tell,
            parts=result.parts,
            scores=result.scores,
            grade=result.grade or "",
            earlier_key=result.earlier_key,
            call_id=result.call_id,
        )
        for trace_id, result in results.items()
    ]
    record_fields_met(version_id, results.values())
    Verdict.objects.bulk_create(verdicts, ignore_conflicts=True)
    _replace_errors(version_id, verdicts)


def save_verdicts_of_job(job: Job, results: Results) -> None:
    """Store a step's results for the version that the job's `params` name."""
    save_verdicts(job.params["version"], results)


def _replace_errors(version_id: int, verdicts: list[Verdict]) -> None:
    """Write each verdict over the ERROR that it mends, in the same row, so that reviews stay."""
    by_trace = {verdict.trace_id: verdict for verdict in verdicts}
    errors = Verdict.objects.filter(_NO_ANSWER, version=version_id)
    for trace_id in list(errors.filter(trace__in=list(by_trace)).values_list("trace", flat=True)):
        values = {name: getattr(by_trace[trace_id], name) for name in _RESULT_FIELDS}
        errors.filter(trace=trace_id).update(**values)


def visible_verdicts(lead: Member, version: EvaluatorVersion) -> QuerySet[Verdict]:
    """Return a version's verdicts, without those on sealed traces of a run that is not revealed."""
    lead.require(Role.LEAD)
    runs = version.measurements.filter(pile=Pile.SEALED, reveal__isnull=False)
    revealed = LabelRevision.objects.filter(pk__in=runs.values("labels")).values("label__trace")
    sealed = Trace.objects.filter(
        project=lead.project, external_id__in=sealed_ids(version.evaluator.question)
    )
    return version.verdicts.exclude(trace__in=sealed.exclude(pk__in=revealed)).order_by("trace")
