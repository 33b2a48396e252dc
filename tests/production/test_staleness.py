from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.models import Round
from calibration.models import LabelRevision, Pile
from core.models import Alert
from evals.cases.publishing import publish
from evals.cases.sets import create_set, write_case
from evals.runs.receiving import receive_run
from production.models import Monitor
from production.monitors.managing import MonitorSettings, add_monitor
from production.rates.monitor_rates import monitor_rates_of
from production.staleness import staleness_signs
from tests.support.judging import measure
from tests.support.monitoring import (
    days_ago,
    drafts,
    judge_of_the_week,
    review,
    watch_citations,
    work,
)
from tests.support.team import add_traces, draft, signed_in

PAGE = "/p/drafts/production"


def sign(lead, key):
    return next(
        each for each in staleness_signs(lead, monitor_rates_of(lead)) if each.kind.key == key
    )


def run_from_ci(lead, name, failing, total, errors=0, **pins):
    results = ["FAIL"] * failing + ["PASS"] * (total - failing) + ["ERROR"] * errors
    cases = [{"id": f"c-{n}", "results": {name: each}} for n, each in enumerate(results)]
    receive_run(lead, {"pins": {"suite": "drafts@v1", **pins}, "cases": cases})


def publish_cases(lead, *cases):
    case_set = create_set(lead, "drafts")
    for number, case in enumerate(cases):
        write_case(lead, case_set, {"input": f"Question {number}?", **case})
    publish(lead, case_set)


def test_with_nothing_to_compare_no_sign_is_given_either_way(lead, question):
    assert {each.level for each in staleness_signs(lead, [])} == {"unknown"}
    assert signed_in(lead).get(PAGE).text.count("Cannot tell") == 4


@pytest.mark.parametrize(
    ("name", "pins", "failing", "level"),
    [
        ("citations", {"judge:citations": "v1 check abc"}, 3, "stale"),
        ("citations_resolve", {}, 3, "stale"),
        ("citations_resolve", {}, 10, "fine"),
        ("citations_resolve", {}, 100, "fine"),
        ("citations", {"judge:citations": "v12 check abc"}, 3, "unknown"),
    ],
)
def test_production_is_compared_with_the_eval_set_on_the_same_version(
    lead, asked, name, pins, failing, level
):
    watch_citations(lead, asked)
    add_traces(lead, drafts(range(200, 400), bad=16))
    work()
    run_from_ci(lead, name, failing, 147, **pins)
    run_from_ci(lead, "fits_field", 0, 147)
    assert sign(lead, "gap").level == level


def test_crashes_in_the_eval_run_hide_no_gap(lead, asked):
    watch_citations(lead, asked)
    add_traces(lead, drafts(range(200, 400), bad=16))
    work()
    run_from_ci(lead, "citations_resolve", 3, 147, errors=30)
    assert sign(lead, "gap").level == "stale"


def test_cases_that_rest_on_a_passage_gone_from_recent_traffic_are_named(lead):
    old = [{"ref": "old-prices", "text": "8 €"}]
    add_traces(lead, drafts(range(40), context=old, created_at=days_ago(60)))
    publish_cases(lead, {"context": old}, {"context": old, "relevant": ["old-prices"]}, {})
    assert sign(lead, "passages").level == "fine"

    add_traces(lead, drafts(range(40, 45), created_at=days_ago(1)))
    assert sign(lead, "passages").level == "unknown"

    add_traces(lead, drafts(range(45, 80), created_at=days_ago(1)))
    page = signed_in(lead).get(PAGE).text
    assert "For 2 of 2 cases, a passage is in none of 40 recent traces: old-prices" in page
    assert "update or drop the cases" in page


def test_no_passage_is_missed_in_traffic_that_seldom_repeats_one(lead):
    add_traces(lead, [draft(n, context=[{"ref": f"p-{n}", "text": "."}]) for n in range(40)])
    publish_cases(lead, {"relevant": ["prices"]})
    assert sign(lead, "passages").level == "unknown"


def test_a_common_kind_of_traffic_with_no_case_is_one_alert(lead, question):
    watch_citations(lead, question)
    publish_cases(lead, *({"metadata": {"locale": each}} for each in ("en", "de")))
    add_traces(lead, drafts(range(200, 202), metadata={"locale": "nl"}))
    assert review() == []

    for start in (300, 400):
        add_traces(lead, drafts(range(start, start + 30), metadata={"locale": "fr"}))
        assert review() == ["Some kinds of traffic have no case"]
    assert "in no case: locale fr, 30 of 152 (20%). Read some" in Alert.objects.get().detail


def test_traffic_with_a_new_field_has_no_case(lead):
    publish_cases(lead, *({"metadata": {"locale": each}} for each in ("en", "de")))
    add_traces(lead, drafts(range(100)))
    assert sign(lead, "kinds").level == "fine"

    add_traces(lead, drafts(range(100, 160), metadata={"locale": "en", "channel": "voice"}))

    found = sign(lead, "kinds")
    assert found.level == "stale"
    assert "channel voice, 60 of 160" in found.evidence


def test_an_old_field_that_no_case_has_leaves_the_question_open(lead):
    publish_cases(lead, {"metadata": {"locale": "en"}})
    add_traces(lead, drafts(range(100), metadata={"locale": "en", "region": "eu"}))

    found = sign(lead, "kinds")

    assert found.level == "unknown"
    assert "no case has these fields of recent traces: region" in found.evidence


@pytest.mark.parametrize("date", ["1970-01-01T00:00:00Z", "2999-01-01T00:00:00Z", None])
@pytest.mark.parametrize("dated_row_last", [False, True])
def test_traces_that_monitors_count_as_todays_are_recent_traffic(lead, date, dated_row_last):
    publish_cases(lead, {"metadata": {"locale": "en"}})
    english = {"metadata": {"locale": "en"}, "created_at": days_ago(3)}
    add_traces(lead, drafts(range(60), **english))

    add_traces(lead, drafts(range(100, 160), metadata={"locale": "fr"}, created_at=date))
    if dated_row_last:
        add_traces(lead, [draft(200, **english)])

    found = sign(lead, "kinds")
    assert found.level == "stale"
    assert "locale fr, 60 of 12" in found.evidence


def test_running_a_judge_again_on_old_labels_does_not_make_it_fresh(lead, question, provider):
    judge = judge_of_the_week(lead, question, provider)
    add_monitor(lead, judge, MonitorSettings())
    assert sign(lead, "measured").level == "fine"

    LabelRevision.objects.update(created_at=timezone.now() - timedelta(days=100))
    measure(lead, judge, Pile.SEALED, min_tpr=0.8)
    assert review() == ["A judge was measured long ago"]


def test_the_monthly_refresh_is_one_click_to_a_fair_round_of_recent_unread_traces(lead, asked):
    watch_citations(lead, asked)
    Monitor.objects.update(started_at=timezone.now() - timedelta(days=31))
    add_traces(lead, drafts(range(200, 250), created_at=days_ago(40)))
    add_traces(lead, drafts(range(300, 450), created_at=days_ago(2)))
    assert review() == ["The monthly refresh is due"]

    assert signed_in(lead).post(f"{PAGE}/refresh").url == "/p/drafts/read/rounds/1"

    sample = Round.objects.get().sample
    assert (sample.items.count(), sample.population_size, sample.is_fair) == (100, 150, True)
    assert review() == []


def test_a_refresh_with_nothing_left_to_read_says_what_to_do(lead):
    add_traces(lead, drafts(range(3)))
    client = signed_in(lead)
    client.post(f"{PAGE}/refresh")

    again = client.post(f"{PAGE}/refresh", follow=True)
    assert "every recent trace has been read, or is in a round. Import newer" in again.text
