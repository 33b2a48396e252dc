"""What a monitor may spend on model calls in a week."""

from decimal import Decimal

from django.db.models import Sum

from core.llm.prices import dollars
from core.models import Claim, Job
from production.models import Monitor, Scoring
from production.periods import monday_of, today


def spent_this_week(monitor: Monitor) -> Decimal:
    if not is_this_week(monitor):
        return Decimal(0)
    if (job := monitor.job) is None:
        return monitor.spent
    # A job counts only under a cap, but then it also counts calls whose usage went unreported.
    return monitor.spent + max(job.spent, _priced(job))


def is_used_up(monitor: Monitor) -> bool:
    return monitor.is_out_of_budget and is_this_week(monitor)


def used_up_words(monitor: Monitor) -> str:
    return (
        f"Its next call could pass this week's budget of {dollars(monitor.budget)}. "
        "Raise the budget or take a smaller sample, or it goes on with next week's traces."
    )


def carry_over(monitor: Monitor) -> None:
    """Take over the last job's spending, before that job makes way for the next."""
    monitor.spent, monitor.budget_week = spent_this_week(monitor), monday_of(today())
    if monitor.is_out_of_budget:
        # Or last week's traces would use up this week's budget on Monday morning.
        left = monitor.scorings.filter(state=Scoring.State.WAITING, day__lt=monitor.budget_week)
        left.update(state=Scoring.State.OVER_BUDGET)
        monitor.is_out_of_budget = False


def inherit(monitor: Monitor, earlier: Monitor) -> None:
    """A new version, or a fresh start, does not make the week begin again."""
    in_flight = Claim.objects.filter(job=earlier.job_id or 0).values_list("most_cost", flat=True)
    monitor.spent = spent_this_week(earlier) + sum(in_flight)
    monitor.budget_week = monday_of(today())


def hold_to_cap(monitor: Monitor, job: Job) -> None:
    """A job forgets what it spent when it is resumed, and counts nothing until it has a cap."""
    job.spending_cap = cap_of(monitor)
    if job.spending_cap is not None and (priced := _priced(job)):
        Job.objects.filter(pk=job.pk, spent__lt=priced).update(spent=priced)


def cap_of(monitor: Monitor) -> Decimal | None:
    """For its present job."""
    return None if monitor.budget is None else max(Decimal(0), monitor.budget - monitor.spent)


def is_this_week(monitor: Monitor) -> bool:
    return monitor.budget_week == monday_of(today())


def _priced(job: Job) -> Decimal:
    return job.calls.aggregate(cost=Sum("cost"))["cost"] or Decimal(0)
