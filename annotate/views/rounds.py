"""The pages for starting and following reading rounds."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotate import overlap
from annotate.forms import ReaderForm, ReassignForm, RoundForm, SettleForm
from annotate.rounds import (
    add_reader,
    count_unclaimed,
    reassign,
    round_for,
    rounds_ever_of,
    rounds_of,
    shares_of,
    start_round,
)
from core.models import Role
from core.projects import members_of
from core.text import counted
from core.web.requests import (
    ProjectRequest,
    cleaned_data_of,
    link_to_share,
    redirect_in_project,
    requested_page,
)
from traces.samples import describe_shortfall, sample_for


def rounds(request: ProjectRequest) -> HttpResponse:
    """List the rounds, or start one."""
    lead = request.member
    lead.require(Role.LEAD)
    sample = sample_for(lead, request.GET["sample"]) if request.GET.get("sample") else None
    form = RoundForm(lead, request.POST or None, has_sample=sample is not None)
    if form.is_valid():
        new = start_round(lead, sample_id=sample.pk if sample else None, **form.cleaned_data)
        messages.success(request, f"Round {new.number} has started. Send its readers the link.")
        if not sample and (shortfall := describe_shortfall(new.sample, form.cleaned_data["size"])):
            messages.warning(request, shortfall)
        return redirect_in_project(request, "round", new.number)
    context = {
        "form": form,
        "sample": sample,
        "rounds": [(each, shares_of(lead, each)) for each in rounds_of(lead)],
        "has_archived": rounds_ever_of(lead).exclude(archived_at=None).exists(),
        "unclaimed": count_unclaimed(lead),
    }
    return render(request, "annotate/rounds.html", context)


def round_page(request: ProjectRequest, number: int) -> HttpResponse:
    """Show a round's progress, and the traces that several people read."""
    member = request.member
    round = round_for(member, number)
    shares = shares_of(member, round)
    readers = [share.reader for share in shares]
    members = list(members_of(member))
    shared = overlap.overlap_of(member, round)
    context = {
        "round": round,
        "shares": shares,
        "own_share": next((share for share in shares if share.reader == member), None),
        "behind": [share for share in shares if share.left],
        "members": members,
        "not_reading": [each for each in members if each not in readers],
        "overlap": shared,
        "page": requested_page(request, shared.traces if shared else [], 100),
        "link": link_to_share(
            request, redirect_in_project(request, "read", query={"scope": "round"}).url
        ),
    }
    return render(request, "annotate/round.html", context)


@require_POST
def add(request: ProjectRequest, number: int) -> HttpResponse:
    """Add a reader to a round."""
    round = round_for(request.member, number)
    count = add_reader(request.member, round, cleaned_data_of(ReaderForm(request.POST))["reader"])
    messages.success(request, f"They have {counted(count, 'trace')} to read. Send them the link.")
    return redirect_in_project(request, "round", number)


@require_POST
def hand_over(request: ProjectRequest, number: int) -> HttpResponse:
    """Hand one reader's unfinished traces to another."""
    sent = cleaned_data_of(ReassignForm(request.POST))
    count = reassign(request.member, round_for(request.member, number), sent["reader"], sent["to"])
    messages.success(request, f"{counted(count, 'trace')} handed over.")
    return redirect_in_project(request, "round", number)


@require_POST
def settle(request: ProjectRequest, number: int) -> HttpResponse:
    """Let one note stand for a trace, or reopen the trace."""
    sent = cleaned_data_of(SettleForm(request.POST))
    if sent["reopen"]:
        overlap.reopen(request.member, sent["note"])
    else:
        overlap.settle(request.member, sent["note"])
    return redirect_in_project(request, "round", number, fragment="overlap")
