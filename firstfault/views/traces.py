"""The trace list and a trace's own page, which join every stage."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from annotate.notes import notes_of
from core.web import ProjectRequest
from traces.display.card import draw_trace
from traces.store import trace_for, traces_of

PAGE_SIZE = 50


def trace_list(request: ProjectRequest) -> HttpResponse:
    page = Paginator(traces_of(request.member), PAGE_SIZE).get_page(request.GET.get("page"))
    shown = list(page)
    notes = {note.trace_id: note for note in notes_of(request.member).filter(trace__in=shown)}
    rows = [(trace, notes.get(trace.pk)) for trace in shown]
    return render(request, "firstfault/traces.html", {"page": page, "rows": rows})


def trace(request: ProjectRequest, trace_id: int) -> HttpResponse:
    trace = trace_for(request.member, trace_id)
    context = {
        "trace": trace,
        "card": draw_trace(trace.record),
        "notes": notes_of(request.member).filter(trace=trace).prefetch_related("history"),
    }
    return render(request, "firstfault/trace.html", context)
