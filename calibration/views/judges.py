from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from calibration.checks import CHECKS
from calibration.evaluators import version_for
from calibration.forms import EVALUATOR_FORMS, RunForm
from calibration.judging import starting_prompt
from calibration.models import EvaluatorVersion
from calibration.piles import pile_counts
from calibration.questions import question_for
from calibration.runs import start_calibration
from calibration.scoreboard import entry_of
from core.errors import BadInput
from core.llm.config import usable_default_model
from core.web import ProjectRequest, cleaned, go

Kind = EvaluatorVersion.Kind


def new_version(request: ProjectRequest, question_id: int) -> HttpResponse:
    lead = request.member
    question = question_for(lead, question_id)
    model = usable_default_model()
    kind = request.GET.get("kind", Kind.JUDGE)
    initial: dict[str, Any] = {"model": model, "prompt": starting_prompt(question.wording.text)}
    if "from" in request.GET:
        earlier = version_for(lead, request.GET["from"])
        kind, initial = earlier.kind, {"name": earlier.evaluator.name} | earlier.config
    kind = kind if kind in EVALUATOR_FORMS else Kind.JUDGE

    form = EVALUATOR_FORMS[kind](request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        try:
            return go(request, "judge", form.add(lead, question).pk)
        except BadInput as error:
            form.add_error(None, str(error))
    context = {
        "question": question,
        "form": form,
        "kind": kind,
        "kinds": map(Kind, EVALUATOR_FORMS),
        "checks": CHECKS.values(),
        "has_model": model is not None,
    }
    return render(request, "calibration/new_version.html", context)


def version(request: ProjectRequest, version_id: int) -> HttpResponse:
    version = version_for(request.member, version_id)
    context = {
        "version": version,
        "question": version.evaluator.question,
        "entry": entry_of(version),
        "check": CHECKS.get(version.config.get("check", "")),
        "counts": pile_counts(version.evaluator.question),
        "versions": version.evaluator.versions.order_by("number"),
        "runs": version.measurements.select_related("run_by__author").order_by("-pk"),
    }
    return render(request, "calibration/version.html", context)


@require_POST
def run(request: ProjectRequest, version_id: int) -> HttpResponse:
    version = version_for(request.member, version_id)
    job = start_calibration(request.member, version, **cleaned(RunForm(request.POST)))
    return go(request, "job", job.pk)
