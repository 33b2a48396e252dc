"""Getting data in and out."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from calibration.importing import import_labels
from core.forms import Form
from core.models import Role
from core.web import ProjectRequest, cleaned, go
from firstfault.exports import CONTENT_TYPES, EXPORTS, export
from firstfault.import_jobs import start_file_import, start_postgres_import
from firstfault.importing import Extras
from taxonomy.importing import import_sorted_notes
from traces.importers.reviews import read_labels, read_notes
from traces.importers.rows import InputFile


class UploadForm(Form):
    file = forms.FileField()
    notes = forms.BooleanField(label="Also take its notes", required=False)
    modes = forms.BooleanField(label="Turn its failure codes into failure modes", required=False)
    question = forms.CharField(
        label="Take its verdicts as labels for the question named", required=False, max_length=150
    )
    skip_bad = forms.BooleanField(label="Skip bad rows, and import the rest", required=False)


class PostgresForm(Form):
    url = forms.CharField(
        label="Address",
        widget=forms.PasswordInput({"placeholder": "postgresql://user:password@host/database"}),
    )


class ReviewsForm(Form):
    file = forms.FileField()
    kind = forms.ChoiceField(label="It holds", choices=[("notes", "Notes"), ("labels", "Labels")])
    question = forms.CharField(
        label="Question, for labels",
        required=False,
        max_length=150,
        help_text="A short name. It is created if it is new.",
    )


def import_page(request: ProjectRequest) -> HttpResponse:
    request.member.require(Role.LEAD)
    if request.method == "POST":
        sent = cleaned(UploadForm(request.POST, request.FILES))
        extras, file = Extras(sent["notes"], sent["modes"], sent["question"]), sent["file"]
        job = start_file_import(request.member, file.name, file, extras, skip_bad=sent["skip_bad"])
        return go(request, "job", job.pk)
    context = {
        "upload": UploadForm(),
        "postgres": PostgresForm(),
        "reviews": ReviewsForm(prefix="reviews"),
    }
    return render(request, "firstfault/import.html", context)


@require_POST
def import_postgres(request: ProjectRequest) -> HttpResponse:
    job = start_postgres_import(request.member, cleaned(PostgresForm(request.POST))["url"])
    return go(request, "job", job.pk)


@require_POST
def import_reviews(request: ProjectRequest) -> HttpResponse:
    sent = cleaned(ReviewsForm(request.POST, request.FILES, prefix="reviews"))
    file = InputFile(sent["file"].name, sent["file"].file)
    if sent["kind"] == "notes":
        report, page = import_sorted_notes(request.member, read_notes(file)), "modes"
    else:
        report, page = import_labels(request.member, read_labels(file), sent["question"]), "judges"
    messages.success(request, str(report))
    return go(request, page)


def export_page(request: ProjectRequest) -> HttpResponse:
    request.member.require(Role.LEAD)
    return render(request, "firstfault/export.html", {"exports": EXPORTS})


def download(request: ProjectRequest, what: str, format: str) -> StreamingHttpResponse:
    chunks = export(request.member, what, format)
    name = f"{request.member.project.slug}-{what}.{format}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=CONTENT_TYPES[format], headers=headers)
