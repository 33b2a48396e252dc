"""Give an imported note its pin, from the step or the words that its row names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from annotate.models import Outcome
from core.models.drafts import Draft
from core.text import counted
from traces.models import Trace
from traces.pinned_steps import pin_on_quotation, pin_on_step, quotation_in
from traces.pins import Pin
from traces.readers.records.values import quoted
from traces.readers.rows import NoteRow
from traces.record import TraceRecord
from traces.store.pairing import PairedTrace
from traces.store.queries import batches, with_content

_BEFORE_THE_NUMBER = re.compile(r"^(?:step-?)?[ #]*", re.IGNORECASE)


class _Pointer(NamedTuple):
    """What in a row points to a place in its trace."""

    step: str
    quote: str
    text: str

    @classmethod
    def of(cls, row: NoteRow) -> "_Pointer":
        return cls(row.step, row.quote, row.text)


class _Found(NamedTuple):
    """The pin for a pointer, or why it has none."""

    pin: Pin
    problem: str = ""


class ImportedPins:
    """The pins of one import. A place that cannot be found costs a note its pin and no more.

    The traces are searched at the start, which is before the write lock is taken, unless the notes
    come inside their traces.
    """

    def __init__(self, pairs: Iterable[tuple[NoteRow, PairedTrace]]) -> None:
        self._not_found: list[str] = []
        self._found: dict[tuple[int, _Pointer], _Found] = {}
        pointers = defaultdict(set)
        for row, trace in pairs:
            if _points_somewhere(row):
                pointers[trace.pk].add(_Pointer.of(row))
        for some in batches(pointers):
            for stored in with_content(Trace.objects.filter(pk__in=some)).iterator(50):
                for pointer in pointers[stored.pk]:
                    self._found[stored.pk, pointer] = _follow(pointer, stored.record)

    def pin_for(self, row: NoteRow, note: Draft, trace: PairedTrace) -> Mapping[str, Any]:
        """Return the pin that `note` should have once `row` is applied to it."""
        if row.pin:
            return row.pin
        is_same_text = note.holds({"text": row.text})
        present: Pin = note.values["pin"] if is_same_text else {}
        if note.revision and note.revisions_with(from_file=False):
            # An old copy of the file must match the note's history, or it would undo an edit.
            earlier = note.revisions_with(text=row.text)
            if earlier:
                return present if is_same_text else dict(earlier[0]["pin"])
        found = self._found.get((trace.pk, _Pointer.of(row)))
        if found is None or not _points_somewhere(row):
            return present
        if found.problem:
            self._not_found.append(f'{row.place} on "{row.trace_id}": {found.problem}')
        if row.step or row.quote:
            return found.pin or present
        return present if is_same_text else found.pin

    def warnings(self) -> list[str]:
        """Return a sentence on the places that were not found, if there were any."""
        if not self._not_found:
            return []
        notes = counted(len(self._not_found), "note names", "notes name")
        return [
            f"{notes} a place that could not be pinned, such as {self._not_found[0]}. "
            "To pin them, correct the file and import it again."
        ]


def _points_somewhere(row: NoteRow) -> bool:
    """Tell whether a row's pin is to be looked for in its trace."""
    if row.pin or row.outcome != Outcome.FAULT.value:
        return False
    if row.step or row.quote:
        return True
    return not row.states_its_pin and bool(quotation_in(row.text))


def _follow(pointer: _Pointer, record: TraceRecord) -> _Found:
    """Find the pin for a row's step, or else for its quote, or else for what its note quotes."""
    step, quote, text = pointer
    if step:
        number = _step_number(step)
        if number and 1 <= number <= len(record.messages):
            return _Found(pin_on_step(record, number, quote or quotation_in(text)))
        steps = counted(len(record.messages), "step")
        return _Found({}, f"it has {steps}, counted from 1, and no step {quoted(step)}")
    if quote:
        pin = pin_on_quotation(record, quote)
        return _Found(pin, "" if pin else f"it does not have the words {quoted(quote)}")
    # Only in a conversation, as on the reading screen.
    return _Found(pin_on_quotation(record, quotation_in(text)) if record.messages else {})


def _step_number(typed: str) -> int | None:
    """Read a whole number as people and spreadsheets write it: `5`, `5.0` or `Step 5`."""
    try:
        number = float(_BEFORE_THE_NUMBER.sub("", typed))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None
