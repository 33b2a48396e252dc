from decimal import Decimal

import pytest

from calibration.evaluators import add_judge
from core.jobs.control import resume_job
from core.llm.messages import ModelName
from core.models import Job, ModelCall
from production import budget
from production.monitors import Terms, add_monitor, change_monitor, stop_monitor
from production.periods import WEEK, today
from production.rates import figures_of
from tests.judging import saying
from tests.monitoring import (
    drafts,
    let_minutes_pass,
    review,
    standing,
    work,
)
from tests.scripted_provider import Failure
from tests.team import add_traces, draft

PRICED = ModelName.parse("anthropic:claude-haiku-4-5")


def priced_monitor(lead, asked, provider, dollars=Decimal("0.50")):
    provider.script = lambda call: saying("PASS")
    judge = add_judge(lead, asked, "judge", "Right?", PRICED)
    return add_monitor(lead, judge, Terms(budget=dollars), override=True)


@pytest.fixture
def dear_calls(monkeypatch):
    """Ten cents each, on the model that `priced_monitor` uses."""
    monkeypatch.setattr("tests.scripted_provider.INPUT_TOKENS", 100_000)
    monkeypatch.setattr("tests.scripted_provider.OUTPUT_TOKENS", 0)


def test_a_budget_holds_across_jobs_and_a_higher_one_goes_on(lead, asked, provider, dear_calls):
    monitor = priced_monitor(lead, asked, provider)
    for start in (200, 203, 206):
        add_traces(lead, drafts(range(start, start + 3)))
        work()
        let_minutes_pass()
    resume_job(lead, Job.objects.get(kind="monitor").pk)
    work()

    assert sum(call.cost for call in ModelCall.objects.all()) == Decimal("0.50")
    assert review() == ["judge@1 has used its budget for the week"]
    report = figures_of(lead)[0].as_json()
    assert (report["spent"], report["waiting"]) == (0.5, 4)

    change_monitor(lead, monitor, Terms(budget=Decimal(2)))
    work()
    assert len(provider.calls) == 9
    assert review() == []


def test_next_weeks_budget_goes_to_next_weeks_traces(
    lead, asked, provider, dear_calls, monkeypatch
):
    priced_monitor(lead, asked, provider)
    add_traces(lead, drafts(range(200, 208)))
    work()

    next_week = today() + WEEK
    for module in (budget.__name__, "production.sampling"):
        monkeypatch.setattr(f"{module}.today", lambda: next_week)
    let_minutes_pass()
    add_traces(lead, [draft(300)])
    work()

    assert len(provider.calls) == 6
    assert standing(lead, 300)["confidence"] == 1.0
    assert "3 not reached within the budget" in " ".join(figures_of(lead)[0].estimate.notes)


@pytest.mark.parametrize("version", ["the same", "a new one"])
def test_starting_again_does_not_renew_the_budget(lead, asked, provider, dear_calls, version):
    monitor = priced_monitor(lead, asked, provider)
    add_traces(lead, drafts(range(200, 204)))
    work()

    judge = monitor.version
    if version == "the same":
        stop_monitor(lead, monitor)
    else:
        judge = add_judge(lead, asked, "judge", "Really right?", PRICED)
    add_monitor(lead, judge, Terms(budget=monitor.budget), override=True)
    add_traces(lead, drafts(range(204, 208)))
    work()

    assert len(provider.calls) == 5


def interrupt_after_four_of_twelve(lead, provider):
    provider.script = lambda call: Failure(401) if len(provider.calls) == 5 else saying("PASS")
    add_traces(lead, drafts(range(200, 212)))
    work()
    return Job.objects.get(kind="monitor")


@pytest.mark.parametrize("at_first", [Decimal("0.50"), None])
def test_a_job_resumed_by_hand_keeps_to_the_budget_even_one_set_meanwhile(
    lead, asked, provider, dear_calls, at_first
):
    monitor = priced_monitor(lead, asked, provider, at_first)
    job = interrupt_after_four_of_twelve(lead, provider)

    resume_job(lead, job.pk)
    change_monitor(lead, monitor, Terms(budget=Decimal("0.50")))
    work()

    assert ModelCall.objects.count() == 5


def test_what_last_week_left_over_is_not_spent_in_this_one(
    lead, asked, provider, dear_calls, monkeypatch
):
    priced_monitor(lead, asked, provider)
    job = interrupt_after_four_of_twelve(lead, provider)

    monkeypatch.setattr("production.budget.today", lambda: today() + WEEK)
    resume_job(lead, job.pk)
    work()

    assert ModelCall.objects.count() == 4 + 5
    assert figures_of(lead)[0].as_json()["spent"] == 0.5
