from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from calibration.checks import CHECKS
from calibration.evaluators import add_check, add_imported_verdicts, add_judge
from calibration.models import EvaluatorVersion, Pile, Question
from core.forms import Form, ModelField, TextField
from core.models import Member
from core.stats.gate import DEFAULT_THRESHOLD
from traces.importers.reviews import read_verdicts
from traces.importers.rows import InputFile

Kind = EvaluatorVersion.Kind


class RunForm(Form):
    pile = forms.TypedChoiceField(choices=Pile.choices, coerce=Pile)
    min_tpr = forms.FloatField(label="Bar for TPR", min_value=0, max_value=1, required=False)
    min_tnr = forms.FloatField(label="Bar for TNR", min_value=0, max_value=1, required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        unset = [name for name in ("min_tpr", "min_tnr") if values.get(name) is None]
        return values | dict.fromkeys(unset, DEFAULT_THRESHOLD)


class EvaluatorForm(Form):
    name = forms.CharField(max_length=100, help_text="A name already in use gets a new version.")

    def add(self, lead: Member, question: Question) -> EvaluatorVersion:
        raise NotImplementedError


class JudgeForm(EvaluatorForm):
    model = ModelField()
    prompt = TextField(
        label="Instructions",
        widget=forms.Textarea({"rows": 12}),
        help_text="Plain words. The trace is added, and the judge is told to give its critique "
        "and a quote before its verdict.",
    )

    def add(self, lead: Member, question: Question) -> EvaluatorVersion:
        return add_judge(lead, question, **self.cleaned_data)


class CheckForm(EvaluatorForm):
    check = forms.ChoiceField(choices=[(name, name) for name in CHECKS])
    options = forms.JSONField(
        required=False,
        widget=forms.TextInput,
        initial={},
        help_text='Only for a check that lists some below, as {"name": value}.',
    )

    def clean_options(self) -> dict[str, Any]:
        options = self.cleaned_data["options"] or {}
        if not isinstance(options, dict):
            raise forms.ValidationError('Write the options as {"name": value}.')
        return options

    def add(self, lead: Member, question: Question) -> EvaluatorVersion:
        return add_check(lead, question, **self.cleaned_data)


class VerdictsForm(EvaluatorForm):
    file = forms.FileField(
        help_text="One row per trace, with trace_id, verdict (pass or fail) and any critique."
    )

    def add(self, lead: Member, question: Question) -> EvaluatorVersion:
        upload: UploadedFile = self.cleaned_data["file"]
        file = InputFile(upload.name or "the file", upload.file)  # type: ignore[arg-type]
        name = self.cleaned_data["name"]
        return add_imported_verdicts(lead, question, name, file.name, read_verdicts(file))


EVALUATOR_FORMS: dict[str, type[EvaluatorForm]] = {
    Kind.JUDGE: JudgeForm,
    Kind.CHECK: CheckForm,
    Kind.IMPORTED: VerdictsForm,
}
