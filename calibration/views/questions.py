"""The pages for questions and their piles."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotate.rounds import with_titles
from calibration.forms import QuestionForm, RewordForm, SplitForm
from calibration.labels import questions
from calibration.labels.counted import DISPUTED, STALE, counted_answers
from calibration.labels.labelling import current_labels
from calibration.labels.questions import question_for, questions_of
from calibration.labels.second_labels import agreement_on, open_requests
from calibration.models import Question, StoredEvaluator
from calibration.piles import membership, splitting
from calibration.piles.reserve import picks_were_made
from calibration.reports.scoreboard import scoreboard, shortlists
from calibration.reports.sealed_log import sealed_log
from calibration.views.handing_over import handing_over_context
from core.errors import BadInput
from core.projects import members_of
from core.text import counted
from core.web.requests import ProjectRequest, cleaned_data_of, redirect_in_project
from taxonomy.modes import mode_for, modes_of
from traces.models import Sample
from traces.samples import sample_for, samples_of


def overview(request: ProjectRequest) -> HttpResponse:
    """List the questions, each with its piles and judges."""
    lead = request.member
    asked = questions.with_wordings(questions_of(lead))
    counts, judges = membership.pile_counts_of(asked), shortlists(lead)
    rows = [(question, counts[question], judges.get(question.pk)) for question in asked]
    archived = [
        questions.questions_ever_of(lead).exclude(archived_at=None),
        StoredEvaluator.objects.filter(project=lead.project).exclude(archived_at=None),
    ]
    context = {"questions": rows, "has_judges": bool(judges), "has_archived": any(archived)}
    return render(request, "calibration/overview.html", context)


def new_question(request: ProjectRequest) -> HttpResponse:
    """Create a question, and go on to label it."""
    lead = request.member
    modes = [(mode.number, f"{mode.code} {mode.name}") for mode in modes_of(lead)]
    sample = _sample(request, request.GET.get("sample"))
    form = QuestionForm(modes, request.POST or None, {"mode": request.GET.get("mode")})
    if form.is_valid():
        values = form.cleaned_data
        values["mode"] = mode_for(lead, values["mode"]) if values["mode"] else None
        try:
            asked = questions.create_question(lead, **values)
        except BadInput as error:
            form.add_error(None, str(error))
        else:
            questions.label_from(lead, asked, sample)
            return redirect_in_project(request, "label", asked.pk)
    context = {
        "form": form,
        "sample": sample,
        "questions": questions.with_wordings(questions_of(lead)),
    }
    return render(request, "calibration/new_question.html", context)


@never_cache  # or Back shows the counts from before the labelling
def question(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Show a question with its labels, piles, judges and the log of its sealed pile."""
    lead = request.member
    question = question_for(lead, question_id)
    counts = membership.pile_counts(question)
    left_out = dict(counts.left_out)
    reserved_picks = membership.reserved_picks(question).values_list("external_id", flat=True)
    held_back = len(counted_answers(question, among=reserved_picks).answers)
    context = {
        "question": question,
        "counts": counts,
        "is_ready_to_split": counts.is_ready_to_split,
        "stale": left_out.pop(STALE, 0),
        "disputed": left_out.pop(DISPUTED, 0),
        "left_out": left_out,
        "has_picks": picks_were_made(question),
        "held_back": held_back,
        "to_deal_out": counts.sizes["waiting"] - held_back,
        "build_size": splitting.usual_build_size(counts.labels),
        "rows": scoreboard(lead, question),
        "samples": with_titles(lead, samples_of(lead)),
        "members": members_of(lead),
        "agreement": agreement_on(lead, question),
        "awaited": open_requests(question).filter(route="").count(),
        "log": sealed_log(lead, question),
    }
    return render(
        request, "calibration/question.html", context | handing_over_context(lead, question)
    )


def reword(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Change a question's wording."""
    question = question_for(request.member, question_id)
    now = {"text": question.wording.text, **question.wording.sight}
    form = RewordForm(request.POST or None, initial=now)
    counting = current_labels(question).count()
    meaning = question.wording.meaning
    if form.is_valid():
        try:
            if questions.reword(request.member, question, **form.cleaned_data).meaning != meaning:
                _say_what_counts(request, stopped=counting, back=current_labels(question).count())
            return redirect_in_project(request, "question", question_id)
        except BadInput as error:
            form.add_error(None, str(error))
    wordings = question.wordings.select_related("written_by__author").order_by("-number")
    rows = scoreboard(request.member, question)
    context = {
        "question": question,
        "form": form,
        "wordings": wordings,
        "counting": counting,
        "trusted": [row.version for row in rows if row.trust.is_trusted],
    }
    return render(request, "calibration/reword.html", context)


def _say_what_counts(request: ProjectRequest, *, stopped: int, back: int) -> None:
    """Say what a wording with another meaning has done to the labels."""
    if stopped:
        labels = counted(stopped, "label")
        messages.warning(request, f"{labels} stopped counting. Restore the wording to undo that.")
    if back:
        messages.success(
            request, f"This wording was used before, and has {counted(back, 'label')}."
        )


@require_POST
def label_from(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Choose the sample to label from, and go on to label it."""
    question = question_for(request.member, question_id)
    questions.label_from(request.member, question, _sample(request, request.POST.get("sample")))
    return redirect_in_project(request, "label", question_id)


def split(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Preview the piles that a split would make, or make them."""
    question = question_for(request.member, question_id)
    if request.method != "POST":
        return _preview_split(request, question)
    size = None
    if "build_size" in request.POST:
        size = cleaned_data_of(SplitForm(request.POST))["build_size"]
    counts = splitting.split_piles(request.member, question, build_size=size)
    build, sealed = counts.build.total(), counts.sealed.total()
    messages.success(request, f"The build pile has {build:,} traces, the sealed pile {sealed:,}.")
    if counts.sealed_shortage:
        messages.warning(request, f"{counts.sealed_shortage} Label more traces.")
    return redirect_in_project(request, "question", question_id)


def _preview_split(request: ProjectRequest, question: Question) -> HttpResponse:
    counts = membership.pile_counts(question)
    if membership.piles_of(question):
        return redirect_in_project(request, "question", question.pk)
    size = request.GET.get("build_size", splitting.usual_build_size(counts.labels))
    form = SplitForm({"build_size": size})
    piles = None
    if form.is_valid():
        try:
            piles = splitting.preview_split(question, form.cleaned_data["build_size"])
        except BadInput as error:
            form.add_error(None, str(error))
    context = {
        "question": question,
        "form": form,
        "piles": piles,
        "has_picks": picks_were_made(question),
    }
    return render(request, "calibration/split.html", context)


@require_POST
def retire(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Retire a question's sealed pile."""
    size = splitting.retire_sealed_pile(request.member, question_for(request.member, question_id))
    moved = f"{counted(size, 'trace')} joined the build pile."
    messages.success(request, f"{moved} The next ones you label make a fresh sealed pile.")
    return redirect_in_project(request, "question", question_id)


def _sample(request: ProjectRequest, sample_id: str | None) -> Sample | None:
    return sample_for(request.member, sample_id) if sample_id else None
