"""The import page, an upload's preview, and past imports."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from calibration.labels.questions import questions_of
from core.errors import BadInput
from core.models import Member, Role
from core.web.requests import ProjectRequest, cleaned_data_of, redirect_in_project, requested_page
from traces.display.card import draw_trace
from traces.display.reading_choices import with_choices
from traces.display.readings import show_reading, without_flags
from traces.readers.file_groups import FileGroup
from traces.readers.rows import TraceRow
from traces.store.import_report import lines_about
from traces.store.unused_spans import unused_spans
from transfer.imports import uploads
from transfer.imports.files import ImportPlan, group_files_by_shape, import_name
from transfer.imports.previews import UploadPreview, plan_with_options, preview_upload
from transfer.imports.review_tables import review_table
from transfer.imports.undo import imports_of, preview_undo, undo_import
from transfer.imports.upload_forms import PlanForm
from transfer.models import Source, Upload
from transfer.sources.saved import sources_of
from transfer.sources.tools import TRACING_TOOLS

IMPORTS_PER_PAGE = 10


def import_page(request: ProjectRequest) -> HttpResponse:
    """Show past imports and saved sources, or receive uploaded files."""
    lead = request.member
    lead.require(Role.LEAD)
    if request.method == "POST":
        files = [(file.name or "upload", file) for file in request.FILES.getlist("file")]
        return redirect_in_project(request, "upload", uploads.receive(lead, files).pk)
    context = {
        "page": requested_page(request, imports_of(lead), IMPORTS_PER_PAGE),
        "unfinished": uploads.unfinished_imports(lead),
        "sources": sources_of(lead) if lead.is_owner else [],
        "tools": {name: tool.title for name, tool in TRACING_TOOLS.items()},
        "schedules": Source.Every.choices,
        "unused_spans": unused_spans(lead),
    }
    return render(request, "transfer/import.html", context)


def upload(request: ProjectRequest, upload_id: int) -> HttpResponse:
    """Show an upload's preview, or take the choices made on it."""
    upload = uploads.upload_for(request.member, upload_id)
    if upload.job_id:
        return redirect_in_project(request, "job", upload.job_id)
    if request.method == "POST":
        return _take_choices(request, upload)
    return _show_preview(request, upload)


def _take_choices(request: ProjectRequest, upload: Upload) -> HttpResponse:
    form = PlanForm(request.POST)
    shape = cleaned_data_of(form)["shape"]
    plan = ImportPlan.from_json(upload.plan)
    group = _group_of_shape(request.member, upload, plan, shape)
    if group:
        plan = plan_with_options(plan, group, with_choices(group.options, request.POST))
    elif not shape:  # with one, the page is out of date, and shows other columns
        plan = replace(plan, reading=with_choices(plan.reading, request.POST))
    uploads.change_plan(upload, form.applied_to(plan))
    if "start" in request.POST:
        job = uploads.start_import(request.member, upload)
        return redirect_in_project(request, "job", job.pk)
    # An answer leads to the next question, whichever files it is about.
    next_shape = "" if "confirm" in request.POST else request.GET.get("shape", shape)
    return redirect_in_project(request, "upload", upload.pk, query={"shape": next_shape})


def _group_of_shape(lead: Member, upload: Upload, plan: ImportPlan, shape: str) -> FileGroup | None:
    try:
        groups = group_files_by_shape(lead, uploads.inputs_of(upload), plan)
    except BadInput:
        return None
    return next((group for group in groups if group.shape == shape), None)


def _show_preview(request: ProjectRequest, upload: Upload) -> HttpResponse:
    shown = preview_upload(request.member, upload, request.GET.get("shape", ""))
    paths = shown.preview.paths if shown.preview else []
    shown_reading = show_reading(shown.reading, shown.options, paths=paths)
    shown_reading.doubts = shown.doubts
    bad_rows = "\n".join(lines_about(shown.bad_rows))
    tabs = [
        (group.shape, import_name([file.name for file in group.inputs])) for group in shown.groups
    ]
    context = {
        "upload": upload,
        "name": import_name(upload.names),
        "headline": _headline(shown),
        "known": shown.tally.count_known(request.member),
        "shown": shown,
        "shown_reading": shown_reading,
        "form": PlanForm.showing(shown, list(questions_of(request.member))),
        "offered": _offered_controls(shown),
        "tabs": tabs,
        "traces": [draw_trace(row.record) for row in shown.rows if isinstance(row, TraceRow)],
        "reviews": review_table(shown.rows),
        "problem": without_flags(shown.problem),
        "bad_rows": "" if shown.problem else without_flags(bad_rows),
    }
    return render(request, "transfer/upload.html", context)


def _headline(shown: UploadPreview) -> str:
    if shown.tally.found:
        return f"{shown.tally} found"
    return f"No {shown.plan.contents} can be read yet"


def _offered_controls(shown: UploadPreview) -> dict[str, bool]:
    """Tell which of the plan's controls these files call for."""
    plan = shown.plan
    unnamed = shown.may_hold_reviews
    has_good_and_bad_rows = bool(shown.tally.found and shown.tally.bad_rows)
    return {
        "skip_bad": has_good_and_bad_rows or "--skip-bad" in shown.problem or plan.skip_bad,
        "notes": "note" in shown.offers or unnamed,
        "modes": "failure_code" in shown.offers,
        "question": plan.contents in ("labels", "verdicts") or "verdict" in shown.offers or unnamed,
        "author": plan.contents in ("notes", "labels") or bool(shown.offers) or unnamed,
        "folded": unnamed and not shown.offers,
        "judge": plan.contents == "verdicts",
    }


@require_POST
def cancel_upload(request: ProjectRequest, upload_id: int) -> HttpResponse:
    """Discard an upload, unless its import has begun."""
    upload = uploads.upload_for(request.member, upload_id)
    if upload.job_id:
        return redirect_in_project(request, "job", upload.job_id)
    uploads.discard_upload(upload)
    return redirect_in_project(request, "import")


def undo(request: ProjectRequest, import_id: int) -> HttpResponse:
    """Say what undoing an import would remove, or undo it."""
    if request.method != "POST":
        preview = preview_undo(request.member, import_id)
        return render(request, "transfer/undo.html", {"preview": preview})
    messages.success(request, undo_import(request.member, import_id))
    return redirect_in_project(request, "import")
