from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from calibration import explain, results
from calibration.models import Pile
from calibration.parts import part_scores
from core.web import ProjectRequest, go
from traces.display.card import draw_trace


def measurement(request: ProjectRequest, measurement_id: int) -> HttpResponse:
    run = results.measurement_for(request.member, measurement_id)
    result = results.result_of(run)
    context = {
        "run": run,
        "score": result.score,
        "parts": part_scores(run),
        "gate": result.gate,
        "standing": explain.standing(result.gate),
        "evidence": explain.evidence(result.gate),
        "caveats": explain.caveats(result),
        "is_sealed": results.is_sealed(run),
        "build_run": run.version.measurements.filter(pile=Pile.BUILD).order_by("pk").last(),
    }
    return render(request, "calibration/measurement.html", context)


@require_POST
def reveal(request: ProjectRequest, measurement_id: int) -> HttpResponse:
    results.reveal(request.member, results.measurement_for(request.member, measurement_id))
    return go(request, "disagreements", measurement_id)


def disagreements(request: ProjectRequest, measurement_id: int) -> HttpResponse:
    """One per screen. `cell` walks one cell of the matrix instead, agreements included."""
    lead = request.member
    run = results.measurement_for(lead, measurement_id)
    if cell := request.GET.get("cell"):
        found = [each for each in results.comparisons_of(lead, run) if each.cell.startswith(cell)]
    else:
        found = results.disagreements_of(lead, run)
    page = Paginator(found, 1).get_page(request.GET.get("page"))
    shown = page[0] if found else None
    context = {
        "run": run,
        "page": page,
        "shown": shown,
        "trace": shown and draw_trace(shown.label.label.trace.record.for_judging()),
    }
    return render(request, "calibration/disagreements.html", context)
