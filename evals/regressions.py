"""An alert when the variant that ships does worse than chance would explain."""

from django.urls import reverse

from core.alerts import clear_alert, raise_alert
from evals.engine.comparing import Comparison, compare
from evals.models import EvalRun
from evals.results import earlier_sides, record_of


def is_regression(comparison: Comparison) -> bool:
    changes = [comparison.overall, *comparison.checks.values()]
    return any(change.verdict == "worse" for change in changes)


def watch_for_regression(run: EvalRun) -> None:
    """A fault that stays is still held against the last run without it, and is told once."""
    side = run.sides.earliest("pk")
    if not (previous := earlier_sides(side).first()):
        return
    project, record = run.case_set.project, record_of(side)
    key = f"evals:{run.case_set_id}:{run.tier}:{run.is_held_out}:{side.name}"
    since_last = compare(record_of(previous), record, common=True)
    good = previous.worse_than
    if is_regression(since_last):
        side.worse_than = good or previous
        query = {"before": previous.pk, "after": side.pk, "common": 1}
        path = reverse("compare-runs", args=[project.slug], query=query)
        clear_alert(project, key)  # a further drop is news
        title = f"{run.suite} got worse ({side.name})"
        raise_alert(project, key, title, since_last.sentence, path)
    elif good and is_regression(compare(record_of(good), record, common=True)):
        side.worse_than = good
    else:
        clear_alert(project, key)
    side.save(update_fields=["worse_than"])
