"""The reading screen, which labelling shares with a different strip at the bottom.

The page holds one trace. Its script fetches the next few ahead, so that a key never waits.
"""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render

from annotate.queue import Queue
from core.forms import Form, TextField
from core.web import ProjectRequest, wants_json
from traces.models import Trace
from traces.store import trace_for

FETCHED_AHEAD = 5

# A trace's `html`, with the `note`, `verdict` and `revision` that this person has saved on it.
Card = dict[str, Any]


class SaveForm(Form):
    trace = forms.IntegerField()
    revision = forms.IntegerField(min_value=0, max_value=10**6)
    note = TextField(required=False)


def screen(
    request: ProjectRequest,
    queue: Queue,
    card_of: Callable[[Trace], Card],
    template: str,
    context: dict[str, Any],
) -> HttpResponse:
    if wants_json(request):
        held = [int(pk) for pk in request.GET.getlist("held")[:900] if pk.isdecimal()]
        cards = [{"id": t.pk} | card_of(t) for t in queue.next_traces(FETCHED_AHEAD, held)]
        response: HttpResponse = JsonResponse({"cards": cards, "progress": queue.progress()})
    else:
        chosen = request.GET.get("trace")
        traces = [trace_for(request.member, chosen)] if chosen else queue.next_traces(1)
        card = {"id": traces[0].pk} | card_of(traces[0]) if traces else None
        response = render(request, template, context | {"card": card, "progress": queue.progress()})
    response["Cache-Control"] = "no-store"
    return response


def saved(request: ProjectRequest, revision: int) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"revision": revision})
    return HttpResponseRedirect(request.path)
