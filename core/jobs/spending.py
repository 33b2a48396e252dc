"""What a job's model calls have cost, and whether its cap lets it go on."""

from decimal import Decimal

from django.db.models import Count, Sum

from core.llm.prices import Spending
from core.models import Job

HIGHEST_CAP = 1_000_000  # dollars
CAP_TOO_LOW = "The next call could cost more than the whole spending cap"


def spending_of(job: Job) -> Spending:
    """Add up every call that the job paid for, before and after any resuming."""
    totals = job.calls.aggregate(calls=Count("pk"), priced=Count("cost"), dollars=Sum("cost"))
    if totals["priced"] < totals["calls"]:
        return Spending(totals["calls"], None)
    return Spending(totals["calls"], totals["dollars"] or Decimal(0))


def needs_higher_cap(job: Job) -> bool:
    """Tell whether a job stopped because not even one call fits its cap."""
    return job.message.startswith(CAP_TOO_LOW)
