from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from annotate.notes import own_note, save_note
from annotate.queue import default_scope, reading_queue
from annotate.rounds import rounds_of, shares_of, start_round, unclaimed_traces
from annotate.screen import Card, SaveForm, saved, screen
from core.forms import Form
from core.models import Member, Role
from core.projects import members_of
from core.web import ProjectRequest, cleaned, go
from traces.display.card import draw_trace
from traces.models import Sample, Trace
from traces.store import trace_for, traces_of

SCOPES = ("round", "unread", "all")


class RoundForm(Form):
    size = forms.IntegerField(label="How many traces", min_value=1, max_value=10_000, initial=100)
    method = forms.TypedChoiceField(
        label="Drawn",
        choices=[(m.value, m.label) for m in (Sample.Method.RANDOM, Sample.Method.CONSECUTIVE)],
        coerce=Sample.Method,
        help_text="Only a random sample lets the counts speak for the traces nobody read.",
    )
    only_unread = forms.BooleanField(label="Only traces nobody has read", required=False)
    reader_ids = forms.TypedMultipleChoiceField(
        label="Readers", coerce=int, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, member: Member, data: Any) -> None:
        readers = [(each.pk, each.author.name) for each in members_of(member)]
        initial = {"reader_ids": [pk for pk, _ in readers], "only_unread": True}
        super().__init__(data, initial=initial)
        self.fields["reader_ids"].choices = readers  # type: ignore[attr-defined]


def read(request: ProjectRequest) -> HttpResponse:
    member = request.member
    if request.method == "POST":
        sent = cleaned(SaveForm(request.POST))
        trace = trace_for(member, sent["trace"])
        note = save_note(member, trace, sent["note"], based_on=sent["revision"])
        return saved(request, note.revision)

    def card_of(trace: Trace) -> Card:
        note = own_note(member, trace)
        written = {"note": note.text, "revision": note.revision} if note else {}
        return {"html": draw_trace(trace.record), "note": "", "revision": 0} | written

    scope = request.GET["scope"] if request.GET.get("scope") in SCOPES else default_scope(member)
    context = {"scope": scope, "has_traces": traces_of(member).exists()}
    return screen(request, reading_queue(member, scope), card_of, "annotate/read.html", context)


def rounds(request: ProjectRequest) -> HttpResponse:
    member = request.member
    member.require(Role.LEAD)
    form = RoundForm(member, request.POST or None)
    if form.is_valid():
        new = start_round(member, **form.cleaned_data)
        messages.success(request, f"Round {new.number} has started. Send its readers the link.")
        return go(request, "rounds")
    context = {
        "form": form,
        "rounds": [(each, shares_of(each)) for each in rounds_of(member)],
        "unread": unclaimed_traces(member).count(),
        "link": request.build_absolute_uri(go(request, "read").url),
    }
    return render(request, "annotate/rounds.html", context)
