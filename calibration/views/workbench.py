"""Write the next version of an evaluator, and try it before saving."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from calibration.fields.setting import setting_for_next_run
from calibration.improving.proposals import suggestion_for
from calibration.judges.versions import evaluator_of, refuse_commands, seeing, version_for
from calibration.labels.questions import (
    describe_showing_expected,
    question_for,
    why_expected_stays_hidden,
)
from calibration.models import EvaluatorVersion, Question, Suggestion
from calibration.piles.membership import build_examples
from calibration.workbench import trials
from calibration.workbench.differences import differences
from calibration.workbench.forms import EVALUATOR_FORMS, DefinitionForm
from calibration.workbench.offered_checks import offered_checks
from calibration.workbench.prompts import TEMPLATES, draft_prompt
from core.errors import BadInput, FirstfaultError
from core.llm.config import usable_default_model
from core.web.requests import ProjectRequest, cleaned_data_of, redirect_in_project
from traces.sessions import with_earlier_turns

Kind = EvaluatorVersion.Kind


def new_version(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Show the form for an evaluator's next version, or save that version."""
    lead = request.member
    question = question_for(lead, question_id)
    suggestion = None
    if "suggestion" in request.GET:
        suggestion = suggestion_for(lead, request.GET["suggestion"])
    kind, initial = _starting_point(request, question, suggestion)
    data, files = request.POST or None, request.FILES or None
    form = EVALUATOR_FORMS[kind](lead, question, data, files, initial=initial)
    if form.is_valid():
        showed_expected = question.wording.shows_expected
        try:
            version = form.add(suggestion)
        except BadInput as error:
            form.add_error(None, str(error))
        else:
            if question.wording.shows_expected and not showed_expected:
                messages.info(request, describe_showing_expected(question))
            return redirect_in_project(request, "judge", version.pk)
    context = {
        "question": question,
        "form": form,
        "kind": kind,
        "kinds": [Kind(each) for each in EVALUATOR_FORMS],
        "is_next_version": suggestion or "from" in request.GET,
        "templates": TEMPLATES,
        "lacks_model": "model" in form.fields and not usable_default_model(),
        "open_labels": form.open_labels,
        "suggestion": suggestion,
    }
    if kind == Kind.CHECK:
        context["checks"] = offered_checks(lead)
    if kind == Kind.RUBRIC:
        context["why_refused"] = why_expected_stays_hidden(question)
    if suggestion:
        before = suggestion.follows.config
        context["differences"] = differences(before, before | {"prompt": suggestion.prompt})
    return render(request, "calibration/new_version.html", context)


def _starting_point(
    request: ProjectRequest, question: Question, suggestion: Suggestion | None
) -> tuple[str, dict[str, Any]]:
    """Return the kind of form to show, and its first values.

    They come from a suggestion, an earlier version, a template or a drafted prompt.
    """
    lead, query = request.member, request.GET
    if suggestion or "from" in query:
        earlier = suggestion.follows if suggestion else version_for(lead, query["from"])
        refuse_commands(evaluator_of(earlier))
        proposed = {"prompt": suggestion.prompt} if suggestion else {}
        saved = {"name": earlier.evaluator.name, "is_saved": True}
        return earlier.kind, earlier.config | proposed | saved
    kind = query["kind"] if query.get("kind") in EVALUATOR_FORMS else Kind.JUDGE
    if kind == Kind.RUBRIC:
        return kind, {"name": "rubric", "model": usable_default_model()}
    if kind != Kind.JUDGE:
        return kind, {"name": query.get("check"), "check": query.get("check")}
    initial: dict[str, Any] = {"model": usable_default_model()}
    template = TEMPLATES.get(query.get("template", ""))
    if template:
        initial |= {"name": query["template"], "prompt": template.prompt, "scope": template.scope}
    else:
        initial["prompt"] = draft_prompt(question, build_examples(lead, question))
    return kind, initial


@require_POST
def try_draft(request: ProjectRequest, question_id: int) -> HttpResponse:
    """Try an unsaved evaluator on one trace, or preview what it would send.

    The answer is a part of the page, even for a refusal, so that the draft stays on screen.
    """
    lead, trace_id = request.member, request.POST.get("trace", "")
    question = question_for(lead, question_id)
    form_class = EVALUATOR_FORMS.get(request.POST.get("kind", ""))
    if not (form_class and issubclass(form_class, DefinitionForm)):
        raise BadInput("Only a judge, a check or a pipeline can be tried.")
    form = form_class(lead, question, request.POST)
    del form.fields["name"]
    try:
        cleaned_data_of(form)
        if "preview" in request.POST:
            trace = trials.open_label(lead, question, trace_id).label.trace
            draft = seeing(form.definition(), setting_for_next_run(question).rules)
            requests = list(draft.requests(with_earlier_turns(trace)))
            return render(request, "calibration/_sent.html", {"requests": requests})
        job = trials.start_trial(lead, question, form.definition(), trace_id)
    except FirstfaultError as error:
        return render(request, "calibration/_trial.html", {"problem": error})
    return trial(request, job.pk)


def trial(request: ProjectRequest, job_id: int) -> HttpResponse:
    """Show a trial's progress or result, as a part of the page."""
    job = trials.trial_for(request.member, job_id)
    context = {"job": job, "label": job.params["label"], "finding": job.result.get("finding")}
    return render(request, "calibration/_trial.html", context)
