from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotate.screen import Card, saved, screen
from calibration.label_forms import LabelForm, QuestionForm, SplitForm
from calibration.labels import labelling_queue, own_label, save_label
from calibration.piles import labels_with_piles, pile_counts, split_piles, usual_build_size
from calibration.questions import create_question, question_for, questions_of
from calibration.scoreboard import scoreboard
from core.web import ProjectRequest, cleaned, go
from taxonomy.modes import mode_for, modes_of
from traces.display.card import draw_trace
from traces.models import Trace
from traces.store import trace_for


def overview(request: ProjectRequest) -> HttpResponse:
    lead = request.member
    questions = [(q, pile_counts(q), scoreboard(lead, q)) for q in questions_of(lead)]
    return render(request, "calibration/overview.html", {"questions": questions})


def new_question(request: ProjectRequest) -> HttpResponse:
    lead = request.member
    modes = [(mode.number, f"{mode.code} {mode.name}") for mode in modes_of(lead)]
    form = QuestionForm(modes, request.POST or None, {"mode": request.GET.get("mode")})
    if form.is_valid():
        number = form.cleaned_data["mode"]
        mode = mode_for(lead, number) if number else None
        return go(request, "label", create_question(lead, form.cleaned_data["text"], mode=mode).pk)
    return render(request, "calibration/new_question.html", {"form": form})


def question(request: ProjectRequest, question_id: int) -> HttpResponse:
    question = question_for(request.member, question_id)
    counts = pile_counts(question)
    context = {
        "question": question,
        "counts": counts,
        "left_out": dict(counts.left_out),
        "build_size": usual_build_size(counts.labels),
        "rows": scoreboard(request.member, question),
    }
    return render(request, "calibration/question.html", context)


def labels(request: ProjectRequest, question_id: int) -> HttpResponse:
    question = question_for(request.member, question_id)
    rows = labels_with_piles(question, request.GET.get("pile"), request.GET.get("verdict"))
    page = Paginator(rows, 100).get_page(request.GET.get("page"))
    return render(request, "calibration/labels.html", {"question": question, "page": page})


def label(request: ProjectRequest, question_id: int) -> HttpResponse:
    lead = request.member
    question = question_for(lead, question_id)
    if request.method == "POST":
        sent = cleaned(LabelForm(request.POST))
        trace = trace_for(lead, sent["trace"])
        label = save_label(
            lead, question, trace, sent["verdict"], sent["note"], based_on=sent["revision"]
        )
        return saved(request, label.revision)

    def card_of(trace: Trace) -> Card:
        card: Card = {"html": draw_trace(trace.record.for_judging()), "note": "", "revision": 0}
        if own := own_label(lead, question, trace):
            card |= {"note": own.reason, "verdict": own.verdict, "revision": own.revision}
        return card

    queue = labelling_queue(lead, question)
    return screen(request, queue, card_of, "calibration/label.html", {"question": question})


@require_POST
def split(request: ProjectRequest, question_id: int) -> HttpResponse:
    question = question_for(request.member, question_id)
    size = cleaned(SplitForm(request.POST))["build_size"] if "build_size" in request.POST else None
    counts = split_piles(request.member, question, build_size=size)
    build, sealed = counts.build.total(), counts.sealed.total()
    messages.success(request, f"The build pile has {build:,} traces, the sealed pile {sealed:,}.")
    return go(request, "question", question_id)
