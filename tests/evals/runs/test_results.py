"""Runs sent from CI, comparisons, the trend, and regressions."""

import json
import re

import pytest

from core.accounts.users import local_owner
from core.alerts import alerts_of, new_alerts
from core.errors import BadInput
from evals.models import EvalRun
from evals.runs.receiving import receive_run
from evals.runs.results import latest_report, runs_of, whole_record
from evals.runs.trend import trend_of
from firstfault.demo import load_demo
from tests.evals.case_sets import sent
from tests.support.labelling import url
from tests.support.team import signed_in

# 42 cases fail before and 38 after: 11 are fixed and 7 broken, while one check goes from 22 to 3.
BEFORE = {"no_unsourced_number": range(22), "other": range(14, 42)}
AFTER = {"no_unsourced_number": range(19, 22), "other": range(11, 49)}


def compared(lead, before, after, **more):
    sides = {"before": before.sides.get().pk, "after": after.sides.get().pk}
    return signed_in(lead).get(url(lead, "compare-runs"), sides | more)


def test_eleven_fixed_and_seven_broken_is_no_clear_difference_but_one_check_is_better(lead):
    before = sent(lead, BEFORE, pins={"suite": "drafts@v14", "prompt": "b3f1c02"})
    after = sent(lead, AFTER, pins={"suite": "drafts@v14", "prompt": "<stricter>"})

    page = compared(lead, before, after).text
    assert "<h1>No clear difference overall" in page
    assert "11 fixed, 7 broken of 147: +2.7 points (-3.2 to +8.6), p = 0.481" in page
    plain = "11 went from failing to passing, and 7 from passing to failing. Chance alone could"
    assert page.index(plain) < page.index("How this is worked out") < page.index("+2.7 points")
    assert "Better on no_unsourced_number." in page
    assert "&lt;stricter&gt;" in page
    assert (page.count("✓ Fixed"), page.count("✕ Broken")) == (11, 7)
    assert "<ins>€ [doc:prices].</ins>" in page
    by_check = compared(lead, before, after, check="no_unsourced_number").text
    assert (by_check.count("✓ Fixed"), by_check.count("✕ Broken")) == (19, 0)


@pytest.mark.parametrize(
    ("old", "new", "heading"),
    [
        ({"a": range(9)}, {"a": ()}, "new does better than old overall"),
        ({"a": ()}, {"a": range(9)}, "new does worse than old"),
        ({"a": range(5)}, {"a": ()}, "new is not clearly better or worse than old overall"),
        (
            {"a": range(30), "b": ()},
            {"a": (), "b": range(9)},
            "new does better than old overall, but does worse on some checks",
        ),
    ],
)
def test_a_run_of_two_variants_is_headed_by_how_the_second_does(lead, old, new, heading):
    second = whole_record(sent(lead, new, size=40)).as_json() | {"variant": "new"}
    run = sent(lead, old, size=40, variant="old", variants=[second])

    for side in run.sides.all():
        page = signed_in(lead).get(run.get_absolute_url(), {"side": side.pk}).text
        assert re.search(r"<h1>(.*?)</h1>", page, re.DOTALL)[1].strip() == heading


def test_runs_of_different_versions_are_compared_only_on_request(lead):
    before, after = sent(lead, {"a": ()}, 10), sent(lead, {"a": ()}, 12, suite="drafts@v15")

    refused = compared(lead, before, after).text
    assert "These runs had different cases" in refused
    assert "fixed" not in refused
    assert "Left out: 2 cases only in the later run" in compared(lead, before, after, common=1).text


def test_a_real_regression_is_told_once_and_stands_until_it_is_mended(lead):
    def after(failing, **fields):
        sent(lead, {"a": failing}, size=60, **fields)
        return alerts_of(lead).count(), new_alerts(lead).count()

    assert after(range(5)) == (0, 0)
    assert after(range(2, 9)) == (0, 0)
    assert after(range(20)) == (1, 1)
    assert "<h1>Worse overall" in signed_in(lead).get(new_alerts(lead).get().path).text
    assert after(range(20)) == (1, 1)
    assert after((), tier="regression") == (1, 1)
    assert after(range(40)) == (2, 1)
    assert after(range(20)) == (2, 1)
    assert after(range(8)) == (2, 0)


def test_a_record_sent_twice_counts_once_and_can_be_fetched_back(lead, outsider):
    run = sent(lead, {"a\0": [0]}, size=3, id="build-7", variants=[{"variant": "b", "cases": []}])
    assert sent(lead, {"a": ()}, id="build-7") == run

    download = signed_in(lead).get(url(lead, "download-run", run.pk))
    receive_run(outsider, json.loads(b"".join(download.streaming_content)))
    ours, theirs = latest_report(lead), latest_report(outsider)
    assert ours["passed"]["hits"] == 2
    assert ours | {"url": ""} == theirs | {"url": ""}
    for side in run.sides.all():
        assert signed_in(lead).get(run.get_absolute_url(), {"side": side.pk}).status_code == 200


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ([], "is not a run"),
        ({"cases": []}, "does not name its suite"),
        ({"cases": [], "pins": {"suite": "s@v1"}}, "has no cases"),
        ({"cases": [{"id": "a", "results": {"a": "OK"}}]}, "cases.0.results.a"),
        ({"cases": [], "pins": {"suite": "s@v1"}, "created_at": "0001-01-01T00:00:00Z"}, "clock"),
    ],
)
def test_a_malformed_record_is_refused(lead, record, said):
    with pytest.raises(BadInput, match=said):
        receive_run(lead, record)
    assert not EvalRun.objects.exists()


def test_a_judges_standing_is_said_wherever_its_verdicts_are(lead):
    cases = [{"id": "a", "results": {"<b>j": "PASS"}, "judged": ["<b>j"]}]
    runs = [sent(lead, {}, cases=cases), sent(lead, {}, cases=cases)]
    client, sides = signed_in(lead), [run.sides.get().pk for run in runs]

    pages = [
        client.get(runs[0].get_absolute_url()),
        client.get(url(lead, "compare-runs"), {"side": sides}),
    ]

    assert all("&lt;b&gt;j has not been shown to agree" in page.text for page in pages)
    assert "<b>j has not been shown" in latest_report(lead)["caveats"][0]


def test_the_trend_follows_one_kind_of_run_overall_or_on_one_check(lead):
    sent(lead, BEFORE)
    sent(lead, {"judge": range(100)}, tier="regression")
    sent(lead, AFTER)

    def words(*args):
        return [point.words for point in trend_of(runs_of(lead), *args).series[0].points]

    assert words() == ["105 of 147 · 71% (64–78%)", "109 of 147 · 74% (67–81%)"]
    assert [each[:3] for each in words("smoke", "no_unsourced_number")] == ["125", "144"]
    assert len(words("regression")) == 1


def test_the_demo_has_real_runs_of_two_searches_and_raises_no_false_alarm(db):
    lead = load_demo(local_owner())
    report = latest_report(lead)
    (other,) = report["variants"]

    assert (report["variant"], other["variant"], report["crashes"]) == (
        "whole-words",
        "word-parts",
        [],
    )
    assert 0 < report["retrieval"]["recall"]["value"] < other["retrieval"]["recall"]["value"] < 1
    assert "Recall@3" in signed_in(lead).get(report["url"]).text
    assert not alerts_of(lead).filter(key__startswith="evals")
