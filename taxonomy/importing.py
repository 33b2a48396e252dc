"""Import notes together with the failure modes that their file sorts them into."""

import re
from collections.abc import Iterable

from django.db import transaction

from annotate.models import Outcome
from annotate.notes import import_notes
from core.models import Author, Member
from core.projects import MAX_NAME_LENGTH
from core.text import counted
from taxonomy.changes import editing
from taxonomy.models import Placement
from taxonomy.modes import add_mode, mode_named, modes_of
from traces.import_report import ImportReport
from traces.importers.rows import BadRow, NoteRow


@transaction.atomic
def import_sorted_notes(
    lead: Member,
    rows: Iterable[NoteRow | BadRow],
    *,
    author: str = "",
    codes_as_modes: bool = False,
    skip_bad: bool = False,
) -> ImportReport:
    """A note that somebody has already sorted, or taken out of a mode, stays where it is."""
    report, imported = import_notes(lead, rows, author=author, skip_bad=skip_bad)
    decided = set(
        Placement.objects.filter(note__project=lead.project).values_list("note", flat=True)
    )
    wanted: dict[tuple[str, Author], tuple[NoteRow, list[int]]] = {}
    for row, note in imported:
        name = row.mode or (row.failure_code if codes_as_modes else None)
        if name and note.outcome == Outcome.FAULT and note.pk not in decided:
            wanted.setdefault((name[:MAX_NAME_LENGTH], note.author), (row, []))[1].append(note.pk)

    # Modes that bring a code go first, so that the others do not take it.
    for name, sorter in sorted(wanted, key=lambda key: not _number(key[0], wanted[key][0])):
        row, note_ids = wanted[name, sorter]
        with editing(lead, sorter) as edit:
            mode = (
                mode_named(lead, name)
                or next((mode for mode in modes_of(lead) if mode.code == name.upper()), None)
                or add_mode(lead, edit, name, row.mode_definition or "", _number(name, row))
            )
            edit.place(note_ids, mode.pk)
            edit.describe(f"Imported {counted(len(note_ids), 'note')} as {mode.code} {mode.name}")
    return report


def _number(name: str, row: NoteRow) -> int | None:
    code = re.fullmatch(r"FM-(\d{1,6})", row.failure_code or name, re.IGNORECASE)
    return int(code[1]) if code else None
