"""Where a project stands, for programs: what `evals/latest` and an agent's `get_report` give."""

from typing import Any

from django.db.models import Q

from calibration.piles import sealed_anywhere
from core.models import Member
from production.standing import Standing, lowest_confidence
from taxonomy.counts import tally

LOWEST = 10
LONGEST_TEXT = 2000


def report(lead: Member) -> dict[str, Any]:
    counts = tally(lead).as_json()
    unsealed = ~Q(trace__external_id__in=sealed_anywhere(lead.project))
    return {
        **counts,
        "lowest_confidence": [_answer(each) for each in lowest_confidence(lead, LOWEST, unsealed)],
    }


def _answer(standing: Standing) -> dict[str, Any]:
    record = standing.trace.record
    return {
        "trace_id": record.id,
        "input": record.question[:LONGEST_TEXT],
        "output": record.answer[:LONGEST_TEXT],
        **standing.as_json(),
    }
