"""A rubric's scores on a run's page, in the trend, in a comparison and in the download."""

import json
import re

import pytest
from django.utils.html import strip_tags

from evals.engine.comparing import compare_runs_by_case
from evals.engine.record import run_from
from evals.engine.reports.report import comparison_report
from evals.engine.retrieval import measure_retrieval
from evals.engine.suites.suite import Case, Retrieval
from evals.engine.summary import summarise
from evals.models import StoredResult
from evals.runs.receiving import receive_run
from evals.runs.reviews import review
from tests.support.labelling import url
from tests.support.team import signed_in

CRASHED = {"scores": {}, "grade": None, "error": "Boom", "results": {"rubric": "ERROR"}}
UNREAD = {"scores": {}, "grade": None, "results": {"rubric": "ERROR"}}


def scored(number, accuracy, grounding):
    return {
        "id": f"c-{number:02}",
        "input": f"Question {number}?",
        "output": f"An answer worth {accuracy} and {grounding}",
        "category": "<care>" if number < 20 else "lookup",
        "difficulty": "hard" if number % 2 else "easy",
        "results": {"rubric": "FAIL"},
        "judged": ["rubric"],
        "scores": {"accuracy": accuracy, "grounding": grounding},
        "grade": "PARTIAL",
    }


def record(cases, judge="v1"):
    pins = {"suite": "shop@v1", "judge:rubric": judge}
    return {"tier": "regression", "pins": pins, "cases": cases}


BEFORE = [scored(number, 4, 3) for number in range(32)]
# Accuracy falls in one category, two cases get no score, and no case passes in either run.
AFTER = [scored(number, 2 if number < 20 else 4, 3) for number in range(30)]
AFTER += [BEFORE[30] | CRASHED, BEFORE[31] | UNREAD]


@pytest.fixture
def runs(lead):
    return [receive_run(lead, record(cases)) for cases in (BEFORE, AFTER)]


def words(lead, address, **query):
    page = signed_in(lead).get(address, query)
    assert page.status_code == 200
    return " ".join(strip_tags(page.text.replace("><", "> <")).split())


def compared(before, after):
    return compare_runs_by_case(run_from(before, "before"), run_from(after, "after"))


def test_a_runs_means_follow_the_filter_and_count_what_they_leave_out(lead, runs):
    address = runs[1].get_absolute_url()

    whole = words(lead, address)
    assert re.search(r"Mean score: 2\.83 \(\S+\) of 30", whole)
    assert "means: 1 case that crashed, 1 case where a judge gave an error" in whole
    assert re.search(r"&lt;care&gt; 2\.50 \(\S+\) of 20 2\.00", whole)
    assert re.search(r"c-00 .*? 2\.50 2 3 c-01", whole)
    assert "Mean score: ▼ Worse from 3.50 to 2.83 on the 30 cases that both scored" in whole
    assert re.search(r"Mean score: 3\.50 \(\S+\) of 10", words(lead, address, category="lookup"))
    assert "Mean score: no score" in words(lead, address, outcome="crashed")


def test_the_case_list_heads_each_score_and_the_shares_passed_follow_the_category(lead, runs):
    address = runs[1].get_absolute_url()

    whole = words(lead, address)
    assert "Result Mean accuracy grounding c-00" in whole
    assert re.search(r"Passed, by difficulty easy .*?0 of 16", whole)
    assert "scale from 0 to 1" not in whole
    within = words(lead, address, category="lookup", outcome="crashed")
    assert re.search(r"by difficulty Only the cases of lookup\. Show all easy .*?0 of 6 ", within)


def test_two_variants_of_a_run_are_called_by_name_and_their_means_are_explained(lead):
    other = record(AFTER) | {"variant": "terse"}
    run = receive_run(lead, record(BEFORE) | {"variant": "current", "variants": [other]})
    before, after = (side.pk for side in run.sides.all())

    page = words(lead, run.get_absolute_url())
    comparison = words(lead, url(lead, "compare-runs"), before=before, after=after)
    assert "uses only the cases that both scored, so its means may differ" in page
    for each in (page, comparison):
        assert "terse scores lower than current" in each
        assert "2 cases scored only for current." in each
        assert "earlier run" not in each


def test_the_trend_shows_a_fall_that_the_share_passed_hides(lead, runs):
    address = url(lead, "set-runs", runs[0].case_set_id)
    assert "part=scores" in signed_in(lead).get(address).text

    def means(**query):
        page = words(lead, address, part="scores", of="regression", **query)
        return re.findall(r"v1: (\S+) \(", page)

    assert means() == ["3.50", "2.83"]
    assert means(category="<care>", dimension="accuracy") == ["4.00", "2.00"]
    assert "without 1 case that crashed" in words(lead, address, part="scores", of="regression")
    assert words(lead, address, part="scores", of="smoke") == ""
    receive_run(lead, record(AFTER, judge="v2"))
    assert "A judge was changed" in words(lead, address, part="scores", of="regression")


def test_scores_are_compared_on_the_cases_that_both_runs_scored(lead, runs):
    sides = {"before": runs[0].sides.get().pk, "after": runs[1].sides.get().pk}

    page = words(lead, url(lead, "compare-runs"), **sides)
    assert "Scores fell" in page
    assert "Left out of the scores: 2 cases scored only in the earlier run." in page
    assert "accuracy ▼ Worse 4.00 2.67" in page
    assert "grounding No clear difference 3.00 3.00" in page
    within = words(lead, url(lead, "compare-runs"), category="lookup", **sides)
    assert "within the filter No clear difference 3.50 3.50" in within

    found = compared(record(BEFORE), record(AFTER))
    assert found.as_json()["scores"]["overall"]["difference"] == pytest.approx(-2 / 3)
    assert "Mean score: worse" in str(list(comparison_report(found, run_from(record(AFTER), ""))))


def test_what_the_judge_did_is_not_put_down_to_the_system():
    rescored = [case | {"scores": {"accuracy": 1, "grounding": 1}} for case in BEFORE]

    for after in record(AFTER[:30], judge="v2"), record(rescored):
        scores = compared(record(BEFORE), after).scores
        assert scores.overall is None
        assert "where the judge changed" in scores.sentence


def test_the_download_has_the_means_and_the_reviews_and_can_be_sent_again(lead, outsider, runs):
    review(lead, StoredResult.objects.get(side__run=runs[1], position=3), "fail", "Wrong wool")

    download = signed_in(lead).get(url(lead, "download-run", runs[1].pk))
    written = json.loads(b"".join(download.streaming_content))

    scores = written["summary"]["scores"]
    assert scores["by_category"]["lookup"]["mean"]["value"] == 3.5
    assert scores["by_difficulty"]["hard"]["mean"]["total"] == 15
    assert scores["unscored"] == {"crashed": 1, "judge_error": 1, "no_rubric": 0}
    reviewed = {case["id"]: case for case in written["cases"] if case.get("reviews")}
    assert list(reviewed) == ["c-03"]
    assert reviewed["c-03"]["reviews"][0]["comment"] == "Wrong wool"
    assert reviewed["c-03"]["score"] == 2.5
    assert receive_run(outsider, written).is_finished


def test_recall_is_given_at_each_k_that_the_passages_reach_and_old_runs_keep_theirs():
    passages = [{"ref": ref, "text": ""} for ref in "axxaxb"]
    case = Case(id="q", input="?", relevant=["a", "b"])
    measured = measure_retrieval(case, passages, Retrieval(k=6)).model_dump(mode="json")
    old = {"k": 6, "recall": 1, "reciprocal_rank": 1}

    def recalls(*cases):
        listed = [{"id": str(at), "results": {}, **each} for at, each in enumerate(cases)]
        summary = summarise(run_from(record(listed), "").cases)
        return {k: mean.value for k, mean in summary.recall_at.items()}

    assert recalls({"retrieval": measured}) == {1: 0.5, 3: 0.5, 5: 0.5, 6: 1}
    assert recalls({"retrieval": old}, {"retrieval": old | {"recall": 0}, "error": "!"}) == {6: 1}
