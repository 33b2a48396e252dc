"""The checks that the forms for cases offer, and what an answer must mention."""

import re

from evals.cases import sets
from evals.cases.publishing import publish
from evals.engine.suites.suite import Output
from evals.runs.results import whole_record
from evals.runs.variants import add_outputs
from tests.evals.case_sets import case, drafted, ran, set_of
from tests.support.forms import form_on
from tests.support.labelling import url
from tests.support.team import add_traces, draft, signed_in
from tests.support.tool_calls import CONVERSATION


def checks_in(text):
    return set(re.findall(r'name="checks" value="(\w+)"', text))


def test_traffic_with_tool_calls_is_offered_their_check_and_none_for_passages(lead):
    add_traces(lead, [{"id": "a", "messages": CONVERSATION}])
    case_set, client = sets.create_set(lead, "chats"), signed_in(lead)
    page = url(lead, "add-traffic", case_set.pk)

    offered, _, folded = client.get(page).text.partition("for other kinds of trace")
    assert checks_in(offered) == {"tool_calls", "fits_field", "same_language"}
    assert {"citation_bounds", "no_superseded_source"} <= checks_in(folded)

    assert "it has no rule" in client.post(page, {"size": 1, "checks": "tool_calls"}).text
    client.post(page, {"size": 1, "forbidden": "refund"})
    drawn = drafted(case_set)["a"]
    assert drawn.checks == ["tool_calls"]
    assert drawn.expect == {"tool_calls": {"forbidden": ["refund"]}}


def test_traffic_without_tool_calls_is_not_offered_their_check(lead):
    add_traces(lead, [draft(1)])
    page = url(lead, "add-traffic", sets.create_set(lead, "drafts").pk)
    assert "tool_calls" not in signed_in(lead).get(page).text


def test_an_amount_is_typed_as_it_is_and_found_in_the_answer(lead):
    case_set, client = sets.create_set(lead, "prices"), signed_in(lead)
    typed = {"id": "pro", "input": "Price?", "mentions": "$45\r\npro (yearly)"}
    client.post(url(lead, "new-case", case_set.pk), typed)
    editor = client.get(url(lead, "case", sets.draft_of(case_set).get().pk))
    assert "$45\npro (yearly)</textarea>" in editor.text

    publish(lead, case_set)
    for name, answer in {"right": "Pro (yearly) is $45.", "wrong": "Pro (yearly) is 45 €."}.items():
        add_outputs(lead, case_set, name, "out.jsonl", {"pro": Output(output=answer)})
    variants = whole_record(ran(lead, case_set)).side_by_side
    assert [each.cases[0].passed for each in variants] == [True, False]


def test_stored_patterns_are_unchanged_when_a_line_is_added_to_them(lead):
    patterns = [r"\b45\b", "Pro", "9 ", "(?i)seat ", "(?i)/a/", "/b/i", "two\nlines", r"(?i)\$9"]
    case_set = set_of(lead, [case(1, checks=["mentions_expected"], expect={"mentions": patterns})])
    client, page = signed_in(lead), url(lead, "case", sets.draft_of(case_set).get().pk)
    shown = {field.name: field.value() or "" for field in client.get(page).context["form"]}

    client.post(page, shown | {"mentions": shown["mentions"] + "\nC++"})
    assert drafted(case_set)["c-001"].expect == {"mentions": [*patterns, r"(?i)C\+\+"]}


def test_a_case_keeps_its_checks_when_its_editor_is_saved_as_shown(lead):
    case_set, client = set_of(lead, [case(1)]), signed_in(lead)
    form = form_on(client, url(lead, "case", sets.draft_of(case_set).get().pk), "case")

    form.send(client, form.values() | {"input": ["And now?"]})

    saved = drafted(case_set)["c-001"]
    assert (saved.input, saved.checks) == ("And now?", ["no_unsourced_number"])
