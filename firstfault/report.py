"""Where a project stands, for programs: what `evals/latest` and an agent's `get_report` give."""

from typing import Any

from django.db.models import Count, Q

from calibration.piles import sealed_anywhere
from core.models import Member
from evals.engine.comparing import compare
from evals.results import latest_report, runs_of, whole_record
from evals.sets import set_named
from production.standing import Standing, lowest_confidence
from taxonomy.counts import tally

LOWEST = 10
LONGEST_TEXT = 2000


def report(lead: Member, suite: str | None = None) -> dict[str, Any]:
    """Of one suite's runs, or of any. Held-out cases and sealed traces are no part of it."""
    unsealed = ~Q(trace__external_id__in=sealed_anywhere(lead.project))
    return {
        "run": latest_report(lead, suite),
        "comparison": _latest_comparison(lead, suite),
        **tally(lead).as_json(),
        "lowest_confidence": [_answer(each) for each in lowest_confidence(lead, LOWEST, unsealed)],
    }


def _latest_comparison(lead: Member, suite: str | None) -> dict[str, Any] | None:
    runs = runs_of(lead).filter(is_finished=True, is_held_out=False)
    runs = runs if suite is None else runs.filter(case_set=set_named(lead, suite))
    if not (run := runs.alias(variants=Count("sides")).filter(variants__gt=1).first()):
        return None
    first = whole_record(run)
    return {
        "id": run.key,
        "suite": run.suite,
        "created_at": run.created_at.isoformat(),
        "baseline": first.variant,
        "variants": [
            {"variant": other.variant, **compare(first, other, common=True).as_json()}
            for other in first.variants
        ],
    }


def _answer(standing: Standing) -> dict[str, Any]:
    record = standing.trace.record
    return {
        "trace_id": record.id,
        "input": record.question[:LONGEST_TEXT],
        "output": record.answer[:LONGEST_TEXT],
        **standing.as_json(),
    }
