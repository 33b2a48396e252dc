"""The forms by which cases come into a set."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from django import forms

from calibration.judges.versions import evaluator_of
from calibration.workbench.option_fields import LinesField
from core.errors import BadInput
from core.models import Member
from core.web.forms import Form, TextField
from evals.cases.mentions import mention_of, pattern_of
from evals.cases.sets import evaluators_by_any_name, evaluators_of
from evals.engine.suites.check_options import RETRIEVES_RELEVANT
from evals.engine.suites.suite import Case
from evals.forms import prose
from evals.models import CaseSet
from evaluators.checks import CHECKS
from traces.readers.dialects.messages import messages_from
from traces.readers.dialects.transcripts import transcript_messages
from traces.readers.documents import parse_json_document
from traces.readers.rows import Unreadable
from traces.record import Message

CODE = {"rows": 3, "class": "id", "spellcheck": "false"}


class EvaluatorChoices(NamedTuple):
    """The checks and the judges that a case may name, each with what it looks at."""

    checks: dict[str, str]
    judges: dict[str, str]


def evaluator_choices(lead: Member, case_set: CaseSet) -> EvaluatorChoices:
    """List the built-in checks, those of an imported suite, and the project's evaluators."""
    checks = {name: check.summary for name, check in CHECKS.items()}
    checks[RETRIEVES_RELEVANT] = "Fails when a passage to find is not among the first retrieved."
    judges: dict[str, str] = {}
    for name, file in case_set.suite_settings.judges.items():
        group = checks if file.kind == "check" else judges
        group[name] = "From an imported suite."
    for name, version in evaluators_of(lead).items():
        group = judges if evaluator_of(version).judges else checks
        group[name] = version.evaluator.question.wording.text
    return EvaluatorChoices(checks, judges)


class PassagesField(TextField):
    """A box of plain text or JSON, which shows stored passages as JSON."""

    widget = forms.Textarea(CODE)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list | dict):
            return json.dumps(value, indent=2, ensure_ascii=False) if value else ""
        return value


class ObjectField(PassagesField):
    """A box that holds one JSON object."""

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            read = parse_json_document("This", (super().clean(value) or "{}").encode())
        except BadInput as error:
            raise forms.ValidationError(str(error)) from None
        if not isinstance(read, dict):
            raise forms.ValidationError('Write it as a JSON object, such as {"plan": "pro"}.')
        return read


class HistoryField(PassagesField):
    """A box of messages, as a transcript where that loses nothing, and otherwise as JSON."""

    widget = forms.Textarea({"rows": 8, "dir": "auto"})

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            lines = (f"{each['role'].capitalize()}: {each['content']}" for each in value)
            transcript = "\n".join(lines)
            if transcript_messages(transcript) == value:
                return transcript
        return super().prepare_value(value)

    def clean(self, value: Any) -> list[Message]:
        try:
            return messages_from(super().clean(value))
        except Unreadable:
            raise forms.ValidationError(
                'Start each message on a line with "User:" or "Assistant:", and have at least one '
                'of each. Or write JSON, such as [{"role": "user", "content": "Hello"}].'
            ) from None


class GradedForm(Form):
    """A form that asks which checks and which judge will grade the cases."""

    not_offered: tuple[str, ...] = ()
    unfit: dict[str, str] = {}  # the checks that the page folds away, with what each needs

    checks = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    judge = forms.ChoiceField(
        required=False, help_text="A model reads the answer too. Write one under Judges."
    )

    def __init__(self, lead: Member, case_set: CaseSet, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        checks, judges = evaluator_choices(lead, case_set)
        # A case from a file may have a judge among its checks, or the reverse.
        checks = dict.fromkeys(self.initial.get("checks", ()), "") | checks
        judges = dict.fromkeys(filter(None, [self.initial.get("judge")]), "") | judges
        # A saved check has options of its own, even if it is named after the built-in one.
        self.saved_names = {*evaluators_by_any_name(lead), *case_set.suite_settings.judges}
        left_out = set(self.not_offered) - self.saved_names
        self.offered = {name: what for name, what in checks.items() if name not in left_out}
        self.set_choices("checks", self.offered)
        self.set_choices("judge", {"": "None"} | {name: name for name in judges})

    def set_choices(self, name: str, choices: Mapping[str, str]) -> None:
        """Set the choices of one field, given as values with their labels."""
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(choices.items())

    @property
    def graded_by(self) -> dict[str, Any]:
        """The chosen `checks` and `judge`, as fields of a case."""
        return {"checks": self.cleaned_data["checks"], "judge": self.cleaned_data["judge"] or None}


class ImportForm(GradedForm):
    """A file of cases to import."""

    file = forms.FileField(label="A table, JSON, or a suite's folder as a zip")


class CaseForm(GradedForm):
    """One case, to write or to edit."""

    id = TextField(required=False, max_length=255, help_text="Left empty, it gets a number.")
    earlier = HistoryField(
        label="Earlier messages",
        required=False,
        help_text='Lines that start with "User:" and "Assistant:", or JSON with tool calls. '
        "Your system is given them, and only its own answer is graded.",
    )
    input = TextField(label="What the user asks", widget=prose(), max_length=1_000_000)
    expected = TextField(
        label="The expected answer",
        required=False,
        widget=prose(),
        help_text="A rubric grades against it. Your system never sees it.",
    )
    mentions = LinesField(
        label="The answer must mention",
        required=False,
        help_text="Words or amounts, such as $45, one to a line. Capitals make no difference. "
        "A line between slashes, as in /4[05]/, is a regular expression.",
    )
    category = TextField(required=False, max_length=200)
    difficulty = TextField(
        required=False, max_length=200, widget=forms.TextInput({"list": "difficulties"})
    )
    note = TextField(required=False, widget=prose(2))
    unmeasured = LinesField(
        label="Failure modes that it shows and nothing here catches",
        required=False,
        help_text="One to a line.",
    )
    relevant = LinesField(
        label="Passages to find",
        required=False,
        help_text="Their refs, one to a line. Recall and MRR are worked out from them.",
    )
    context = PassagesField(
        label="Passages given with it",
        required=False,
        help_text='Plain text, or JSON such as [{"ref": "prices", "text": "…"}].',
    )
    metadata = ObjectField(required=False, help_text='JSON, such as {"plan": "pro"}.')
    expect = ObjectField(
        label="Options for its checks",
        required=False,
        help_text='JSON, such as {"max_characters": 500} or {"required": ["find_order"]}.',
    )

    MORE = ("id", "unmeasured", "relevant", "context", "metadata", "expect")

    def __init__(self, lead: Member, case_set: CaseSet, data: Any, case: Case | None) -> None:
        self.saved = case.model_dump() if case else {}
        expect = dict(self.saved.get("expect", {}))
        stored = expect.pop("mentions", None) or []
        patterns = stored if isinstance(stored, list) else [stored]
        lines = [mention_of(str(pattern)) for pattern in patterns]
        # A line that comes back as it was shown keeps exactly the pattern that it had.
        self.patterns_by_line = dict(zip(lines, patterns, strict=True))
        initial = self.saved | {"mentions": lines, "expect": expect}
        if case:
            initial |= {"input": case.input, "earlier": case.messages[:-1]}
        super().__init__(lead, case_set, data, initial=initial)
        if case:
            del self.fields["id"]

    @property
    def more(self) -> list[forms.BoundField]:
        """The fields that are folded away at first."""
        return [self[name] for name in self.MORE if name in self.fields]

    def case_fields(self) -> dict[str, Any]:
        """Return the fields of the case to save.

        A field that was not touched stays exactly as it was, whatever a browser did to it.
        """
        fields = dict(self.initial)
        for name, value in self.cleaned_data.items():
            if self._was_edited(name, value):
                fields[name] = None if value == "" else value
        earlier = fields.pop("earlier")
        history = fields.pop("messages", [])
        if earlier or len(history) == 1:
            asked = history[-1] if history else {"role": "user"}
            fields["messages"] = [*earlier, asked | {"content": fields.pop("input")}]
        lines = fields.pop("mentions")
        mentions = [self.patterns_by_line.get(line, pattern_of(line)) for line in lines]
        if mentions:
            fields["expect"] = fields["expect"] | {"mentions": mentions}
            if not self.initial["mentions"] and "mentions_expected" not in fields["checks"]:
                fields["checks"] = [*fields["checks"], "mentions_expected"]
        return {name: value for name, value in fields.items() if value is not None}

    def _was_edited(self, name: str, value: Any) -> bool:
        """Tell whether a field came back other than it was shown. In a new case, every one did."""
        if not self.saved:
            return True
        field = self.fields[name]
        shown = field.clean(field.prepare_value(self.initial[name]))
        if name == "checks":
            return set(shown) != set(value)
        return bool(shown != value)
