"""The pages for a measurement's result, its disagreements, and comparing versions."""

import io

from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from calibration.fields.setting import as_labelled
from calibration.forms import ReviewForm
from calibration.judges.export import file_name, judge_file
from calibration.judges.versions import version_for
from calibration.labels.questions import question_for
from calibration.measurements import results, reviews, sealing
from calibration.measurements.pipeline_parts import part_scores
from calibration.measurements.remedies import remedy_for
from calibration.measurements.slices import SMALLER, WHY_POOLED, slice_fields, slices_of
from calibration.measurements.trust import level_of, trust
from calibration.models import Pile, Review
from calibration.reports import explain
from calibration.reports.comparing import compared_versions
from core.web.requests import ProjectRequest, cleaned_data_of, redirect_in_project, requested_page
from traces.display.card import draw_trace


@never_cache  # or Back shows the counts from before the labelling
def measurement(request: ProjectRequest, measurement_id: int) -> HttpResponse:
    """Show a run's result, split by a metadata field if `by` names one."""
    run = results.measurement_for(request.member, measurement_id)
    result = results.result_of(run)
    by = request.GET.get("by")
    is_sealed = sealing.is_sealed(run)
    slices = slices_of(run, by) if by else {}
    context = {
        "run": run,
        "result": result,
        "summary": explain.summary(result.score),
        "never_asked": explain.why_never_asked(result),
        "fields": slice_fields(run.labels.select_related("label__trace")),
        "by": by,
        "slices": [(value, each, level_of(result, each.gate)) for value, each in slices.items()],
        "why_pooled": WHY_POOLED if SMALLER in slices else "",
        "findings": None if is_sealed else reviews.ruling_counts(request.member, run),
        "score": result.score,
        "parts": part_scores(run),
        "gate": result.gate,
        "standing": explain.describe_gate(result),
        "evidence": explain.evidence(result.gate),
        "caveats": explain.caveats(result),
        "is_sealed": is_sealed,
        "is_on_sealed_pile": run.pile == Pile.SEALED,
        "was_reviewed": result.has_corrected_labels or result.after_review != result.score,
        "build_run": run.version.latest_run(Pile.BUILD),
    }
    if run == run.version.latest_run(Pile.SEALED):
        context |= {"is_latest_sealed": True, "remedy": remedy_for(result)}
    return render(request, "calibration/measurement.html", context)


@require_POST
def reveal(request: ProjectRequest, measurement_id: int) -> HttpResponse:
    """Reveal a sealed run, and go on to its disagreements."""
    sealing.reveal(request.member, results.measurement_for(request.member, measurement_id))
    return redirect_in_project(request, "disagreements", measurement_id)


def disagreements(request: ProjectRequest, measurement_id: int) -> HttpResponse:
    """Show a run's disagreements one at a time, or save a review of one.

    With `cell`, it goes through one cell of the matrix instead, which may hold agreements.
    """
    lead = request.member
    run = results.measurement_for(lead, measurement_id)
    cell = request.GET.get("cell")
    if cell:
        found = [each for each in results.comparisons_of(lead, run) if each.cell.startswith(cell)]
    else:
        found = results.disagreements_of(lead, run)
    page = requested_page(request, found, 1)
    if request.method == "POST":
        sent = cleaned_data_of(ReviewForm(request.POST))
        reviews.review(lead, run, **sent)
        if sent["finding"] and not page.has_next():
            return redirect_in_project(request, "measurement", run.pk)
        next_page = page.number + 1 if sent["finding"] else page.number
        query = {"cell": cell or "", "page": next_page}
        return redirect_in_project(request, "disagreements", run.pk, query=query)
    shown = page[0] if found else None
    record = as_labelled(run.wording, shown.trace) if shown else None
    context = {
        "run": run,
        "page": page,
        "shown": shown,
        "drawn": record and draw_trace(record),
        "quoted": shown and record and shown.pin_in(record),
        "reviews": shown and reviews.reviews_of(shown),
        "finding": shown and results.rulings_on(run).get(shown.label.pk),
        "findings": Review.Finding,
        "is_provisional": trust(run.version).is_provisional,
    }
    return render(request, "calibration/disagreements.html", context)


def compare(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Show a question's versions side by side."""
    question = question_for(request.member, question_id)
    pile = Pile.BUILD if request.GET.get("pile") == Pile.BUILD else Pile.SEALED
    found = compared_versions(request.member, question, pile, request.GET.get("against", ""))
    context = {"question": question, "pile": pile, "piles": Pile, "contenders": found}
    return render(request, "calibration/compare.html", context)


def download(request: ProjectRequest, version_id: int) -> FileResponse:
    """Download a version as a judge file."""
    version = version_for(request.member, version_id)
    file = io.BytesIO(judge_file(request.member, version).encode())
    return FileResponse(file, as_attachment=True, filename=file_name(version))
