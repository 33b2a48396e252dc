"""Add, change and stop monitors."""

from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from calibration.fields.setting import question_setting
from calibration.fields.usage import missing_field
from calibration.judges.renewal import renewed
from calibration.judges.versions import evaluator_of, name_today
from calibration.measurements.trust import TrustLevel, trust
from calibration.models import EvaluatorVersion
from core.errors import BadInput
from core.jobs.control import cancel_job
from core.llm.messages import ModelName
from core.llm.prices import dollars, require_price
from core.models import AuditEntry, Job, Member, Role
from core.models.lookup import get_or_not_found
from core.projects import lock_project
from core.stats.gate import FEWEST_LABELS
from production.confidence import monitors_of
from production.models import Monitor
from production.monitors import budget, new_traces, rationing
from production.monitors.background_jobs import AFTER_FAILING
from production.monitors.queue import unscored_by, withdraw_waiting_traces

LARGEST_SAMPLE = 1_000_000
HIGHEST_BUDGET = 999_999


class UntrustedEvaluator(BadInput):
    """An evaluator may not run as a monitor unless a lead overrides. Each surface says how."""


@dataclass(frozen=True)
class MonitorSettings:
    """How many traces a monitor takes, what it may spend, and whether it only advises."""

    per_week: int | None = None
    budget: Decimal | None = None
    advisory: bool = False


def settings_of_monitor(monitor: Monitor) -> MonitorSettings:
    """Return a monitor's present settings, with its budget in whole cents."""
    budget = monitor.budget and monitor.budget.quantize(Decimal("0.01"))
    return MonitorSettings(monitor.per_week, budget, advisory=not monitor.is_blocking)


def running_monitors_of(lead: Member) -> QuerySet[Monitor]:
    """Return the project's monitors that have not been stopped."""
    return monitors_of(lead).filter(stopped_at=None)


def monitor_for(lead: Member, monitor_id: int | str) -> Monitor:
    """Return one of the project's monitors, or raise NotFound."""
    return get_or_not_found(monitors_of(lead), "such monitor", pk=monitor_id)


def monitor_named(lead: Member, reference: str) -> Monitor:
    """Return the running monitor of `name` or `name@version`, or raise NotFound."""
    name, _, number = reference.partition("@")
    where = {"version__evaluator__name": name_today(lead, name)}
    if number:
        where["version__number"] = number
    what = f'running monitor "{reference}". `monitor list` shows them'
    return get_or_not_found(running_monitors_of(lead), what, **where)


@transaction.atomic
def add_monitor(
    lead: Member,
    version: EvaluatorVersion,
    settings: MonitorSettings,
    *,
    include_existing: bool = False,
    override: bool = False,
) -> Monitor:
    """Start running a version of an evaluator on new traces.

    It takes over from a monitor of another version. A monitor of this version gets the new
    settings.
    """
    lead.require(Role.LEAD)
    lock_project(lead.project)
    if version.kind == EvaluatorVersion.Kind.IMPORTED:
        raise BadInput(f"{version} is a file of verdicts, so it cannot judge new traces.")
    if version.evaluator.is_archived or version.evaluator.question.is_archived:
        raise BadInput(f"{version} or its question is archived. Bring that back first.")
    version = renewed(lead, version)
    earlier = running_monitors_of(lead).filter(version__evaluator=version.evaluator).first()
    if earlier and earlier.version == version:
        if include_existing:
            raise BadInput(f"{version} is running already. To take in older traces, stop it first.")
        return change_monitor(lead, earlier, settings)

    monitor = Monitor(project=lead.project, version=version, added_by=lead)
    objection = objection_to(version)
    if objection:
        if not override:
            raise UntrustedEvaluator(
                f"{objection} Its verdicts could mislead, so it was not added."
            )
        monitor.overridden_by = lead
        AuditEntry.log(lead, "override_trust", objection)
    _apply_settings(monitor, settings)
    last = monitors_of(lead).filter(version__evaluator=version.evaluator).last()
    if last:
        budget.inherit(monitor, last)
    monitor.began_after = 0 if include_existing else new_traces.newest_id()
    monitor.save()
    if earlier and not include_existing:
        new_traces.take_over(monitor, earlier)
    else:
        new_traces.begin(monitor)
    if earlier:
        stop_monitor(lead, earlier)
    AuditEntry.log(lead, "add_monitor", describe_monitor(monitor))
    return monitor


def objection_to(version: EvaluatorVersion) -> str:
    """Say why a version should not be a monitor, or return "" if it may.

    A check states a rule, so it may run unmeasured, but not against what its labels show.
    """
    setting = question_setting(version.evaluator.question)
    missing = missing_field(version, evaluator_of(version), setting)
    if missing:
        return missing
    found = trust(version)
    if found.is_trusted:
        return ""
    if found.level == TrustLevel.UNMEASURED and not evaluator_of(version).judges:
        return ""
    if found.has_too_few_labels and found.level == TrustLevel.UNPROVEN:
        return (
            f"{version} is not trusted (too few labels: it takes {FEWEST_LABELS} sealed ones "
            "of each answer)."
        )
    return f"{version} is not trusted ({found.level.words.lower()})."


@transaction.atomic
def change_monitor(lead: Member, monitor: Monitor, settings: MonitorSettings) -> Monitor:
    """Change a monitor's settings for the traces from now on. If held up, it goes on at once."""
    lock_project(lead.project)
    monitor = get_or_not_found(running_monitors_of(lead), "such running monitor", pk=monitor.pk)
    _apply_settings(monitor, settings)
    if budget.is_used_up(monitor):
        monitor.is_out_of_budget = False
    monitor.save(update_fields=["per_week", "budget", "is_blocking", "is_out_of_budget"])
    rationing.release(monitor)
    job = Job.objects.filter(pk=monitor.job_id or 0)
    job.update(spending_cap=budget.cap_of(monitor))
    rested = timezone.now() - AFTER_FAILING
    job.filter(state=Job.State.FAILED).update(state=Job.State.CANCELLED, finished_at=rested)
    AuditEntry.log(lead, "change_monitor", describe_monitor(monitor))
    return monitor


@transaction.atomic
def stop_monitor(lead: Member, monitor: Monitor) -> None:
    """Stop a monitor. Its verdicts stay, and the traces that were waiting are withdrawn."""
    lock_project(lead.project)
    if not running_monitors_of(lead).filter(pk=monitor.pk).update(stopped_at=timezone.now()):
        return
    monitor = monitor_for(lead, monitor.pk)
    if monitor.job:
        cancel_job(lead, monitor.job.pk)
    monitor.unseen.all().delete()
    rationing.close_sample(monitor)
    withdraw_waiting_traces(unscored_by(monitor))
    AuditEntry.log(lead, "stop_monitor", str(monitor))


def describe_monitor(monitor: Monitor) -> str:
    """Put a monitor and its settings in words."""
    limit = f", within {dollars(monitor.budget)} a week" if monitor.budget else ""
    return f"{monitor} on {monitor.terms}{limit}"


def _apply_settings(monitor: Monitor, settings: MonitorSettings) -> None:
    """Validate settings and put them on a monitor, without saving it."""
    if settings.per_week is not None and not 0 < settings.per_week <= LARGEST_SAMPLE:
        raise BadInput(f"A sample takes 1 to {LARGEST_SAMPLE:,} traces a week.")
    if settings.budget is not None:
        if not (settings.budget.is_finite() and 0 < settings.budget <= HIGHEST_BUDGET):
            raise BadInput(f"A budget is an amount of dollars above 0, up to {HIGHEST_BUDGET:,}.")
        for judge in evaluator_of(monitor.version).judges:
            require_price(ModelName.parse(judge.model))
    monitor.per_week, monitor.budget = settings.per_week, settings.budget
    monitor.is_blocking = not settings.advisory
