"""The list of sets, and one set's draft and versions."""

import io
from typing import NamedTuple

from django.contrib import messages
from django.db.models import Count, Q
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from core.errors import BadInput
from core.jobs.unfinished import JobStatus, status_of
from core.models import Member
from core.text import counted
from core.web.requests import (
    ProjectRequest,
    cleaned_data_of,
    redirect_back,
    redirect_in_project,
    requested_page,
)
from evals.cases import publishing, sets, versions
from evals.cases.coverage import cases_by_mode
from evals.cases.exporting import suite_as_zip
from evals.cases.forms import evaluator_choices
from evals.cases.held_out import hold_out_share, set_held_out
from evals.cases.rebuilding import cut_cases, rebuild_cut_cases
from evals.engine.suites.folder import file_stem
from evals.forms import DepthForm, NameForm
from evals.models import CaseSet, EvalRun, SetVersion, StoredCase
from evals.runs.results import latest_run, runs_of
from evals.runs.reviews import ReviewQueue, review_queue_of

PAGE_SIZE = 100
HELD_OUT_SHARE = 0.2
GROUPS = {
    "": "All",
    "incident": "Incidents",
    "traffic": "Traffic",
    "edge": "Edge cases",
    "held_out": "Held out",
    "unchecked": "Checked by nothing",
    "cut": "Without their history",
    "dropped": "Dropped",
}


class SetRow(NamedTuple):
    """One set on the overview."""

    case_set: CaseSet
    size: int
    latest_version: SetVersion | None
    latest_run: EvalRun | None
    review_queue: ReviewQueue | None
    unfinished: JobStatus | None  # of a run that was started after `latest_run`


def overview(request: ProjectRequest) -> HttpResponse:
    """List the project's sets, or start a new one."""
    lead = request.member
    found = sets.sets_of(lead)
    if request.method == "POST":
        new_set = sets.create_set(lead, **cleaned_data_of(NameForm(request.POST)))
        return redirect_in_project(request, "case-set", new_set.pk)
    rows = []
    for each in found:
        run = latest_run(lead, each.name)
        latest = versions.set_versions_of(lead).filter(case_set=each).first()
        queue = review_queue_of(run) if run else None
        size = sets.draft_of(each).count()
        rows.append(SetRow(each, size, latest, run, queue, _unfinished_run(lead, each)))
    has_archived = sets.sets_ever_of(lead).exclude(archived_at=None).exists()
    context = {"rows": rows, "form": NameForm(), "has_archived": has_archived}
    return render(request, "evals/overview.html", context)


def _unfinished_run(lead: Member, case_set: CaseSet) -> JobStatus | None:
    """Return how far the last run of a set's open cases has got, unless it has finished."""
    last = runs_of(lead).filter(case_set=case_set, is_held_out=False).first()
    return status_of(last.job) if last and last.job and not last.is_finished else None


def cases(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Show a set's draft: its cases, what has changed, and what must be put right."""
    lead = request.member
    case_set = sets.set_for(lead, set_id)
    draft = publishing.examine_draft(lead, case_set)
    dropped = case_set.cases.filter(state=StoredCase.State.DROPPED).order_by("external_id")
    cut = [each.row for each in cut_cases(lead, draft.rows)]
    cut_ids = {row.pk for row in cut}
    whole = [row for row in draft.rows if row.pk not in cut_ids]
    groups = {
        "cut": cut,
        "": draft.rows,
        **{
            key: [row for row in draft.rows if row.origin == key]
            for key in StoredCase.Origin.values
        },
        "held_out": [row for row in draft.rows if row.is_held_out],
        "unchecked": [row for row in draft.rows if not sets.evaluator_names_in(row.case)],
    }
    show = request.GET.get("show", "")
    words = request.GET.get("q", "").strip().casefold()
    rows = list(dropped) if show == "dropped" else groups.get(show, draft.rows)
    if words:
        rows = [row for row in rows if words in row.content.casefold()]
    counts = {key: len(each) for key, each in groups.items()} | {"dropped": dropped.count()}
    checks, judges = evaluator_choices(lead, case_set)
    context = {
        "set": case_set,
        "draft": draft,
        "next_number": publishing.next_number(case_set),
        "counts": counts,
        "groups": [(key, title, counts[key]) for key, title in GROUPS.items()],
        "show": show,
        "page": requested_page(request, rows, PAGE_SIZE),
        "modes": cases_by_mode(lead, whole).items(),
        "cut_ids": cut_ids,
        "graders": {"Checks": checks, "Judges": judges}.items(),
    }
    return render(request, "evals/cases.html", context)


@require_POST
def change_cases(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Do one thing to all the ticked cases."""
    lead, ids = request.member, request.POST.getlist("case")
    case_set = sets.set_for(lead, set_id)
    match action := request.POST.get("action"):
        case "drop" | "restore":
            count = sets.set_dropped(lead, case_set, ids, dropped=action == "drop")
            done = "dropped. They are under Dropped" if action == "drop" else "restored"
        case "hold_out" | "open":
            count = set_held_out(lead, case_set, ids, held_out=action == "hold_out")
            done = "held out" if action == "hold_out" else "opened"
        case "hold_out_share":
            count, done = hold_out_share(lead, case_set, HELD_OUT_SHARE), "held out"
        case "add" | "remove":
            name = request.POST.get("check", "")
            as_judge = name in evaluator_choices(lead, case_set).judges
            count = sets.set_check(lead, case_set, ids, name, on=action == "add", as_judge=as_judge)
            done = "changed"
        case _:
            raise BadInput("Choose what to do with the cases.")
    messages.success(request, f"{counted(count, 'case')} {done}.")
    return redirect_back(request, "evals")


@require_POST
def put_right(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Fix what keeps a draft from being published."""
    publishing.fix_draft_problems(request.member, sets.set_for(request.member, set_id))
    return redirect_in_project(request, "case-set", set_id)


@require_POST
def rebuild(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Give the cases that were cut to one message their history, in the draft."""
    count = rebuild_cut_cases(request.member, sets.set_for(request.member, set_id))
    if count:
        messages.success(request, f"{counted(count, 'case')} rebuilt in the draft.")
    return redirect_in_project(request, "case-set", set_id)


@require_POST
def publish(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Publish the draft as the next version."""
    version = publishing.publish(request.member, sets.set_for(request.member, set_id))
    messages.success(request, f"Published {version}.")
    return redirect_in_project(request, "set-runs", set_id)


def version_list(request: ProjectRequest, set_id: int) -> HttpResponse:
    """List a set's versions, or set the k of its Recall@k."""
    case_set = sets.set_for(request.member, set_id)
    if request.method == "POST":
        publishing.set_depth(request.member, case_set, **cleaned_data_of(DepthForm(request.POST)))
        return redirect_in_project(request, "case-set", set_id)
    counted_versions = versions.set_versions_of(request.member).annotate(
        open=Count("cases", filter=Q(cases__is_held_out=False)),
        held_out=Count("cases", filter=Q(cases__is_held_out=True)),
    )
    context = {"set": case_set, "versions": counted_versions.filter(case_set=case_set)}
    return render(request, "evals/versions.html", context)


def download(request: ProjectRequest, version_id: int) -> FileResponse:
    """Send a version's suite as a zip."""
    version = versions.set_version_for(request.member, version_id)
    name = f"{file_stem(version.case_set.name)}-v{version.number}.zip"
    content = io.BytesIO(suite_as_zip(request.member, version))
    return FileResponse(content, as_attachment=True, filename=name)
