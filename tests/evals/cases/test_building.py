"""Where cases come from, what is kept out, and what a version promises."""

import pytest

from calibration.judges.versions import add_check
from calibration.labels.importing import import_labels
from calibration.models import Pile
from calibration.piles.splitting import retire_sealed_pile
from core.errors import BadInput
from evals.cases import sets
from evals.cases.coverage import cases_by_mode
from evals.cases.exporting import suite_files
from evals.cases.from_traces import add_incidents, add_traffic
from evals.cases.held_out import hold_out_share, set_held_out
from evals.cases.publishing import examine_draft, fix_draft_problems, publish
from evals.cases.versions import version_of
from evals.runs.running import start_run
from taxonomy.modes import merge_modes, mode_named
from tests.evals.case_sets import answer_with, case, drafted, published, sent, set_of
from tests.support.judging import ids_in, judge_of
from tests.support.labelling import url
from tests.support.team import add_traces, draft, file_of, join, signed_in
from tests.taxonomy.sorted_notes import read_as
from traces.readers.reviews import read_labels
from traces.store.queries import traces_of

CHECKED = {"checks": ["citations_resolve"]}
ASKED = [
    "What does one more seat cost on Pro?",
    "On Pro, what does one more seat cost us?",
    "Kann ich jährlich zahlen?",
    "Is there a discount for charities?",
]


@pytest.fixture
def empty(lead):
    return sets.create_set(lead, "support drafts")


@pytest.fixture
def price(lead):
    """A mode with the first three of four traces."""
    traces = add_traces(lead, [draft(n, input=text, sent="45 €") for n, text in enumerate(ASKED)])
    read_as(lead, traces, ["Price", "Price", "Price", "Tone"])
    return mode_named(lead, "Price")


def test_incidents_are_frozen_with_their_passages_and_repeats_can_be_left_out(lead, empty, price):
    client, page = signed_in(lead), url(lead, "add-incidents", empty.pk, price.number)
    assert client.get(page).text.count("much like d-0") == 1

    ticked = {"trace": ["d-0", "d-1", "d-2"], "sent_is_expected": "on", "unmeasured": "on"}
    client.post(page, ticked | CHECKED | {"drop_repeats": ""})
    add_traces(lead, [draft(0, context=[{"ref": "prices", "text": "Now 12 €."}])])

    cases = drafted(empty)
    assert list(cases) == ["d-0", "d-2"]
    assert cases["d-0"].context == [{"ref": "prices", "text": "Add-on 0: 9 €."}]
    assert (cases["d-0"].expected, cases["d-0"].unmeasured) == ("45 €", ["Price"])
    assert "2 traces already in this set" in client.get(page).text


def test_a_mode_without_a_case_is_shown_until_one_covers_it(lead, empty, price):
    def counts():
        return {m.name: n for m, n in cases_by_mode(lead, sets.draft_of(empty)).items()}

    add_incidents(lead, empty, price, ["d-0"], CHECKED)
    assert counts() == {"Price": 1, "Tone": 0}
    assert signed_in(lead).get(url(lead, "case-set", empty.pk)).text.count(">no case<") == 1

    sets.write_case(lead, empty, {"input": "Hey!", "category": "tone"})
    assert counts() == {"Price": 1, "Tone": 1}
    merge_modes(lead, price.number, mode_named(lead, "Tone").number)
    assert counts() == {"Tone": 2}


def test_traffic_keeps_the_proportions_of_a_field_and_is_never_drawn_twice(lead, empty):
    add_traces(lead, [draft(n, metadata={"topic": "ab"[n % 4 == 0]}) for n in range(80)])

    add_traffic(lead, empty, 20, CHECKED, field="topic")
    categories = [each.category for each in drafted(empty).values()]
    assert (categories.count("topic: a"), categories.count("topic: b")) == (15, 5)
    add_traffic(lead, empty, 500, CHECKED)
    assert len(drafted(empty)) == 80


def test_the_build_pile_is_kept_out_and_a_sealed_trace_goes_without_its_judge(
    lead, question, empty
):
    judge_of(lead, question)
    add_traces(lead, [draft(500)])
    read_as(lead, traces_of(lead)[:45], ["Price"] * 45)
    graded = CHECKED | {"judge": "judge"}

    add_incidents(
        lead,
        empty,
        mode_named(lead, "Price"),
        ids_in(question, Pile.BUILD) + ids_in(question, Pile.SEALED),
        graded,
    )
    assert len(drafted(empty)) == 25
    add_traffic(lead, empty, 500, graded)

    cases = drafted(empty)
    assert sorted(cases) == sorted([*ids_in(question, Pile.SEALED), "d-500"])
    assert [name for name, each in cases.items() if each.judge] == ["d-500"]


def test_a_copy_of_a_piled_trace_is_not_published_however_it_came_in(lead, question):
    add_check(lead, question, "amounts", "number_in_cited_passage")
    built, sealed = (ids_in(question, pile)[0][2:] for pile in (Pile.BUILD, Pile.SEALED))
    copies = [
        case(1, input=f"what does ADD-ON {built} cost"),
        case(2, input=f"What does add-on {sealed} cost?", checks=["amounts", "fits_field"]),
        case(3, checks=["amounts"]),
    ]
    case_set = set_of(lead, copies)

    with pytest.raises(BadInput, match=r'(?s)build pile has "c-001".*sealed pile has "c-002"'):
        publish(lead, case_set)
    fix_draft_problems(lead, case_set)
    publish(lead, case_set)
    assert {n: c.checks for n, c in drafted(case_set).items()} == {
        "c-002": ["fits_field"],
        "c-003": ["amounts"],
    }

    retire_sealed_pile(lead, question)
    assert [row.external_id for row in examine_draft(lead, case_set).in_build] == ["c-002"]


def test_a_version_stops_running_once_a_case_of_it_is_sealed(lead, question, empty):
    add_check(lead, question, "amounts", "number_in_cited_passage")
    add_traces(lead, [draft(500)])
    add_traffic(lead, empty, 500, {"checks": ["amounts"]})
    version = publish(lead, empty)
    answer_with(lead, empty)
    import_labels(lead, read_labels(file_of([{"id": "d-500", "verdict": "fail"}])), "amounts")

    for attempt in (lambda: start_run(lead), lambda: suite_files(lead, version)):
        with pytest.raises(BadInput, match="sealed pile has taken in") as refusal:
            attempt()
        assert "d-500" not in str(refusal.value)


def test_a_version_keeps_its_cases_and_its_judge_whatever_is_edited_later(lead, question):
    judge_of(lead, question, "First prompt.")
    case_set = published(lead, [case(1, judge="judge"), case(2)])
    before = suite_files(lead, version_of(lead, case_set))
    with pytest.raises(BadInput, match="Nothing has changed since drafts@v1"):
        publish(lead, case_set)

    judge_of(lead, question, "Second prompt.")
    sets.write_case(
        lead, case_set, case(1, judge="judge", input="New?"), sets.draft_of(case_set)[0]
    )
    sets.set_dropped(lead, case_set, ["c-002"], dropped=True)
    assert examine_draft(lead, case_set).changes == [
        "1 case edited",
        "1 case dropped",
        "judge is now version 2, unmeasured",
    ]

    assert b"Second prompt." in suite_files(lead, publish(lead, case_set))["judges/judge.toml"]
    assert suite_files(lead, version_of(lead, case_set, 1)) == before


def test_a_version_number_that_ci_has_used_is_not_given_to_other_cases(lead):
    case_set = set_of(lead, [case(1)])
    sent(lead, {"a": ()}, size=1, suite="drafts@v14")
    assert str(publish(lead, case_set)) == "drafts@v15"


def test_held_out_cases_are_never_exported_and_what_ci_has_seen_cannot_be_held_out(lead):
    case_set = set_of(lead, [case(1), case(2), case(3, input=case(2)["input"].upper())])
    assert set_held_out(lead, case_set, ["c-002"], held_out=True) == 2
    assert sorted(suite_files(lead, publish(lead, case_set))) == ["cases/c-001.json", "suite.toml"]

    with pytest.raises(BadInput, match="published for CI to see"):
        set_held_out(lead, case_set, ["c-001"], held_out=True)
    with pytest.raises(BadInput, match="Add new cases first"):
        hold_out_share(lead, case_set, 0.2)
    sets.write_case(lead, case_set, case(4, input=case(2)["input"]))
    with pytest.raises(BadInput, match='input of held-out "c-002", "c-003"'):
        publish(lead, case_set)


def test_a_held_out_case_does_not_reach_ci_through_another_set(lead):
    first = set_of(lead, [case(1), case(2)])
    set_held_out(lead, first, ["c-002"], held_out=True)
    publish(lead, first)
    other = set_of(lead, [case(1), case(9, input=case(2)["input"].lower())], "other")

    with pytest.raises(BadInput, match='Another set holds out "c-009"'):
        publish(lead, other)
    fix_draft_problems(lead, other)
    assert sorted(suite_files(lead, publish(lead, other))) == ["cases/c-001.json", "suite.toml"]


def test_an_edit_in_the_page_changes_only_what_was_touched(lead):
    frozen = case(1, input=" Price?\r\n", source="T-9", metadata={"b": 1, "a": {"c": None}})
    frozen |= {"checks": ["mentions_expected", "fits_field"], "expect": {"mentions": ["9 "]}}
    case_set = set_of(lead, [frozen])
    row, client = sets.draft_of(case_set).get(), signed_in(lead)
    page = url(lead, "case", row.pk)
    form = client.get(page).context["form"]
    shown = {field.name: field.value() or "" for field in form}

    client.post(page, shown | {"checks": sorted(frozen["checks"]), "difficulty": "hard"})
    assert drafted(case_set)["c-001"] == row.case.model_copy(update={"difficulty": "hard"})


def test_the_second_of_two_edits_is_told_and_loses_nothing(owner, lead):
    case_set = set_of(lead, [case(1)])
    page = url(lead, "case", sets.draft_of(case_set).get().pk)
    signed_in(lead).post(page, {"input": "Hers?"})

    second = signed_in(join(owner, "lead", "Second"))
    refused = second.post(page, {"input": "His <b>?"})
    latest = url(lead, "case", sets.draft_of(case_set).get().pk)
    assert "Lead has changed this case since" in refused.text
    assert "His &lt;b&gt;?" in refused.text
    assert f'action="{latest}"' in refused.text

    second.post(latest, {"input": "His <b>?"})
    assert [row.case.input for row in case_set.cases.order_by("pk")][1:] == ["Hers?", "His <b>?"]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"mentions": "/(45/"}, "mentions"),
        ({"metadata": "{plan: pro}"}, "not valid JSON"),
        ({"context": '[{"ref": "a"'}, "cut off"),
        ({"expect": '{"mention": ["a"]}'}, "Did you mean"),
        ({"checks": "retrieves_relevant"}, "needs &quot;relevant"),
        ({"id": "c-001"}, "already has a case"),
    ],
)
def test_a_case_that_could_not_run_is_refused_with_its_text_kept(lead, typed, said):
    case_set = set_of(lead, [case(1)])
    page = signed_in(lead).post(url(lead, "new-case", case_set.pk), {"input": "Mine?"} | typed)
    assert (page.status_code, len(drafted(case_set))) == (400, 1)
    assert said in page.text
    assert "Mine?" in page.text


def test_ticked_cases_are_changed_together_and_a_dropped_one_comes_back(lead, question):
    judge_of(lead, question)
    case_set = set_of(lead, [case(1), case(2), case(3)])

    def do(action, *numbers, **more):
        ticked = {"action": action, "case": [f"c-00{n}" for n in numbers]}
        signed_in(lead).post(url(lead, "change-cases", case_set.pk), ticked | more)
        return {name: sets.evaluator_names_in(each) for name, each in drafted(case_set).items()}

    do("add", 1, 2, check="judge")
    do("remove", 2, 3, check="no_unsourced_number")
    assert do("drop", 1) == {"c-002": ["judge"], "c-003": []}
    assert do("restore", 1)["c-001"] == ["no_unsourced_number", "judge"]
    assert drafted(case_set)["c-001"].judge == "judge"


@pytest.mark.parametrize("page", ["incidents", "traffic"])
def test_a_saved_check_is_offered_though_it_has_the_name_of_a_built_in_one(
    lead, price, question, empty, page
):
    arguments = [empty.pk, price.number] if page == "incidents" else [empty.pk]
    client, address = signed_in(lead), url(lead, f"add-{page}", *arguments)
    assert 'value="tool_calls"' not in client.get(address).text

    add_check(lead, question, "tool_calls", "tool_calls", {"forbidden": ["refund"]})

    assert 'value="tool_calls"' in client.get(address).text
