"""The page for a new check offers those that can apply to the project's traces."""

import re

import pytest

from calibration.labels.questions import create_question
from evaluators.checks import CHECKS
from evaluators.checks.needs import NEEDS
from tests.support.team import add_traces, draft, signed_in
from tests.support.tool_calls import CONVERSATION

FOR_ANY_ANSWER = {"mentions_expected", "fits_field", "matches_pattern", "same_language"}
FOR_PASSAGES = {
    *("abstain_or_cite", "no_unsourced_number", "number_in_cited_passage", "number_fits_customer")
}
REPLACED = [{"ref": "prices", "text": "9 €", "valid_to": "2026-01-01"}]


def checks_in(text):
    return set(re.findall(r"check=(\w+)", text))


@pytest.mark.parametrize(
    ("record", "also_offered"),
    [
        ({"id": "a", "input": "Hello", "output": "Hello to you."}, set()),
        ({"id": "a", "input": "Hello", "output": '{"broken": '}, {"fits_json_schema"}),
        ({"id": "a", "messages": CONVERSATION}, {"tool_calls"}),
        (draft(1), FOR_PASSAGES | {"citations_in_retrieved", "citations_resolve"}),
        (
            draft(1, output="It costs 9 € [1].", context=REPLACED),
            FOR_PASSAGES | {"citations_in_retrieved", "citation_bounds", "no_superseded_source"},
        ),
    ],
)
def test_checks_that_cannot_apply_are_folded_away_with_what_they_need(lead, record, also_offered):
    add_traces(lead, [record])
    question = create_question(lead, "Is it right?")

    page = signed_in(lead).get(f"/p/drafts/questions/{question.pk}/judges/new?kind=check")
    offered, _, folded = page.text.partition("<details>")
    assert checks_in(offered) == FOR_ANY_ANSWER | also_offered
    assert checks_in(folded) == set(CHECKS) - checks_in(offered)
    assert all(f"It needs {NEEDS[name].words}." in folded for name in checks_in(folded))


def test_every_check_is_offered_until_there_are_traces_to_tell_by(lead):
    question = create_question(lead, "Is it right?")
    address = f"/p/drafts/questions/{question.pk}/judges/new?kind=check"
    assert "<details>" not in signed_in(lead).get(address).text

    add_traces(lead, [draft(1)])
    assert "<details>" in signed_in(lead).get(address).text
