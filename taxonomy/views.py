from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from core.charts import axis_top
from core.errors import BadInput
from core.forms import Form, TextField
from core.llm.config import usable_default_model
from core.web import ProjectRequest, back, cleaned, go
from taxonomy import changes, modes, proposals
from taxonomy.counts import tally

EDITABLE = ("name", "definition")


class GroupingForm(Form):
    groups = forms.IntegerField(required=False, min_value=1, max_value=100)
    by_wording = forms.BooleanField(required=False)


class NameForm(Form):
    name = TextField(required=False)


class MergeForm(Form):
    into = forms.IntegerField()


class ModeForm(Form):
    name = TextField()
    definition = TextField(required=False)
    seen_name = TextField()
    seen_definition = TextField(required=False)


def board(request: ProjectRequest) -> HttpResponse:
    counts = tally(request.member)
    context = {
        "tally": counts,
        "top": axis_top([count.rate for count in counts.modes] + [counts.unsorted]),
        "modes": modes.modes_of(request.member),
        "unsorted": proposals.unsorted_notes(request.member),
        "model": usable_default_model(),
        "last_change": changes.last_undoable(request.member),
    }
    return render(request, "taxonomy/board.html", context)


def mode(request: ProjectRequest, number: int) -> HttpResponse:
    lead = request.member
    if request.method == "POST":
        sent = cleaned(ModeForm(request.POST))
        values = {field: sent[field] for field in EDITABLE}
        modes.edit_mode(lead, number, values, {field: sent[f"seen_{field}"] for field in EDITABLE})
        messages.success(request, "Saved.")
        return go(request, "mode", number)
    mode = modes.mode_for(lead, number)
    context = {
        "mode": mode,
        "rate": next(count.rate for count in tally(lead).modes if count.mode == mode),
        "notes": modes.fault_notes(lead, mode),
        "modes": modes.modes_of(lead).exclude(pk=mode.pk),
        "last_change": changes.last_undoable(lead),
    }
    return render(request, "taxonomy/mode.html", context)


@require_POST
def move(request: ProjectRequest) -> HttpResponse:
    note_ids = [int(pk) for pk in request.POST.getlist("note") if pk.isdecimal()]
    target = request.POST.get("to", "")
    if not note_ids:
        raise BadInput("Tick the notes to move first.")
    if target == "new":
        modes.create_mode(request.member, cleaned(NameForm(request.POST))["name"], "", note_ids)
    else:
        modes.move_notes(request.member, note_ids, int(target) if target.isdecimal() else None)
    return back(request, "modes")


@require_POST
def merge(request: ProjectRequest, number: int) -> HttpResponse:
    into = cleaned(MergeForm(request.POST))["into"]
    modes.merge_modes(request.member, number, into)
    return go(request, "mode", into)


@require_POST
def discard(request: ProjectRequest, number: int) -> HttpResponse:
    modes.discard_mode(request.member, number)
    return go(request, "modes")


@require_POST
def undo(request: ProjectRequest, change_id: int) -> HttpResponse:
    changes.undo(request.member, change_id)
    messages.success(request, "Undone.")
    return go(request, "modes")


@require_POST
def suggest(request: ProjectRequest) -> HttpResponse:
    sent = cleaned(GroupingForm(request.POST))
    model = None if sent["by_wording"] else usable_default_model()
    return go(request, "job", proposals.start_grouping(request.member, model, sent["groups"]).pk)


@require_POST
def decide_on_group(request: ProjectRequest, group_id: int) -> HttpResponse:
    if "discard" in request.POST:
        proposals.discard_group(request.member, group_id)
    else:
        proposals.accept_group(request.member, group_id, cleaned(NameForm(request.POST))["name"])
    return go(request, "modes", fragment="unsorted")


@require_POST
def accept_all(request: ProjectRequest) -> HttpResponse:
    proposals.accept_all_groups(request.member)
    return go(request, "modes")
