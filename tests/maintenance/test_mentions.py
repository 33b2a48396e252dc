"""The search for rows that repeat erased texts."""

import random

from annotate.models import Note
from annotate.notes import save_note
from maintenance.erasing.mentions import holding
from tests.support.team import add_traces, draft


def test_it_finds_exactly_the_rows_that_hold_a_text_however_the_texts_overlap(lead):
    chance = random.Random(0)
    for trace in add_traces(lead, map(draft, range(20))):
        save_note(lead, trace, "".join(chance.choices("aé😀", [30, 1, 1], k=150)))
    notes = dict(Note.objects.values_list("pk", "text"))

    for _ in range(40):
        starts = chance.sample(range(60), 3)
        texts = [
            chance.choice([*notes.values()])[at : at + chance.randint(30, 90)] for at in starts
        ]
        texts.append(f"{notes[min(notes)]}!")  # only its middle is in a row
        expected = {pk for pk, note in notes.items() if any(text in note for text in texts)}

        assert holding(Note.objects.all(), texts, "text") == expected
