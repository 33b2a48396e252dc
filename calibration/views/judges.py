"""A saved version: what it is, what changed, and running it."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from calibration.forms import RunForm
from calibration.improving.job import improvement_jobs
from calibration.judges.cost_estimate import estimate_pile_cost
from calibration.judges.verdicts import visible_verdicts
from calibration.judges.versions import evaluator_of, version_for
from calibration.measurements.remedies import Remedy, remedy_for
from calibration.measurements.runs import start_calibration
from calibration.models import Measurement, Pile
from calibration.piles.membership import pile_counts
from calibration.reports import explain
from calibration.reports.scoreboard import ScoreboardRow, scoreboard_row_of
from calibration.workbench.differences import differences, settings_of
from core.models.lookup import get_or_not_found
from core.stats.gate import DEFAULT_THRESHOLD
from core.web.requests import ProjectRequest, cleaned_data_of, redirect_in_project
from evaluators.checks import CHECKS


def version(request: ProjectRequest, version_id: int) -> HttpResponse:
    """Show a version: its settings, what changed in it, its runs, and what a run would cost."""
    lead = request.member
    version = version_for(lead, version_id)
    versions = version.evaluator.versions.order_by("number")
    earlier = versions.filter(number__lt=version.number).last()
    if "against" in request.GET:
        earlier = get_or_not_found(versions, "such version", pk=request.GET["against"])
    runs = version.measurements.select_related("run_by__author").order_by(*Measurement.IN_ORDER)
    latest = runs.last()
    counts = pile_counts(version.evaluator.question)
    entry = scoreboard_row_of(version)
    context = {
        "version": version,
        "question": version.evaluator.question,
        "definition": evaluator_of(version),
        "settings": settings_of(version.config),
        "entry": entry,
        "summary": explain.summary(entry.sealed.score) if entry.sealed else "",
        "never_asked": explain.why_never_asked(entry.sealed) if entry.sealed else "",
        "latest": latest,
        "check": CHECKS.get(version.config.get("check", "")),
        "counts": counts,
        "next_step": _next_step(entry, can_try=latest is None and counts.sizes[Pile.BUILD] > 0),
        "forecasts": {pile.value: estimate_pile_cost(lead, version, pile) for pile in Pile},
        "versions": versions,
        "earlier": earlier,
        "differences": earlier and differences(earlier.config, version.config),
        "last_improvement": improvement_jobs(lead, version).first(),
        "runs": runs.reverse(),
        "bar": {
            "tpr": latest.min_tpr if latest else DEFAULT_THRESHOLD,
            "tnr": latest.min_tnr if latest else DEFAULT_THRESHOLD,
        },
    }
    return render(request, "calibration/version.html", context)


def _next_step(entry: ScoreboardRow, *, can_try: bool) -> str:
    """Name the page's main action: "try", "use", or one of the remedies."""
    if entry.sealed:
        return remedy_for(entry.sealed) or "use"
    return "try" if can_try else Remedy.MEASURE


@require_POST
def run(request: ProjectRequest, version_id: int) -> HttpResponse:
    """Start measuring a version on a pile."""
    version = version_for(request.member, version_id)
    job = start_calibration(request.member, version, **cleaned_data_of(RunForm(request.POST)))
    return redirect_in_project(request, "job", job.pk)


def sent(request: ProjectRequest, version_id: int, verdict_id: int) -> HttpResponse:
    """Show the request that was sent to the model for one verdict."""
    version = version_for(request.member, version_id)
    asked = visible_verdicts(request.member, version).filter(call__isnull=False)
    verdict = get_or_not_found(asked, "such model call", pk=verdict_id)
    context = {
        "version": version,
        "question": version.evaluator.question,
        "verdict": verdict,
        "requests": [verdict.call],
    }
    return render(request, "calibration/sent.html", context)
