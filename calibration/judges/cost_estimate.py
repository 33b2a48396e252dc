"""What it would cost to run a saved version, leaving out the traces that it has judged."""

from calibration.fields.setting import setting_for_next_run
from calibration.fields.usage import changed_fields
from calibration.judges.earlier_turns import judged_with_other_turns
from calibration.judges.verdicts import not_asked_about, unjudged
from calibration.judges.versions import evaluator_of, evaluator_to_run, seeing
from calibration.models import EvaluatorVersion, Pile
from calibration.piles.membership import labels_in
from core.models import Member, Role
from evaluators.base import Kind
from runner.cost_estimate import RunCostEstimate, estimate_cost


def estimate_pile_cost(
    lead: Member, version: EvaluatorVersion, pile: Pile
) -> RunCostEstimate | None:
    """Estimate a run on a pile. Return None if the evaluator never asks a model."""
    lead.require(Role.LEAD)
    evaluator = evaluator_of(version)
    if not evaluator.judges:
        return None
    labels = labels_in(version.evaluator.question, pile).labels
    examples = evaluator.example_ids
    trace_ids = [labels[name].label.trace_id for name in labels if name not in examples]
    if judged_with_other_turns(version, trace_ids):  # its successor will be measured
        rules = setting_for_next_run(version.evaluator.question).rules
        return estimate_cost(lead.project, seeing(evaluator, rules), trace_ids)
    return estimate_cost_on(lead, version, trace_ids)


def estimate_cost_on(
    lead: Member, version: EvaluatorVersion, trace_ids: list[int]
) -> RunCostEstimate | None:
    """Estimate a run on these traces. Return None if the evaluator never asks a model."""
    evaluator = evaluator_of(version)
    if not evaluator.judges:
        return None
    rules = setting_for_next_run(version.evaluator.question).rules
    if changed_fields(version, rules):
        return estimate_cost(lead.project, seeing(evaluator, rules), trace_ids)
    waiting = unjudged(version, trace_ids)
    if evaluator.kind != Kind.PIPELINE:  # whose errors would tell which traces passed its checks
        waiting += not_asked_about(version, trace_ids)  # so that the estimate still says why
    return estimate_cost(lead.project, evaluator_to_run(version, rules), waiting)
