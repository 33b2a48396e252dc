"""The page that compares two runs, case by case."""

from typing import Any, NamedTuple

from django.http import HttpResponse
from django.shortcuts import render

from core.errors import BadInput
from core.models import Role
from core.web.requests import ProjectRequest, redirect_in_project, requested_page
from evals.engine.comparing import DifferentSuites, compare_runs_by_case
from evals.engine.pairs import Pair
from evals.engine.record import Run
from evals.engine.reports.caveats import comparison_caveats
from evals.engine.score_changes import TWO_RUNS, Sides
from evals.models import VariantRun
from evals.runs import results
from evals.views.headlines import headline_of
from evals.views.scores import compared_scores
from traces.text.edits import edit_distance, word_diff

PAGE_SIZE = 50
REWRITTEN = 0.7  # share of words changed, from which a diff is harder to read than both texts


class Tag(NamedTuple):
    """The label on a case that changed, with the CSS class that colours it."""

    words: str
    tone: str


TAGS = {
    "broken": Tag("✕ Broken", "fail"),
    "appeared": Tag("✕ Began to fail", "fail"),
    "hidden": Tag("Not checked for its old fault", "warn"),
    "fixed": Tag("✓ Fixed", "pass"),
}


def compare_runs(request: ProjectRequest) -> HttpResponse:
    """Show what changed between two runs, on all checks or on one."""
    request.member.require(Role.LEAD)
    if not request.GET:
        return redirect_in_project(request, "evals")
    before, after = _compared(request)
    earlier, later = results.record_of(before), results.record_of(after)
    context: dict[str, Any] = {"set": after.run.case_set, "before": before, "after": after}
    context["sides"] = [("Before", before), ("After", after)]
    is_one_run = before.run_id == after.run_id and before != after
    sides = Sides.of_variants(before.name, after.name) if is_one_run else TWO_RUNS
    try:
        found = compare_runs_by_case(earlier, later, common="common" in request.GET, sides=sides)
    except DifferentSuites as refusal:
        return render(request, "evals/compare.html", context | {"refusal": refusal})
    check = request.GET.get("check", "")
    shown = found
    if check in found.checks:
        shown = compare_runs_by_case(_only(earlier, check), _only(later, check), common=True)
    changed = [
        *(("broken", pair) for pair in shown.broken),
        *(("appeared", pair) for pair in shown.faults_appeared),
        *(("hidden", pair) for pair in shown.faults_hidden),
        *(("fixed", pair) for pair in shown.fixed),
    ]
    page = requested_page(request, changed, PAGE_SIZE)
    headline = headline_of(found, before.name, after.name)
    context |= {
        **compared_scores(request, found.scores),
        "comparison": found,
        "headline": headline.of_variants if is_one_run else headline.of_runs,
        "caveats": list(comparison_caveats(found, later)),
        "shown": shown,
        "check": check if check in found.checks else "",
        "page": page,
        "changed": [_difference(how, pair) for how, pair in page],
    }
    return render(request, "evals/compare.html", context)


def _compared(request: ProjectRequest) -> list[VariantRun]:
    """Return the runs named `before` and `after`, or the two that were ticked in a list."""
    ids = [request.GET[key] for key in ("before", "after") if key in request.GET]
    ticked = request.GET.getlist("side")[:3]
    sides = [results.variant_run_for(request.member, pk) for pk in ids or ticked]
    if len(sides) != 2:
        raise BadInput("Tick exactly two runs to compare.")
    return sides if ids else sorted(sides, key=lambda side: side.pk)


def _only(record: Run, check: str) -> Run:
    """Copy a record with only this check's results."""
    cases = [
        case.model_copy(update={"results": {check: case.results[check]}})
        for case in record.cases
        if check in case.results
    ]
    return record.model_copy(update={"cases": cases})


def _difference(how: str, pair: Pair) -> dict[str, Any]:
    """Describe one case that changed, for the template."""
    old, new = pair
    texts = old.error or old.output or "", new.error or new.output or ""
    fails_now = how in ("broken", "appeared")
    worse = new if fails_now else old
    return {
        "tag": TAGS[how],
        "fails_now": fails_now,
        "old": old,
        "new": new,
        "texts": texts,
        "diff": word_diff(*texts, with_markers=True) if edit_distance(*texts) < REWRITTEN else None,
        "reasons": [(name, worse.critiques.get(name, "")) for name in worse.failing],
    }
