"""The forms that make cases of traces: incidents, a sample of traffic, or one trace."""

from datetime import date
from typing import Any

from django import forms

from calibration.workbench.offered_checks import offered_checks
from calibration.workbench.option_fields import field_for
from core.errors import BadInput
from core.models import Member
from core.web.forms import TextField
from evals.cases.forms import GradedForm
from evals.engine.suites.check_options import RETRIEVES_RELEVANT
from evaluators.checks import CHECKS
from traces.search.facets import usual_values

MOST_DRAWN = 5000
NEED_EXPECTATIONS = ("mentions_expected", "matches_pattern", "fits_json_schema", RETRIEVES_RELEVANT)
TOOL_CALLS = CHECKS["tool_calls"]
TOOL_RULES = ("required", "forbidden", "order", "max_repeats", "fail_on_error")
DAY = forms.DateInput({"type": "date"})


class FromTracesForm(GradedForm):
    """A form that makes cases of traces, and so folds away the checks that do not fit them."""

    not_offered = NEED_EXPECTATIONS

    def __init__(self, lead: Member, *args: Any, **kwargs: Any) -> None:
        super().__init__(lead, *args, **kwargs)
        built_in = self.offered.keys() - self.saved_names
        self.unfit = {
            each.check.name: f"It needs {each.needs}."
            for each in offered_checks(lead).unfit
            if each.check.name in built_in
        }
        if TOOL_CALLS.name in self.unfit:  # without its rules, it could not be ticked
            del self.unfit[TOOL_CALLS.name], self.offered[TOOL_CALLS.name]
        elif TOOL_CALLS.name in built_in:
            for name in TOOL_RULES:
                self.fields[name] = field_for(name, TOOL_CALLS.options.model_fields[name])
        self.set_choices("checks", self.offered | self.unfit)

    @property
    def tool_rules(self) -> list[forms.BoundField]:
        """The fields for the rules of `tool_calls`, if it is offered."""
        return [self[name] for name in TOOL_RULES if name in self.fields]

    @property
    def has_ticked_unfit(self) -> bool:
        """Whether one of the checks that are folded away is ticked."""
        return any(name in self.unfit for name in self["checks"].value() or ())

    def clean(self) -> None:
        """Tick `tool_calls` if it was given a rule, and refuse rules that it could not run."""
        if self.errors or not self.tool_rules:
            return
        checks, rules = self.cleaned_data["checks"], self._given_rules()
        if rules and TOOL_CALLS.name not in checks:
            checks.append(TOOL_CALLS.name)
        if TOOL_CALLS.name in checks:
            try:
                TOOL_CALLS.read_options(rules)
            except BadInput as error:
                self.add_error("checks", str(error))

    @property
    def graded_by(self) -> dict[str, Any]:
        """The chosen `checks` and `judge`, and any rules for tools, as fields of a case."""
        rules = self._given_rules()
        return super().graded_by | ({"expect": {TOOL_CALLS.name: rules}} if rules else {})

    def _given_rules(self) -> dict[str, Any]:
        entered = {field.name: self.cleaned_data[field.name] for field in self.tool_rules}
        # A limit of 0 is kept, so that the check can refuse it.
        return {
            name: value
            for name, value in entered.items()
            if value is not False and value not in (None, [])
        }


class IncidentsForm(FromTracesForm):
    """The options for making cases of a failure mode's incidents."""

    sent_is_expected = forms.BooleanField(
        required=False, label="Take the reply as it was sent for the expected answer"
    )
    unmeasured = forms.BooleanField(
        required=False,
        label="None of these catches this failure mode yet",
        help_text="Results then say that it is unmeasured, so that a pass is not taken for a fix.",
    )


class TrafficForm(FromTracesForm):
    """The options for drawing cases from traffic."""

    size = forms.IntegerField(label="How many", min_value=1, max_value=MOST_DRAWN, initial=80)
    field = forms.ChoiceField(
        label="In proportion to", required=False, help_text="Its values become the categories."
    )
    where = forms.ChoiceField(label="Only traces with", required=False)
    since = forms.DateField(label="From", required=False, widget=DAY)
    until = forms.DateField(
        label="Up to",
        required=False,
        widget=DAY,
        help_text="Both days count, in UTC. With either, traces without a date are left out.",
    )
    held_out = forms.BooleanField(
        required=False,
        label="Hold them out",
        help_text="They are never exported, so nobody can tune a prompt to them.",
    )

    def __init__(self, lead: Member, *args: Any, **kwargs: Any) -> None:
        super().__init__(lead, *args, **kwargs)
        fields = {name: name for name in usual_values(lead)}
        self.set_choices("field", {"": "Nothing: at random"} | fields)
        conditions = {
            f"{name}={value}": f"{name}: {value}"
            for name, values in usual_values(lead).items()
            for value in values
        }
        self.set_choices("where", {"": "Any value"} | conditions)

    def clean_until(self) -> date | None:
        """Refuse a span that ends before it starts."""
        since = self.cleaned_data.get("since")
        until: date | None = self.cleaned_data["until"]
        if since and until and until < since:
            raise forms.ValidationError("This is before the first day. Swap the two.")
        return until


class TraceCaseForm(FromTracesForm):
    """What a case needs besides the trace that it is copied from."""

    expected = TextField(
        label="Expected answer",
        required=False,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
        help_text="A rubric scores the answer against it.",
    )
    category = TextField(required=False, max_length=255)
    difficulty = TextField(required=False, max_length=255)

    def case_fields(self) -> dict[str, Any]:
        """Return what was filled in, as fields of a case."""
        typed = ("expected", "category", "difficulty")
        return self.graded_by | {name: self.cleaned_data[name] or None for name in typed}
