import random
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from calibration.judges.versions import add_check
from calibration.labels.questions import create_question
from calibration.models import Pile
from core.errors import Forbidden
from core.jobs.steps import run_steps_for_a_while
from core.models import AuditEntry, Job, Member, Role
from evaluators.kinds.code_check import CodeCheck
from production.confidence import lowest_confidence
from production.models import Scoring
from production.monitors.managing import MonitorSettings, add_monitor, stop_monitor
from production.monitors.watching import start_due_work
from production.rates.monitor_rates import monitor_rates_of
from taxonomy.models import Mode
from tests.support.judging import judge_of, measure, number_in, saying
from tests.support.labelling import label_from_file, measured, sealed, url
from tests.support.monitoring import (
    drafts,
    judge_of_the_week,
    let_minutes_pass,
    review,
    standing,
    watch_citations,
    watch_with_judge,
    work,
)
from tests.support.scripted_provider import Failure
from tests.support.team import add_traces, draft, signed_in
from traces.store.queries import traces_of
from transfer.imports.undo import imports_of, undo_import


def test_confidence_is_one_a_half_or_nothing_and_none_while_a_verdict_is_missing(
    lead, question, provider
):
    mode = Mode.objects.create(project=lead.project, number=3, name="Tone", is_active=True)
    watch_citations(lead, question)
    watch_with_judge(lead, create_question(lead, "Polite?", name="tone", mode=mode), advisory=True)
    said = {200: saying("FAIL"), 201: saying("FAIL", critique="Curt."), 202: saying("PASS")}
    provider.script = lambda call: said.get(number_in(call), "not JSON")
    add_traces(lead, drafts(range(200, 204), bad=1))
    assert standing(lead, 202) == {"verdicts": [], "failure_codes": [], "confidence": None}

    work()

    assert [standing(lead, n)["confidence"] for n in range(200, 204)] == [0.0, 0.5, 1.0, None]
    assert standing(lead, 201)["failure_codes"] == ["FM-3"]
    lowest = lowest_confidence(lead, 10)
    assert [each.trace.external_id for each in lowest] == ["d-200", "d-201"]
    assert lowest[1].failures[0].verdict.critique == "Curt."
    assert standing(lead, 0)["verdicts"] == []  # it was here before the monitors


@pytest.mark.parametrize("reply", ["not JSON", Failure(401)], ids=["an error", "awaited"])
@pytest.mark.parametrize(
    ("check_is_advisory", "judge_is_advisory", "confidence"),
    [(False, True, 0.0), (False, False, 0.0), (True, True, 0.5), (True, False, None)],
)
def test_a_missing_verdict_erases_no_confidence_that_it_could_not_change(
    lead, asked, provider, reply, check_is_advisory, judge_is_advisory, confidence
):
    watch_citations(lead, asked, advisory=check_is_advisory)
    watch_with_judge(lead, asked, advisory=judge_is_advisory)
    provider.script = lambda call: reply
    add_traces(lead, drafts([200, 201], bad=1))

    work()

    assert [standing(lead, n)["confidence"] for n in (200, 201)] == [confidence, None]
    lowest = [each.trace.external_id for each in lowest_confidence(lead, 10)]
    assert lowest == ([] if confidence is None else ["d-200"])


def test_an_upgrade_has_write_back_send_the_confidence_that_an_error_had_erased(
    lead, asked, provider
):
    watch_citations(lead, asked)
    watch_with_judge(lead, asked, advisory=True)
    provider.script = lambda call: "not JSON"
    add_traces(lead, drafts([200, 201], bad=1))
    work()
    Scoring.objects.update(is_unsent=False)

    migration = import_module("production.migrations.0003_resend_erased_confidence")
    migration.mark_as_unsent(apps, SimpleNamespace(connection=connection))

    assert Scoring.objects.get(is_unsent=True).trace.external_id == "d-200"


def test_with_the_second_of_two_judges_rate_limited_the_first_is_called_once(lead, asked, provider):
    watch_with_judge(lead, asked, "first")
    watch_with_judge(lead, asked, "second")
    watch_citations(lead, asked)
    provider.script = lambda call: Failure(429) if "second" in call.system else saying("PASS")
    add_traces(lead, [draft(200)])

    start_due_work()
    run_steps_for_a_while(Job.objects.get(state="running").pk)
    assert [each["verdict"] for each in standing(lead, 200)["verdicts"]] == [None, None, "PASS"]
    for job in Job.objects.filter(state="running").order_by("pk"):
        run_steps_for_a_while(job.pk)
    assert [each["verdict"] for each in standing(lead, 200)["verdicts"]] == ["PASS", None, "PASS"]
    assert standing(lead, 200)["confidence"] is None

    provider.script = lambda call: saying("PASS")
    work()
    assert ["first" in call.system for call in provider.calls] == [True, False, False]
    assert standing(lead, 200)["confidence"] == 1.0


def test_an_outage_is_one_alert_holds_up_no_check_and_loses_no_trace(lead, asked, provider):
    watch_with_judge(lead, asked)
    watch_citations(lead, asked)
    provider.script = lambda call: Failure(401)
    for number in (200, 201):
        add_traces(lead, [draft(number)])
        work()
        assert standing(lead, number)["verdicts"][1]["verdict"] == "PASS"
        assert review() == ["judge@1 cannot score traces"]
        start_due_work()
        assert Job.objects.filter(state="running").exists()

    provider.script = lambda call: saying("PASS")
    work()
    assert [standing(lead, number)["confidence"] for number in (200, 201)] == [1.0, 1.0]
    assert review() == []
    assert Job.objects.filter(kind__in=["watch", "monitor"]).count() == 2  # they do not pile up


def test_an_untrusted_judge_is_refused_unless_a_lead_overrides_and_that_shows(
    cli, owner, lead, asked, provider
):
    judge_of(lead, asked)
    assert "not trusted (not measured)" in cli("monitor", "add", "judge", status=2).output
    assert cli("monitor", "list", "--json") == {"monitors": []}

    cli("monitor", "add", "judge", "--override")
    provider.script = lambda call: saying("FAIL")
    add_traces(lead, [draft(200)])
    work()

    name = owner.author.name
    assert standing(lead, 200)["verdicts"][0]["overridden_by"] == name
    assert f"overridden by {name}" in signed_in(lead).get("/p/drafts/production").text
    assert f"overridden by {name}" in cli("monitor", "list").output
    assert AuditEntry.objects.filter(action="override_trust").count() == 1


def test_a_check_may_run_unmeasured_but_not_against_its_labels(cli, lead, question):
    check = add_check(lead, question, "cites", "citations_resolve")
    cli("monitor", "add", "cites")
    measure(lead, check, Pile.SEALED)
    assert review() == ["cites@1 is no longer trusted"]

    cli("monitor", "stop", "cites")
    assert review() == []
    assert "does not meet the bar" in cli("monitor", "add", "cites", status=2).output


def test_provisional_trust_is_said_wherever_its_verdicts_appear(cli, lead, question, provider):
    judge_of_the_week(lead, question, provider, flagging=[200])
    assert "provisionally" in cli("monitor", "add", "judge").output
    trace = add_traces(lead, [draft(200)])[-1]
    work()

    assert standing(lead, 200)["verdicts"][0]["trust"] == "provisional"
    client = signed_in(lead)
    assert client.get("/p/drafts/production").text.count("provisionally") == 2
    flagged = monitor_rates_of(lead)[0].flagged_url
    for page in (f"/p/drafts/traces/{trace.pk}", flagged):
        assert "provisionally" in client.get(page).text


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["add", "j"], "file of verdicts"),
        (["add", "judge", "--override", "--per-week", "0"], "1 to 1,000,000"),
        (["add", "judge", "--override", "--budget", "nan"], "amount of dollars"),
        (["add", "judge", "--override", "--budget", "5"], "no known price"),
        (["stop", "judge"], "no running monitor"),
    ],
)
def test_a_monitor_that_could_not_work_is_refused(cli, lead, question, arguments, says):
    measured(lead, question)
    judge_of(lead, question)
    assert says in cli("monitor", *arguments, status=2).output
    assert not AuditEntry.objects.filter(action="override_trust")


def test_sealed_traces_are_never_sent_and_one_sealed_later_is_hidden(
    lead, reviewer, question, provider
):
    provider.script = lambda call: saying("FAIL")
    add_monitor(
        lead, judge_of(lead, question), MonitorSettings(), include_existing=True, override=True
    )
    add_traces(lead, [draft(200)])
    work()
    sent = {f"d-{number_in(call)}" for call in provider.calls}
    assert len(sent) == 41
    assert sent.isdisjoint(sealed(question, "fail") + sealed(question, "pass"))
    assert standing(lead, 200)["confidence"] == 0.0

    label_from_file(lead, [{"trace_id": "d-200", "verdict": "pass", "pile": "sealed"}])

    assert standing(lead, 200) == {"verdicts": [], "failure_codes": [], "confidence": None}
    assert len(lowest_confidence(lead, 100)) == 40
    assert monitor_rates_of(lead)[0].estimate.flagged.total == 40
    with pytest.raises(Forbidden):
        standing(reviewer, 0)


def test_a_new_version_takes_over_without_a_gap_and_its_verdict_is_the_one_that_counts(
    lead, asked, provider
):
    provider.script = lambda call: saying("FAIL" if "You are" in call.system else "PASS")
    watch_with_judge(lead, asked)
    add_traces(lead, [draft(200)])
    work()
    add_traces(lead, [draft(201)])
    second = add_monitor(lead, judge_of(lead, asked), MonitorSettings(), override=True)
    work()
    assert [standing(lead, n)["verdicts"][0]["judge"] for n in (200, 201)] == ["judge@1", "judge@2"]

    stop_monitor(lead, second)
    add_monitor(lead, second.version, MonitorSettings(), include_existing=True, override=True)
    work()
    assert standing(lead, 200)["confidence"] == 1.0
    assert lowest_confidence(lead, 10) == []


def test_a_new_version_gets_the_traces_that_waited_for_a_stuck_one(lead, asked, provider):
    provider.script = lambda call: Failure(404) if "You are" in call.system else saying("PASS")
    watch_with_judge(lead, asked)
    add_traces(lead, drafts(range(200, 203)))
    work()

    add_monitor(lead, judge_of(lead, asked), MonitorSettings(), override=True)
    work()

    assert [standing(lead, n)["confidence"] for n in range(200, 203)] == [1.0] * 3


def test_a_trace_that_the_provider_always_fails_on_holds_up_no_others(lead, asked, provider):
    provider.script = lambda call: Failure(500) if number_in(call) == 200 else saying("PASS")
    watch_with_judge(lead, asked)
    add_traces(lead, [draft(200)])
    for _ in range(4):
        let_minutes_pass()
        work()
    assert standing(lead, 200)["verdicts"][0]["verdict"] is None  # so far it may be an outage

    random.seed(1)
    numbers = iter(range(201, 300))
    while standing(lead, 200)["verdicts"][0]["verdict"] is None:
        add_traces(lead, [draft(next(numbers)), draft(next(numbers))])
        let_minutes_pass()
        work()

    estimate = monitor_rates_of(lead)[0].estimate
    assert (estimate.counts["ERROR"], estimate.undecided) == (1, 1)
    assert "kept failing" in standing(lead, 200)["verdicts"][0]["critique"]
    assert review() == []


def test_a_trace_that_crashes_a_check_holds_up_no_others(lead, asked, monkeypatch):
    decide = CodeCheck._decide
    monkeypatch.setattr(
        CodeCheck,
        "_decide",
        lambda *args: 1 / 0 if "add-on 201" in args[1].input else decide(*args),
    )
    watch_citations(lead, asked)
    add_traces(lead, drafts(range(200, 203)))
    work()

    verdicts = [standing(lead, n)["verdicts"][0]["verdict"] for n in range(200, 203)]
    assert verdicts == ["PASS", "ERROR", "PASS"]


def test_a_trace_beyond_every_monitors_scope_has_no_confidence(lead, asked, provider):
    watch_with_judge(lead, asked, scope=["has_passages"])
    add_traces(lead, [draft(200, context=[])])
    work()

    found = standing(lead, 200)
    assert (found["verdicts"][0]["verdict"], found["confidence"]) == ("NOT_APPLICABLE", None)


def test_a_revision_that_an_undo_brings_back_counts_again(lead, asked):
    watch_citations(lead, asked)
    for bad in (1, 0):
        add_traces(lead, drafts([200], bad=bad))
        work()

    undo_import(lead, imports_of(lead)[0].pk)
    work()

    assert standing(lead, 200)["confidence"] == 0.0
    assert monitor_rates_of(lead)[0].estimate.flagged.total == 1


def test_stopping_a_stuck_monitor_frees_the_traces_that_waited_for_it(lead, asked, provider):
    watch_citations(lead, asked)
    stuck = watch_with_judge(lead, asked)
    add_traces(lead, [draft(200)])
    work()
    assert standing(lead, 200)["confidence"] is None

    stop_monitor(lead, stuck)
    assert standing(lead, 200)["confidence"] == 1.0


def test_a_lead_overrides_changes_and_stops_a_monitor_on_its_pages(lead, asked):
    client, pages = signed_in(lead), "/p/drafts/production/monitors"
    asked = {"version": judge_of(lead, asked).pk, "per_week": 200}
    assert "tick the last box" in client.post(f"{pages}/new", asked).text
    client.post(f"{pages}/new", asked | {"override": "on"})
    page = f"{pages}/{monitor_rates_of(lead)[0].monitor.pk}"

    changed = client.post(page, {"per_week": 50, "advisory": "on"}, follow=True)
    assert "judge@1 on about 50 traces a week, advisory" in changed.text
    assert "Stopped:" in client.post(f"{page}/stop", follow=True).text
    assert "Start it again" in client.get(page).text


def test_a_monitor_outlives_the_role_of_who_added_it(owner, lead, asked):
    watch_citations(lead, asked)
    Member.objects.filter(pk=lead.pk).update(role=Role.REVIEWER)
    add_traces(owner, [draft(200)])
    work()
    assert standing(owner, 200)["confidence"] == 1.0


def test_a_mistaken_import_can_be_undone_after_it_was_scored(lead, question):
    watch_citations(lead, question)
    add_traces(lead, drafts(range(200, 205), bad=5))
    work()

    undo_import(lead, imports_of(lead)[0].pk)

    assert traces_of(lead).count() == 120
    assert monitor_rates_of(lead)[0].estimate.flagged.total == 0


def test_a_trace_that_the_provider_always_turns_down_is_an_error_and_holds_up_no_other(
    lead, question, provider
):
    monitor = watch_with_judge(lead, question)
    provider.script = lambda call: Failure(400) if "add-on 201" in call.user else saying("PASS")
    add_traces(lead, drafts(range(200, 204)))

    work()

    states = dict(monitor.scorings.values_list("trace__external_id", "state"))
    assert states == {"d-200": "PASS", "d-201": "ERROR", "d-202": "PASS", "d-203": "PASS"}
    assert "turned this one prompt down" in monitor.version.verdicts.get(outcome="ERROR").critique


def test_a_provider_that_turns_everything_down_gives_no_trace_a_verdict(lead, question, provider):
    monitor = watch_with_judge(lead, question)
    provider.script = lambda call: Failure(400)
    add_traces(lead, drafts(range(200, 204)))

    work()

    assert "supports structured output" in Job.objects.get(kind="monitor").message
    assert not monitor.version.verdicts.exists()


def test_a_monitor_that_takes_the_traces_already_here_does_not_say_that_it_waits(lead, asked):
    add_traces(lead, drafts(range(5), bad=1))
    check = add_check(lead, asked, "citations", "citations_resolve")
    client, sent = signed_in(lead), {"version": check.pk, "include_existing": "on"}

    page = client.post(url(lead, "new-monitor"), sent, follow=True).text
    assert "Starting on the traces that are here" in page
    assert "Waiting for traces" not in page

    work()
    page = client.get(url(lead, "production")).text
    assert "1 of 5 traces" in page
    assert "blocking" not in page
