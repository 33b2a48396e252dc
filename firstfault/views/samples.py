"""Draw a sample from the trace list's filters, and pass it on to readers or labellers."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from annotate.rounds import with_titles
from core.errors import BadInput
from core.models import Role
from core.web.forms import Form
from core.web.requests import ProjectRequest, redirect_in_project, requested_page
from firstfault.trace_columns import table_of
from firstfault.trace_filters import FilteredTraces, find_traces
from firstfault.views.columns import chosen_columns
from firstfault.views.traces import asked_in, rows_of
from traces.models import Sample, Trace
from traces.samples import describe_shortfall, draw_sample, sample_for, samples_of
from traces.search.answer_patterns import MONEY, answer_matches
from traces.search.facets import usual_values, values_by_trace
from traces.search.indexing import not_yet_searchable
from traces.search.listing import PAGE_SIZE

LARGEST_SAMPLE = 10_000
SHOWN_STRATA = 12


class SampleForm(Form):
    size = forms.IntegerField(label="How many", min_value=1, max_value=LARGEST_SAMPLE, initial=100)
    method = forms.TypedChoiceField(
        label="How to pick them",
        choices=[
            (Sample.Method.RANDOM, "At random: a rate in the sample speaks for the rest"),
            (Sample.Method.STRATIFIED, "At random, keeping the proportions of a field"),
            (Sample.Method.CONSECUTIVE, "The first ones, in the order they came in"),
            (Sample.Method.MOST_EDITED, "Those changed most before sending"),
        ],
        coerce=Sample.Method,
        initial=Sample.Method.RANDOM,
        widget=forms.RadioSelect,
    )
    field = forms.CharField(
        required=False,
        max_length=500,
        help_text="If a third of the traces are German, so is a third of the sample.",
        widget=forms.TextInput({"list": "fields", "autocomplete": "off"}),
    )
    answer = forms.ChoiceField(
        label="Only traces whose answer",
        required=False,
        choices=[("", "is anything"), ("money", "has a money amount"), ("own", "fits a pattern")],
    )
    pattern = forms.CharField(
        required=False,
        max_length=1000,
        help_text="A regular expression, such as \\d+ days. Start it with (?i) to ignore case.",
    )
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=10**15,
        help_text="Optional. The same seed on the same traces draws the same sample.",
    )


def samples(request: ProjectRequest) -> HttpResponse:
    """List the project's samples."""
    page = requested_page(request, samples_of(request.member), PAGE_SIZE)
    return render(
        request,
        "firstfault/samples.html",
        {"page": page, "samples": with_titles(request.member, page)},
    )


def new_sample(request: ProjectRequest) -> HttpResponse:
    """Draw a sample from the traces that the address's filters find."""
    request.member.require(Role.LEAD)
    found = find_traces(request.member, asked_in(request))
    form = SampleForm(request.POST or None)
    if form.is_valid():
        try:
            drawn = _draw(request, found, form)
        except BadInput as problem:
            form.add_error(None, str(problem))
        else:
            if shortfall := describe_shortfall(drawn, form.cleaned_data["size"]):
                messages.warning(request, shortfall)
            return redirect_in_project(request, "sample", drawn.pk)
    context = {
        "form": form,
        "found": found,
        "count": found.traces.count(),
        "filters": urlencode(found.pairs),
        "fields": list(usual_values(request.member)),
    }
    return render(request, "firstfault/new_sample.html", context)


def sample(request: ProjectRequest, sample_id: int) -> HttpResponse:
    """Show how a sample was drawn, and its traces."""
    sample = sample_for(request.member, sample_id)
    ids = sample.items.order_by("pk").values_list("trace", flat=True)
    page = requested_page(request, ids, PAGE_SIZE)
    rows = rows_of(request.member, list(page))
    table = table_of(request.member, rows, chosen_columns(request))
    context = {"sample": sample, "page": page, "table": table}
    if sample.field:
        values = values_by_trace(Trace.objects.filter(pk__in=ids), sample.field)
        context["strata"] = Counter(values.values()).most_common(SHOWN_STRATA)
    return render(request, "firstfault/sample.html", context)


def _draw(request: ProjectRequest, found: FilteredTraces, form: SampleForm) -> Sample:
    if request.GET.get("q") and not_yet_searchable(request.member.project):
        raise BadInput(
            "Search is still catching up with an import, so this sample would miss traces. "
            "Try again in a minute."
        )
    choices = dict(form.cleaned_data)
    answer, expression = choices.pop("answer"), choices.pop("pattern")
    if answer == "own" and not expression:
        raise BadInput("Write the pattern that the answers should fit.")
    pattern = None
    if answer == "own":
        pattern = answer_matches(expression)
    elif answer == "money":
        pattern = MONEY
    choices["picked_by"] = "" if found.route.is_fair else found.route.value
    return draw_sample(request.member, found.traces, found.population, pattern=pattern, **choices)
