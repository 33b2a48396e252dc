"""Forms for notes and reading rounds."""

from typing import Any

from django import forms

from annotate.further_notes import FurtherEdit, Words
from annotate.models import Outcome
from annotate.rounds import LARGEST_ROUND
from annotate.screen import SaveForm
from core.models import Member
from core.projects import members_of
from core.web.forms import Form, TextField
from traces.pins import Pin, pin_from
from traces.readers.rows import Unreadable

USUAL_OVERLAP = 20
MOST_EDITS = 100
UNREADABLE_EDITS = "the further notes could not be read. Reload the page, and save again."


class NoteForm(SaveForm):
    """A trace's first note and the edits to its further ones, as the screen sends them."""

    outcome = forms.TypedChoiceField(
        choices=Outcome.choices, coerce=Outcome, required=False, empty_value=None
    )
    pin = forms.CharField(required=False)
    edits = forms.JSONField(required=False)

    def clean_pin(self) -> Pin:
        return _checked_pin(self.cleaned_data["pin"])

    def clean_edits(self) -> list[FurtherEdit]:
        edits = self.cleaned_data["edits"] or []
        if not isinstance(edits, list) or not all(isinstance(edit, dict) for edit in edits):
            raise forms.ValidationError(UNREADABLE_EDITS)
        if len(edits) > MOST_EDITS:
            raise forms.ValidationError(f"save at most {MOST_EDITS} further notes at a time.")
        return [
            FurtherEdit(_words(edit.get("before")), _words(edit.get("after"))) for edit in edits
        ]


def _words(sent: Any) -> Words | None:
    if sent is None:
        return None
    if not isinstance(sent, dict) or not isinstance(sent.get("note"), str):
        raise forms.ValidationError(UNREADABLE_EDITS)
    return Words(sent["note"], _checked_pin(sent.get("pin")))


def _checked_pin(sent: Any) -> Pin:
    try:
        return pin_from(sent)
    except Unreadable as problem:
        raise forms.ValidationError(f"the note was not saved, since {problem}.") from None


class RoundForm(Form):
    """A new round. If a sample is given, the fields for drawing one are left out."""

    size = forms.IntegerField(
        label="How many traces, drawn at random", min_value=1, max_value=LARGEST_ROUND, initial=100
    )
    only_unread = forms.BooleanField(
        label="Only traces nobody has read or been asked to read", required=False, initial=True
    )
    reader_ids = forms.TypedMultipleChoiceField(
        label="Readers", coerce=int, widget=forms.CheckboxSelectMultiple
    )
    overlap = forms.IntegerField(
        label="How many of them everybody reads",
        min_value=0,
        max_value=LARGEST_ROUND,
        required=False,
        help_text="These show whether the readers see the same faults. The rest are shared out.",
    )

    def __init__(self, lead: Member, data: Any, *, has_sample: bool) -> None:
        readers = [(each.pk, each.author.name) for each in members_of(lead)]
        overlap = USUAL_OVERLAP if len(readers) > 1 else 0
        super().__init__(data, initial={"reader_ids": list(dict(readers)), "overlap": overlap})
        self.fields["reader_ids"].choices = readers  # type: ignore[attr-defined]
        if has_sample:
            del self.fields["size"], self.fields["only_unread"]

    def clean_overlap(self) -> int:
        return self.cleaned_data["overlap"] or 0


class ReaderForm(Form):
    """A member to add to a round."""

    reader = forms.IntegerField()


class ReassignForm(ReaderForm):
    """A hand-over of one reader's unfinished traces to another."""

    to = forms.IntegerField()


class SettleForm(Form):
    """The note that is to stand for its trace, or whose trace is to be reopened."""

    note = forms.IntegerField()
    reopen = forms.BooleanField(required=False)


class NoteSearchForm(Form):
    """The filters of the list of notes."""

    q = TextField(label="Words in the note", required=False, max_length=200)
    author = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    outcome = forms.ChoiceField(choices=Outcome.choices, required=False)
