"""The reading screen."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.html import format_html

from annotate.changed_traces import change_since
from annotate.forms import NoteForm
from annotate.further_notes import Words, further_notes, save_notes
from annotate.models import SEEN, Note, first_notes
from annotate.notes import left_for_later, own_note
from annotate.queue import SCOPES, Queue, default_scope, reading_queue
from annotate.rounds import rounds_of
from annotate.screen import Card, render_screen, saved_response
from core.models import Project
from core.models.lookup import get_or_not_found
from core.web.requests import ProjectRequest, cleaned_data_of
from traces.display.card import draw_trace
from traces.display.raw import raw_record
from traces.fields.project import as_read, project_setting
from traces.models import Trace
from traces.sessions import SessionReader, has_other_turns
from traces.store.queries import revisions_of, trace_for, traces_of
from traces.store.same_text import revisions_with_id_of


def read(request: ProjectRequest) -> HttpResponse:
    """Show the reading screen, or save one trace's notes from it."""
    member = request.member
    if request.method == "POST":
        sent = cleaned_data_of(NoteForm(request.POST))
        note = save_notes(
            member,
            get_or_not_found(revisions_of(member), "such trace", pk=sent["trace"]),
            Words(sent["note"], sent["pin"]),
            sent["edits"],
            outcome=sent["outcome"],
            based_on=sent["revision"],
        )
        return saved_response(request, note.revision)

    scope = request.GET["scope"] if request.GET.get("scope") in SCOPES else default_scope(member)
    # Callables, so that only the page pays for them and not each fetch of more traces.
    context = {
        "scope": scope,
        "has_traces": lambda: traces_of(member).exists(),
        "round": lambda: rounds_of(member).filter(assignments__reader=member).first(),
        "later": lambda: left_for_later(member),
    }
    return reading_screen(request, reading_queue(member, scope), context)


def reading_screen(request: ProjectRequest, queue: Queue, context: dict[str, Any]) -> HttpResponse:
    """Show a queue on the reading screen."""
    member = request.member
    rules = project_setting(member.project_id).rules
    sessions = SessionReader()
    seen = first_notes().filter(outcome__in=SEEN)

    def card_of(trace: Trace) -> Card:
        has_notes = Note.objects.filter(trace__in=revisions_with_id_of(trace)).exists()
        change = None
        if has_notes:  # few traces in a queue have
            change = change_since(seen, member, trace, text="text", verdict="outcome")
        links = (_session_link(trace), _tool_link(member.project, trace))
        notice = format_html("{}{}{}", change.notice() if change else "", *links)
        html = draw_trace(rules.apply(sessions.record_of(trace)), notice)
        # The earlier note is in the box, since Enter on an empty one would contradict it.
        card: Card = {"html": html, "note": change.own_words if change else "", "revision": 0}
        note = own_note(member, trace) if has_notes else None
        if note:
            card |= {"note": note.text, "revision": note.revision}
            card |= {"outcome": note.outcome, "pin": note.pin or None}
            further = further_notes(note)
            card["further"] = [{"note": each.text, "pin": each.pin or None} for each in further]
        return card

    return render_screen(request, queue, card_of, "annotate/read.html", context)


def _session_link(trace: Trace) -> str:
    """Return a link to the trace's session, if it has one. Only readers get it, not labellers."""
    if not has_other_turns(trace):
        return ""
    context = {"trace": trace, "project_slug": trace.project.slug}
    return render_to_string("traces/_session_link.html", context)


def _tool_link(project: Project, trace: Trace) -> str:
    """Return a link to the trace in its tracing tool, if it came from one."""
    return render_to_string("annotate/_tool_link.html", {"project": project, "trace": trace})


def raw(request: ProjectRequest, trace_id: int) -> HttpResponse:
    """Show a trace as it was imported, as a part of the reading screen."""
    trace = trace_for(request.member, trace_id)
    return render(request, "traces/_raw.html", raw_record(as_read(trace), trace.original))
