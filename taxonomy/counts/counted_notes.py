"""Decide which note counts for a trace. Lists, filters, counts, exports and the API ask here."""

from collections.abc import Iterable

from django.db.models import Case, Exists, F, OuterRef, QuerySet, When, Window
from django.db.models.functions import RowNumber

from annotate.models import FINISHED, FIRST, Note, Outcome
from annotate.notes import is_superseded, notes_of
from core.models import Member
from taxonomy.models import Placement
from traces.models import Trace
from traces.store.same_text import is_on_current_text


def counted_notes(notes: QuerySet[Note]) -> QuerySet[Note]:
    """Pick the one note that counts for each trace, from all that `notes` has on it.

    A further fault never counts, nor does a note that is overruled, superseded, undone or left for
    later. Of the rest, a person's comes before a model's, one on the trace as it reads now before
    one from before a change, a fault before "nothing wrong", a sorted note before an unsorted one,
    and then the earliest.

    Narrow the result by outcome or mode, never the argument.
    """
    is_sorted = Exists(Placement.objects.filter(note=OuterRef("pk"), mode__isnull=False))
    precedence = Case(
        When(outcome=Outcome.FINE, then=2),
        When(is_sorted, then=0),
        default=1,
    )
    has_changed = Case(When(is_on_current_text(), then=0), default=1)
    place = Window(
        RowNumber(),
        partition_by=F("trace__external_id"),
        order_by=["author__is_model", has_changed, precedence, "created_at", "pk"],
    )
    candidates = notes.filter(outcome__in=FINISHED, overruled_by=None, position=FIRST)
    candidates = candidates.exclude(is_superseded()).order_by()
    # With "= 1", PostgreSQL would expect a handful of rows, and compare each with every note.
    firsts = candidates.annotate(place=place).filter(place__lte=1)
    return Note.objects.filter(pk__in=firsts.values("pk"))


def counted_note_ids(member: Member, trace_ids: Iterable[str]) -> set[int]:
    """Return the ids of the notes that count for these traces. A reviewer's are their own."""
    revisions = Trace.objects.filter(project=member.project_id, external_id__in=set(trace_ids))
    notes = notes_of(member).filter(trace__in=revisions)
    return set(counted_notes(notes).values_list("pk", flat=True))
