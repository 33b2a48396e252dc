from typing import Any

from django import forms

from annotate.screen import SaveForm
from calibration.models import Answer
from core.forms import Form, TextField


class QuestionForm(Form):
    mode = forms.TypedChoiceField(
        label="Failure mode", coerce=int, empty_value=None, required=False
    )
    text = TextField(
        label="Question",
        widget=forms.Textarea({"rows": 2}),
        help_text="Word it so that yes means pass: “Does the draft answer every question asked?”",
    )

    def __init__(self, modes: list[tuple[int, str]], data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields["mode"].choices = [*modes, ("", "None")]  # type: ignore[attr-defined]


class LabelForm(SaveForm):
    verdict = forms.TypedChoiceField(choices=Answer.choices, coerce=Answer)


class SplitForm(Form):
    build_size = forms.IntegerField(label="Build pile", min_value=0, max_value=10**6)
