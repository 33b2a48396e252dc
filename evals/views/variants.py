"""The page of a set's variants: what it runs against."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from core.errors import BadInput
from core.llm.config import usable_default_model
from core.models import Member
from core.web.requests import ProjectRequest, redirect_in_project
from evals.cases.sets import draft_of, set_for
from evals.engine.suites.outputs_file import read_outputs
from evals.forms import OutputsForm, PromptForm, UrlForm, VariantForm
from evals.models import CaseSet, Variant
from evals.runs import variants
from evals.runs.addresses import address_of
from traces.readers.rows import InputFile

FORMS = {"url": UrlForm, "model": PromptForm, "outputs": OutputsForm}


@sensitive_post_parameters("url")
def variant_list(request: ProjectRequest, set_id: int) -> HttpResponse:
    """List a set's variants, and add or change one."""
    lead = request.member
    case_set = set_for(lead, set_id)
    found = list(variants.variants_of(case_set))
    kind = request.GET.get("kind", "")
    if kind not in FORMS:
        kind = "url" if lead.is_owner else "model"
    initial: dict[str, Any] = {"model": usable_default_model()}
    if found:
        initial["name"] = ""  # the usual name, "current", would replace the first variant
    like = variants.variant_for(lead, request.GET["like"]) if request.GET.get("like") else None
    if like:
        initial = like.config | {"url": ""}
    form = FORMS[kind](request.POST or None, request.FILES or None, initial=initial)
    if like and isinstance(form, UrlForm):
        saved = address_of(like)
        if saved:
            form.offer_to_keep(like.host, has_header=bool(saved.headers))
    if form.is_valid():
        try:
            _add(lead, case_set, form, like)
            return redirect_in_project(request, "set-variants", set_id)
        except BadInput as error:
            form.add_error(None, str(error))
    context = {"set": case_set, "variants": found, "kind": kind, "form": form}
    context["form_title"] = f"Change {like.name}" if like else "Add a variant"
    return render(request, "evals/variants.html", context, status=400 if form.errors else 200)


@require_POST
def change_variant(request: ProjectRequest, variant_id: int) -> HttpResponse:
    """Remove a variant, or make it the one that ships."""
    variant = variants.variant_for(request.member, variant_id)
    change = variants.remove_variant if "remove" in request.POST else variants.put_first
    change(request.member, variant)
    return redirect_in_project(request, "set-variants", variant.case_set_id)


def _add(lead: Member, case_set: CaseSet, form: VariantForm, like: Variant | None) -> None:
    """Save the variant that a valid form describes."""
    given = form.cleaned_data
    if isinstance(form, UrlForm):
        variants.add_url(lead, case_set, like=like, **given)
    elif isinstance(form, PromptForm):
        variants.add_model(lead, case_set, **given | {"model": str(given["model"])})
    else:
        file = given["file"]
        outputs = read_outputs(InputFile(file.name, file.file))
        if outputs.keys().isdisjoint(draft_of(case_set).values_list("external_id", flat=True)):
            raise BadInput(f"No id in {file.name} is that of a case in {case_set.name}.")
        variants.add_outputs(lead, case_set, given["name"], file.name, outputs)
