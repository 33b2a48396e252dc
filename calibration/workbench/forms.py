"""The forms that define an evaluator."""

from functools import cached_property
from typing import Any, NamedTuple, get_args

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import Truncator

from calibration.judges import builders, versions
from calibration.models import EvaluatorVersion, LabelRevision, Question, Suggestion
from calibration.piles.membership import build_examples
from calibration.workbench import tool_fields
from calibration.workbench.option_fields import LinesField, field_for, turns_field
from core.errors import BadInput
from core.llm.messages import USUAL_MAX_TOKENS, Effort
from core.models import Member
from core.web.forms import Form, ModelField, TextField
from evaluators.base import Evaluator
from evaluators.checks import CHECKS
from evaluators.checks.tool_use import tool_calls
from evaluators.kinds import rubric
from evaluators.kinds.model_judge import (
    FEWEST_MAX_TOKENS,
    HIGHEST_TEMPERATURE,
    MODEL_SETTINGS,
    MOST_MAX_TOKENS,
)
from evaluators.scope import RULES
from traces.readers.reading import Unsettled
from traces.readers.reviews import read_verdicts
from traces.readers.rows import InputFile
from traces.search.facets import usual_tools

Kind = EvaluatorVersion.Kind


class Fold(NamedTuple):
    """Fields that the page folds away under a heading."""

    title: str
    fields: list[forms.BoundField]
    is_open: bool  # because one of them has a value or an error


class EvaluatorForm(Form):
    """The base of the forms that save an evaluator's next version."""

    name = forms.CharField(max_length=100, help_text="A name already in use gets a new version.")

    # Fields that the page folds away, under these headings.
    folded: dict[str, list[str]] = {}

    def __init__(self, lead: Member, question: Question, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.lead, self.question = lead, question
        self.prepare()

    def prepare(self) -> None:
        """Add the fields and choices that depend on the question."""

    def add(self, suggestion: Suggestion | None) -> EvaluatorVersion:
        """Save the version. `suggestion` is the model's proposal that it started from."""
        raise NotImplementedError

    @cached_property
    def open_labels(self) -> list[LabelRevision]:
        """The labels that a judge may learn from."""
        return build_examples(self.lead, self.question)

    @property
    def open_fields(self) -> list[forms.BoundField]:
        """The fields that are not folded away."""
        folded = [name for names in self.folded.values() for name in names]
        return [field for field in self.visible_fields() if field.name not in folded]

    @property
    def folds(self) -> list[Fold]:
        """The folded fields, by heading."""
        folds = []
        for title, names in self.folded.items():
            fields = [self[name] for name in names]
            folds.append(Fold(title, fields, is_open=any(map(_shows_something, fields))))
        return folds


def _shows_something(field: forms.BoundField) -> bool:
    return bool(field.errors or field.value()) or field.value() == 0


class DefinitionForm(EvaluatorForm):
    """The base of the forms whose evaluator can be tried on a trace before it is saved."""

    scope = forms.MultipleChoiceField(
        label="Only where",
        choices=[(name, rule.words) for name, rule in RULES.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Other traces are never sent anywhere, and count in no rate.",
    )
    where = LinesField(
        label="Only with this metadata",
        required=False,
        help_text="Such as locale=de, one to a line.",
    )

    folded = {"Scope": ["scope", "where"]}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["where"] = [rule for rule in self.initial.get("scope", ()) if "=" in rule]

    def definition(self) -> Evaluator:
        """Return the evaluator that this valid form describes."""
        scope = self.cleaned_data["scope"] + self.cleaned_data["where"]
        return self.define(self.cleaned_data, scope)

    def define(self, values: dict[str, Any], scope: list[str]) -> Evaluator:
        """Build this form's kind of evaluator from the cleaned values."""
        raise NotImplementedError

    def add(self, suggestion: Suggestion | None) -> EvaluatorVersion:
        name, definition = self.cleaned_data["name"], self.definition()
        return versions.add_version(
            self.lead, self.question, name, definition, suggestion=suggestion
        )


class ModelJudgeForm(DefinitionForm):
    """The base of the forms whose evaluator asks a model."""

    model = ModelField()
    max_tokens = forms.IntegerField(
        label="Reply length, in tokens",
        required=False,
        min_value=FEWEST_MAX_TOKENS,
        max_value=MOST_MAX_TOKENS,
        help_text=f"Thinking counts too. Empty means {USUAL_MAX_TOKENS:,}. A reply that is cut "
        "off is asked for again with more room.",
    )
    effort = forms.ChoiceField(
        required=False,
        choices=[("", "The model's own"), *((effort, effort) for effort in get_args(Effort))],
        help_text="How long the model thinks before it answers. Not every model has every level.",
    )
    temperature = forms.FloatField(
        required=False,
        min_value=0,
        max_value=HIGHEST_TEMPERATURE,
        help_text="0 varies least. Anthropic's models take none, nor do most models that think.",
    )

    folded = {"Model settings": list(MODEL_SETTINGS), **DefinitionForm.folded}


class JudgeForm(ModelJudgeForm):
    """A model judge that answers pass or fail."""

    prompt = TextField(
        label="Instructions",
        widget=forms.Textarea({"rows": 12}),
        help_text="Plain words. The trace is added, and the judge is told to give its critique "
        "and a quote before its verdict.",
    )
    needs = LinesField(
        label="Cannot judge without",
        required=False,
        help_text="input, output, context, expected or a metadata field, one to a line. A trace "
        "that leaves one empty gets an error instead of a guess.",
    )

    folded = {
        "Examples": ["examples"],
        **ModelJudgeForm.folded,
        "Scope": ["scope", "where", "needs"],
    }

    def prepare(self) -> None:
        choices = []
        for each in self.open_labels:
            trace = each.label.trace
            about = Truncator(each.reason or trace.preview).chars(160)
            choices.append(
                (trace.external_id, f"{each.verdict.title()}, {trace.external_id}: {about}")
            )
        self.initial["examples"] = [each["trace_id"] for each in self.initial.get("examples", ())]
        self.fields["examples"] = forms.MultipleChoiceField(
            label="From the build pile",
            choices=sorted(choices, key=lambda choice: choice[1]),
            widget=forms.CheckboxSelectMultiple,
            required=False,
            help_text="Each is sent with every trace, with its label and reason, and is left out "
            "of the build pile's score.",
        )

    def define(self, values: dict[str, Any], scope: list[str]) -> Evaluator:
        own = {name: values[name] for name in ("prompt", "model", "examples", "needs")}
        settings = builders.settings_among(values)
        return builders.build_judge(self.lead, self.question, scope=scope, settings=settings, **own)


class RubricForm(ModelJudgeForm):
    """A model judge that scores several dimensions from 1 to 5."""

    prompt = TextField(
        label="For every dimension",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Anything else that the judge should know, such as what the product is for.",
    )
    pass_from = forms.FloatField(label="Pass from a mean of", min_value=1, max_value=5)
    partial_from = forms.FloatField(
        label="Partial from a mean of",
        min_value=1,
        max_value=5,
        help_text="Below this is a fail. Against your labels, a partial counts as a fail too.",
    )

    def prepare(self) -> None:
        usual = [each.model_dump() for each in rubric.USUAL_DIMENSIONS]
        given = self.initial.get("dimensions", usual)
        usual_marks = {"pass_from": rubric.PASS_FROM, "partial_from": rubric.PARTIAL_FROM}
        self.initial = usual_marks | dict(self.initial)
        names = []
        for number in range(1, rubric.MOST_DIMENSIONS + 1):
            each = given[number - 1] if number <= len(given) else {}
            name_field, description_field = f"dimension_{number}", f"description_{number}"
            names += [name_field, description_field]
            self.fields[name_field] = TextField(
                label=f"Dimension {number}", required=False, max_length=40, initial=each.get("name")
            )
            self.fields[description_field] = TextField(
                label=f"What earns each score on dimension {number}",
                required=False,
                max_length=rubric.LONGEST_DESCRIPTION,
                widget=forms.Textarea({"rows": 7 if each else 3}),
                initial=each.get("description"),
            )
        self.order_fields(["name", "model", *names, "pass_from", "partial_from"])
        folded = {"More dimensions": names[2 * len(given) :], "Guidance": ["prompt"], **self.folded}
        self.folded = {title: fields for title, fields in folded.items() if fields}

    def define(self, values: dict[str, Any], scope: list[str]) -> Evaluator:
        dimensions = []
        for number in range(1, rubric.MOST_DIMENSIONS + 1):
            name, description = values[f"dimension_{number}"], values[f"description_{number}"]
            if name and description:
                dimensions.append({"name": name, "description": description})
            elif name or description:
                raise BadInput(f"Give dimension {number} a name and its scores, or empty both.")
        if not dimensions:
            raise BadInput("A rubric needs at least one dimension.")
        config = {name: values[name] for name in ("prompt", "pass_from", "partial_from")}
        config |= {"model": str(values["model"]), "dimensions": dimensions, "scope": scope}
        config |= builders.settings_among(values)
        return builders.build_rubric(self.lead, self.question, config)


class CheckForm(DefinitionForm):
    """A built-in code check, with its options."""

    check = forms.ChoiceField(choices=[(name, name) for name in CHECKS], widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.chosen = CHECKS.get(self["check"].value() or "")
        self.options = self.chosen.options.model_fields if self.chosen else {}
        self.initial |= self.initial.get("options", {})
        if self.chosen is tool_calls:
            self._add_tool_fields()
        for name, option in self.options.items():
            if name not in (*self.fields, "order", "turns"):
                self.fields[name] = field_for(name, option)
        if self.chosen and "turns" in self.options:
            self.fields["turns"] = turns_field(self.chosen)
            if self.initial.get("is_saved"):  # a saved version that names none reads the last
                self.initial.setdefault("turns", "last")

    def _add_tool_fields(self) -> None:
        if self.is_bound:
            chosen = tool_fields.tools_posted(self.data)
        else:
            chosen = {name: self.initial.get(name, []) for name in (*tool_fields.TICKED, "order")}
        self.fields |= tool_fields.tool_fields(usual_tools(self.lead), chosen)
        self.folded = tool_fields.FOLDED | self.folded

    def define(self, values: dict[str, Any], scope: list[str]) -> Evaluator:
        if self.chosen is tool_calls:
            values = values | tool_fields.tools_picked(values)
        given = {name: values[name] for name in self.options if values[name] not in (None, "")}
        return builders.build_check(self.question, values["check"], given, scope)


class PipelineForm(DefinitionForm):
    """Several saved checks and judges, run as one."""

    def prepare(self) -> None:
        usable = versions.versions_of(self.lead).filter(evaluator__question=self.question)
        usable = usable.filter(kind__in=[Kind.CHECK, Kind.JUDGE, Kind.RUBRIC])
        self.usable = {str(version): version for version in usable}
        self.initial["parts"] = [part["name"] for part in self.initial.get("parts", ())]
        if self.usable:
            help_text = (
                "A trace fails if any part fails it. All checks run first. Judges follow in "
                "this order, and only while nothing has failed."
            )
        else:
            help_text = "Add the checks and judges first. A pipeline then runs them together."
        choices = [
            (name, f"{name} · {version.get_kind_display()}")
            for name, version in self.usable.items()
        ]
        self.fields["parts"] = forms.MultipleChoiceField(
            choices=choices, widget=forms.CheckboxSelectMultiple, help_text=help_text
        )

    def define(self, values: dict[str, Any], scope: list[str]) -> Evaluator:
        parts = [self.usable[name] for name in values["parts"]]
        return builders.build_pipeline(self.question, parts, scope)


class VerdictsForm(EvaluatorForm):
    """A file of verdicts from a judge that ran elsewhere."""

    file = forms.FileField(
        help_text="One row per trace, with trace_id, verdict (pass or fail) and any critique."
    )

    def add(self, suggestion: Suggestion | None) -> EvaluatorVersion:
        upload: UploadedFile = self.cleaned_data["file"]
        file = InputFile(upload.name or "the file", upload.file)  # type: ignore[arg-type]
        name, rows = self.cleaned_data["name"], read_verdicts(file)
        try:
            return versions.add_imported_verdicts(self.lead, self.question, name, file.name, rows)
        except Unsettled as unsettled:
            raise BadInput(
                f"{unsettled} To answer, upload the file under Traces, Import, as a judge's "
                "verdicts."
            ) from None


EVALUATOR_FORMS: dict[str, type[EvaluatorForm]] = {
    Kind.JUDGE: JudgeForm,
    Kind.RUBRIC: RubricForm,
    Kind.CHECK: CheckForm,
    Kind.PIPELINE: PipelineForm,
    Kind.IMPORTED: VerdictsForm,
}
