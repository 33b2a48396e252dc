"""Write, list and import notes."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from annotate.models import Note, Outcome
from core.errors import BadInput, Conflict
from core.models import Author, Member, Role
from core.models.revised import Saved
from core.projects import author_named
from core.text import storable
from traces.import_report import ImportReport, with_traces, without_contradictions
from traces.importers.rows import BadRow, NoteRow
from traces.models import Trace

MAX_NOTE_LENGTH = 20_000
# Work in a file that names no author is not passed off as the importer's own.
UNNAMED_AUTHOR = "Imported"


def notes_of(member: Member) -> QuerySet[Note]:
    """Everybody's notes for a lead. Other people's would steer a reviewer, who gets their own."""
    notes = Note.objects.filter(project=member.project).select_related("author", "trace")
    return (notes if member.is_lead else notes.filter(author=member.author)).order_by("pk")


def own_note(member: Member, trace: Trace) -> Note | None:
    return Note.objects.filter(trace=trace, author=member.author).first()


def save_note(member: Member, trace: Trace, text: str, *, based_on: int = 0) -> Note:
    """An empty text means that nothing was wrong. Sending the same save twice is harmless."""
    text = checked_text(text)
    values = {"outcome": Outcome.FAULT if text else Outcome.FINE, "text": text}
    with transaction.atomic():
        note = _locked_note(trace, member.author)
        saved = note.edit(member, values, based_on)
    if saved == Saved.SET_ASIDE:
        raise Conflict(
            f"Your note on {trace.external_id} was changed in another tab, and stays as saved "
            "there. What you wrote here is kept in its history."
        )
    return note


def checked_text(text: str) -> str:
    if len(text) > MAX_NOTE_LENGTH:
        raise BadInput(f"That is over {MAX_NOTE_LENGTH:,} characters. Shorten it and save again.")
    return storable(text).strip()


@transaction.atomic
def import_notes(
    lead: Member, rows: Iterable[NoteRow | BadRow], *, author: str = "", skip_bad: bool = False
) -> tuple[ImportReport, list[tuple[NoteRow, Note]]]:
    """`author` is for the rows that name none."""
    lead.require(Role.LEAD)
    report = ImportReport("note")
    pairs = without_contradictions(
        with_traces(lead, rows, report),
        report,
        key=lambda row: (row.trace_id, row.author, row.by_model),
        value=lambda row: (row.outcome, row.text),
    )
    report.refuse_if_bad(len(pairs), skip_bad=skip_bad)
    imported = []
    for row, trace in pairs:
        name = row.author or author or UNNAMED_AUTHOR
        note = _locked_note(trace, author_named(lead.project, name, is_model=row.by_model))
        values = {"outcome": row.outcome, "text": row.text}
        report.count(note.take_from_file(lead, values, row.created_at))
        imported.append((row, note))
    return report, imported


def _locked_note(trace: Trace, author: Author) -> Note:
    notes = Note.objects.select_for_update()
    return notes.get_or_create(project_id=author.project_id, trace=trace, author=author)[0]
