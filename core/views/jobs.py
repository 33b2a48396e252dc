"""The list of jobs, and the page that shows one's progress."""

from decimal import Decimal

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh

from core.jobs import control
from core.jobs.spending import HIGHEST_CAP, spending_of
from core.jobs.unfinished import is_replaced, status_of
from core.models import Job
from core.web.forms import Form
from core.web.requests import ProjectRequest, cleaned_data_of, redirect_in_project, requested_page

JOBS_PER_PAGE = 30


class ResumeForm(Form):
    """The cap that a job goes on with. Empty keeps the one that it has."""

    spending_cap = forms.DecimalField(
        label="New cap",
        min_value=Decimal("0.01"),
        max_value=HIGHEST_CAP - 1,
        decimal_places=2,
        required=False,
    )


def job_list(request: ProjectRequest) -> HttpResponse:
    """List the project's running jobs, and then those that stopped and were not started again."""
    jobs = control.jobs_of(request.member).exclude(state=Job.State.DONE)
    in_order = jobs.order_by(F("finished_at").desc(nulls_first=True), "-pk")
    listed = [job for job in in_order if job.is_running or not is_replaced(job)]
    page = requested_page(request, listed, JOBS_PER_PAGE)
    return render(request, "core/jobs.html", {"page": page})


@vary_on_headers("HX-Request")  # or Back shows the bare progress bar from the browser's cache
def job(request: ProjectRequest, job_id: int) -> HttpResponse:
    """Show a job's progress, and go on to its result once it is done."""
    if request.GET.get("part") == "status":
        return _status_part(request, job_id)
    job = control.job_for(request.member, job_id)
    if request.htmx and not job.is_running:
        return HttpResponseClientRefresh()
    if job.state == Job.State.DONE:
        if summary := job.result.get("summary"):
            level = messages.WARNING if job.result.get("needs_a_look") else messages.SUCCESS
            messages.add_message(request, level, summary)
        return redirect(job.result["url"])
    context = {"job": job, "progress": control.progress_of(job)}
    if not job.is_running:
        context["spending"] = str(spending_of(job))
        context["status"] = status_of(job)
    return render(request, "core/_progress.html" if request.htmx else "core/job.html", context)


def _status_part(request: ProjectRequest, job_id: int) -> HttpResponse:
    """Draw a job's status anew for another page, or nothing if the job has been tidied away."""
    job = control.jobs_of(request.member).filter(pk=job_id).first()
    if job is None:
        return HttpResponse()
    return render(request, "parts/job_status.html", {"status": status_of(job)})


@require_POST
def cancel(request: ProjectRequest, job_id: int) -> HttpResponse:
    """Cancel a job, and return to its page."""
    control.cancel_job(request.member, job_id)
    return redirect_in_project(request, "job", job_id)


@require_POST
def resume(request: ProjectRequest, job_id: int) -> HttpResponse:
    """Resume a job, and return to its page."""
    control.resume_job(request.member, job_id, **cleaned_data_of(ResumeForm(request.POST)))
    return redirect_in_project(request, "job", job_id)
