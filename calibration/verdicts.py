"""Get a version's verdict on a trace, and decide who may see it."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from calibration.checks import CHECKS
from calibration.judging import finding_in, judge_request
from calibration.models import EvaluatorVersion, LabelRevision, Pile, Verdict
from calibration.outcome import Finding, Outcome
from calibration.piles import sealed_ids
from core.llm.calls import ask
from core.llm.messages import ModelName
from core.models import Member, ModelCall, Role
from traces.models import Trace
from traces.store import with_content

Kind = EvaluatorVersion.Kind


def evaluate(version: EvaluatorVersion, trace_ids: Sequence[int]) -> int:
    """Store a verdict for each trace that lacks one. Returns the number of model calls made."""
    judged = version.verdicts.filter(trace__in=trace_ids).values("trace")
    verdicts, calls_made = [], 0
    for trace in with_content(Trace.objects.filter(pk__in=trace_ids).exclude(pk__in=judged)):
        finding, call, is_new = _find(version, trace)
        calls_made += is_new
        verdicts.append(
            Verdict(
                version=version,
                trace=trace,
                outcome=finding.outcome,
                critique=finding.critique,
                quote=finding.quote or "",
                call=call,
            )
        )
    Verdict.objects.bulk_create(verdicts, ignore_conflicts=True)
    return calls_made


def visible_verdicts(lead: Member, version: EvaluatorVersion) -> QuerySet[Verdict]:
    """All but those on sealed traces, until a lead has revealed that run."""
    lead.require(Role.LEAD)
    runs = version.measurements.filter(pile=Pile.SEALED, reveal__isnull=False)
    revealed = LabelRevision.objects.filter(pk__in=runs.values("labels")).values("label__trace")
    sealed = Q(trace__external_id__in=sealed_ids(version.evaluator.question))
    return version.verdicts.filter(~sealed | Q(trace__in=revealed)).order_by("trace")


def _find(version: EvaluatorVersion, trace: Trace) -> tuple[Finding, ModelCall | None, bool]:
    config, record = version.config, version.evaluator.question.wording.shown(trace.record)
    if version.kind == Kind.CHECK:
        return CHECKS[config["check"]].run(record, config["options"]), None, False
    if version.kind == Kind.IMPORTED:
        return Finding(Outcome.ERROR, f"{config['file']} has no verdict for it."), None, False
    request = judge_request(config["prompt"], ModelName.parse(config["model"]), record)
    call, is_new = ask(trace.project, request)
    return finding_in(call.reply, call.problem), call, is_new
