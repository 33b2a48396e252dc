"""One run's page."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache

from core.errors import Forbidden
from core.models.lookup import get_or_not_found
from core.web.charts import Interval
from core.web.requests import ProjectRequest, redirect_in_project, requested_page
from evals.engine.comparing import compare_runs_by_case
from evals.engine.means import Mean
from evals.engine.record import CaseResult, Run
from evals.engine.reports.caveats import caveats, never_applied, unpaired
from evals.engine.score_changes import Sides
from evals.engine.scores import HIGHEST, LOWEST, Scores
from evals.engine.suites.folder import file_stem
from evals.engine.summary import UNKNOWN_FUNCTION, Summary, summarise
from evals.models import VariantRun
from evals.runs import results, reviews
from evals.runs.download import run_as_json
from evals.views.headlines import headline_of
from evals.views.scores import chosen_groups, score_tables

PAGE_SIZE = 50
OUTCOMES: dict[str, Callable[[CaseResult], bool]] = {
    "failed": lambda case: case.passed is False,
    "passed": lambda case: case.passed is True,
    "crashed": lambda case: bool(case.error),
    "partial": lambda case: case.grade == "PARTIAL",
    "unchecked": lambda case: case.passed is None,
}
FILTERS: dict[str, Callable[[CaseResult, str], bool]] = {
    "outcome": lambda case, value: value in OUTCOMES and OUTCOMES[value](case),
    "check": lambda case, value: value in case.failing,
    "category": lambda case, value: case.category == value,
    "difficulty": lambda case, value: case.difficulty == value,
    "function": lambda case, value: (
        bool(case.error) and (case.function or UNKNOWN_FUNCTION) == value
    ),
}


@never_cache  # or Back shows the counts from before the labelling
def run(request: ProjectRequest, run_id: int) -> HttpResponse:
    """Show one variant of a run: its totals, what changed since the last, and its cases."""
    run = results.run_for(request.member, run_id)
    if not run.is_finished:
        return redirect_in_project(request, "job", run.job_id)
    sides = list(run.sides.all())
    side_id = request.GET.get("side", sides[0].pk)
    side = get_or_not_found(run.sides.all(), "such variant", pk=side_id)
    rows = list(side.results.order_by("position"))
    records = {each: results.record_of(each, rows if each == side else None) for each in sides}
    columns = [_column(each, sides[0], records) for each in sides]
    chosen = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    listed = [row for row in rows if _matches(row.result, chosen)]
    listed.sort(key=lambda row: row.result.passed is not False)  # failures first
    summary = columns[sides.index(side)]["summary"]
    matching = [row.result for row in listed]
    scores = Scores.of(matching)
    # A share that passed says nothing within a filter on the result, so only the groups narrow it.
    groups = chosen_groups(request)
    in_groups = [case for case in records[side].cases if case.belongs_to(groups)]
    page = requested_page(request, listed, PAGE_SIZE)
    previous = results.previous_side(side)
    since = None
    if previous:
        since = compare_runs_by_case(results.record_of(previous), records[side], common=True)
    context = {
        "set": run.case_set,
        "run": run,
        "side": side,
        "record": records[side],
        "summary": summary,
        "caveats": [*never_applied(summary), *caveats(records[side], summary)],
        "scores": scores,
        "grades": dict(Counter(case.grade for case in matching)),
        "dimensions": _charted(scores.dimensions, LOWEST, HIGHEST),
        "score_tables": score_tables(matching, scores.dimensions),
        "is_filtered": bool(chosen),
        "groups_query": urlencode(groups),
        "groups": groups,
        "within_query": urlencode({"side": str(side.pk), **groups}),
        "within": summarise(in_groups) if groups else summary,
        "retrieval": _charted(summary.retrieval_in_words, 0, 1),
        "columns": columns,
        "side_by_side": _side_by_side(columns),
        "previous": previous,
        "since": since,
        "since_caveats": list(unpaired(since)) if since else [],
        "queue": reviews.review_queue_of(run),
        "menus": _menus(records[side], summary, chosen),
        "page": page,
        "listed": [
            (row, [row.result.scores.get(name) for name in summary.dimensions]) for row in page
        ],
    }
    return render(request, "evals/run.html", context)


def download(request: ProjectRequest, run_id: int) -> FileResponse:
    """Send a run as the JSON that `eval run` writes, with its totals and reviews."""
    runs = results.runs_of(request.member)
    run = get_or_not_found(runs, "such finished run", pk=run_id, is_finished=True)
    if run.is_held_out:
        raise Forbidden("A run of the held-out cases is not exported, since it holds them.")
    text = json.dumps(run_as_json(run), indent=2, ensure_ascii=False)
    name = f"{file_stem(run.case_set.name)}-{run.created_at:%Y%m%dT%H%M%SZ}.json"
    return FileResponse(io.BytesIO(text.encode()), as_attachment=True, filename=name)


def _matches(case: CaseResult, chosen: dict[str, str]) -> bool:
    return all(FILTERS[name](case, value) for name, value in chosen.items())


def _column(
    side: VariantRun, shipping: VariantRun, records: dict[VariantRun, Run]
) -> dict[str, Any]:
    """Gather one variant's totals, and its comparison with the one that ships."""
    column: dict[str, Any] = {"side": side, "summary": summarise(records[side].cases)}
    if side != shipping:
        names = Sides.of_variants(shipping.name, side.name)
        change = compare_runs_by_case(records[shipping], records[side], common=True, sides=names)
        column["change"] = change
        column["left_out"] = list(unpaired(change))
        column["headline"] = headline_of(change, shipping.name, side.name).of_variants
    return column


def _charted(means: dict[str, Mean], least: int, most: int) -> list[tuple[str, Mean, Interval]]:
    """Give each mean its name, and its place on a scale from `least` to `most`."""

    def at(value: float) -> str:
        return f"{(value - least) / (most - least):.2%}"

    return [
        (name, mean, Interval(at(mean.value), at(mean.low), at(mean.high), None))
        for name, mean in means.items()
    ]


def _menus(record: Run, summary: Summary, chosen: dict[str, str]) -> list[tuple[str, str, Any]]:
    """List the filters for a run's cases: each one's name, title and values."""
    outcomes = [name for name, has in OUTCOMES.items() if any(map(has, record.cases))]
    menus: list[tuple[str, str, Iterable[str]]] = [
        ("outcome", "Any result", outcomes),
        ("check", "Failing on…", summary.checks),
        ("category", "Any category", summary.categories),
        ("difficulty", "Any difficulty", summary.difficulties),
        ("function", "Crashed in…", [group.function for group in summary.crashes]),
    ]
    return [
        (name, title, [(value, value == chosen.get(name)) for value in values])
        for name, title, values in menus
    ]


def _side_by_side(columns: list[dict[str, Any]]) -> dict[str, list[tuple[str, list[Any]]]]:
    """Arrange each kind of figure in rows: a name, and each variant's value."""
    kinds = {}
    for kind in ("checks", "retrieval_in_words", "scores_in_words"):
        tables = [getattr(column["summary"], kind) for column in columns]
        names = dict.fromkeys(name for table in tables for name in table)
        kinds[kind] = [(name, [table.get(name) for table in tables]) for name in names]
    return kinds
