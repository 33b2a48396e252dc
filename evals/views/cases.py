"""The ways in which cases come into a set."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from core.errors import BadInput
from core.models.lookup import get_or_not_found
from core.web.requests import ProjectRequest, redirect_in_project
from evals.cases import sets
from evals.cases.forms import CaseForm, GradedForm
from evals.cases.from_traces import (
    add_incidents,
    add_trace,
    add_traffic,
    incidents_of,
    why_not_a_case,
)
from evals.cases.histories import asked_in
from evals.cases.leakage import PiledTraces
from evals.cases.rebuilding import cut_cases
from evals.cases.trace_forms import IncidentsForm, TraceCaseForm, TrafficForm
from evals.models import CaseSet, StoredCase
from taxonomy.modes import surviving_mode
from traces.sessions import SessionReader
from traces.store.queries import trace_for, traces_named


def incidents(request: ProjectRequest, set_id: int, number: int) -> HttpResponse:
    """Offer a failure mode's incidents, and add the ticked ones as cases."""
    lead = request.member
    case_set, mode = sets.set_for(lead, set_id), surviving_mode(lead, number)
    form = IncidentsForm(lead, case_set, request.POST or None)
    ticked = set(request.POST.getlist("trace"))

    def add() -> str:
        options = {name: form.cleaned_data[name] for name in ("unmeasured", "sent_is_expected")}
        options["drop_repeats"] = "drop_repeats" in request.POST
        return add_incidents(lead, case_set, mode, ticked, form.graded_by, **options)

    done = _save_if_valid(request, case_set, form, add)
    if done:
        return done
    found = incidents_of(lead, case_set, mode, PiledTraces.of(lead))
    kept_out = [each for each in found if each.kept_out]
    context = {
        "mode": mode,
        "offered": [each for each in found if not each.kept_out],
        "kept_out": sorted(kept_out, key=lambda incident: incident.kept_out),
        "repeats": sum(bool(each.repeats) for each in found),
        "ticked": ticked,
    }
    return _page(request, "incidents", case_set, form, context)


def traffic(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Draw cases from traffic."""
    lead = request.member
    case_set = sets.set_for(lead, set_id)
    form = TrafficForm(lead, case_set, request.POST or None)

    def add() -> str:
        names = ("size", "field", "since", "until", "held_out")
        options = {name: form.cleaned_data[name] for name in names}
        options["where"] = list(filter(None, [form.cleaned_data["where"]]))
        return add_traffic(lead, case_set, graded_by=form.graded_by, **options)

    return _save_if_valid(request, case_set, form, add) or _page(
        request, "traffic", case_set, form, {}
    )


def from_trace(request: ProjectRequest, trace_id: int) -> HttpResponse:
    """Add one trace as a case, to the chosen set or else the first."""
    lead = request.member
    offered = sets.sets_of(lead)
    trace = trace_for(lead, trace_id)
    case_set = offered.first()
    if "set" in request.GET:
        case_set = get_or_not_found(offered, "such case set", pk=request.GET["set"])
    if case_set is None:
        return render(request, "evals/from_trace.html", {"trace": trace})
    record = SessionReader().record_of(trace)
    initial = {"expected": record.expected}
    form = TraceCaseForm(lead, case_set, request.POST or None, initial=initial)

    def add() -> str:
        return add_trace(lead, case_set, trace, form.case_fields())

    done = _save_if_valid(request, case_set, form, add)
    if done:
        return done
    context = {
        "trace": trace,
        "sets": offered,
        "question": asked_in(record)[-1]["content"],
        "refusal": why_not_a_case(lead, case_set, trace),
    }
    return _page(request, "from_trace", case_set, form, context)


def new_case(request: ProjectRequest, set_id: int) -> HttpResponse:
    """Write a case."""
    return _case_page(request, sets.set_for(request.member, set_id), None)


def case(request: ProjectRequest, case_id: int) -> HttpResponse:
    """Edit a case, and show its history."""
    row = sets.case_for(request.member, case_id)
    return _case_page(request, row.case_set, row)


def _case_page(request: ProjectRequest, case_set: CaseSet, row: StoredCase | None) -> HttpResponse:
    lead = request.member
    form = CaseForm(lead, case_set, request.POST or None, row.case if row else None)

    def write() -> str:
        return f"Saved {sets.write_case(lead, case_set, form.case_fields(), row).external_id}."

    done = _save_if_valid(request, case_set, form, write)
    if done:
        return done
    context: dict[str, Any] = {"row": row}
    if row:
        history = case_set.cases.filter(external_id=row.external_id).order_by("-pk")
        context["history"] = history.select_related("saved_by__author")
        context["is_cut"] = row.state == row.State.CURRENT and bool(cut_cases(lead, [row]))
        context["trace"] = traces_named(lead, [row.trace_name]).get(row.trace_name)
    return _page(request, "case", case_set, form, context)


def _save_if_valid(
    request: ProjectRequest, case_set: CaseSet, form: GradedForm, save: Callable[[], str]
) -> HttpResponse | None:
    """Save and go back to the set, or return None if the form is to be shown again."""
    if form.is_valid():
        try:
            messages.success(request, save())
            return redirect_in_project(request, "case-set", case_set.pk)
        except BadInput as error:
            form.add_error(None, str(error))
    return None


def _page(
    request: ProjectRequest, name: str, case_set: CaseSet, form: GradedForm, more: dict[str, Any]
) -> HttpResponse:
    context = {"set": case_set, "form": form, **more}
    return render(request, f"evals/{name}.html", context, status=400 if form.errors else 200)
