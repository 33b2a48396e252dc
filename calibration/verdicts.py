"""Get a version's verdict on a trace, and decide who may see it."""

from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from calibration.definitions import Ask, Definition
from calibration.models import EvaluatorVersion, LabelRevision, Pile, Verdict
from calibration.piles import sealed_ids
from core.llm.calls import ask
from core.models import Job, Member, Project, Role
from traces.models import Trace


def unjudged(version: EvaluatorVersion, trace_ids: Iterable[int]) -> list[int]:
    judged = set(version.verdicts.values_list("trace", flat=True))
    return [pk for pk in trace_ids if pk not in judged]


def asker(project: Project, job: Job | None) -> Ask:
    return lambda request: ask(project, request, job)[0]


def evaluate(version_id: int, definition: Definition, trace_ids: Sequence[int], job: Job) -> None:
    """Store a verdict for each trace. One that is already there stays as it is."""
    verdicts = []
    traces = Trace.objects.filter(pk__in=trace_ids).select_related("body")
    for trace in traces.only("body__content"):
        found = definition.find(trace.record, asker(job.project, job))
        verdicts.append(
            Verdict(
                version_id=version_id,
                trace_id=trace.pk,
                outcome=found.outcome,
                critique=found.critique,
                quote=found.quote or "",
                quote_is_invented=found.quote_is_invented,
                in_scope=found.in_scope,
                parts=found.parts,
                scores=found.scores,
                grade=found.grade or "",
                call_id=found.call_id,
            )
        )
    Verdict.objects.bulk_create(verdicts, ignore_conflicts=True)


def visible_verdicts(lead: Member, version: EvaluatorVersion) -> QuerySet[Verdict]:
    """All but those on sealed traces, until a lead has revealed that run."""
    lead.require(Role.LEAD)
    runs = version.measurements.filter(pile=Pile.SEALED, reveal__isnull=False)
    revealed = LabelRevision.objects.filter(pk__in=runs.values("labels")).values("label__trace")
    sealed = Trace.objects.filter(
        project=lead.project, external_id__in=sealed_ids(version.evaluator.question)
    )
    return version.verdicts.exclude(trace__in=sealed.exclude(pk__in=revealed)).order_by("trace")
