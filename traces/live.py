"""Traces that a running system sends. Each delivery is one short transaction.

They all belong to one import for each project, which is never undone.
"""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from core.models import Member, Role
from core.projects import lock
from traces.counting import count_in
from traces.digest import digest_of
from traces.import_report import ImportReport
from traces.importers.rows import TraceRow
from traces.indexing import add_to_index
from traces.models import Import, Trace
from traces.search import searchable_words
from traces.store import batches, revisions_of
from traces.writing import write_shown


def receive_traces(lead: Member, rows: Sequence[TraceRow]) -> ImportReport:
    """Stored for good when this returns. Each row then has an id."""
    lead.require(Role.LEAD)
    return store_live(lead, rows)


def store_live(sender: Member, rows: Sequence[TraceRow]) -> ImportReport:
    """For what has been accepted already, whatever has become of its sender since."""
    distinct: dict[tuple[str, str], TraceRow] = {}
    for row in rows:
        digest = digest_of(row.record)
        row.record.id = row.record.id or digest[:16]
        distinct.setdefault((row.record.id, digest), row)
    words = {key: searchable_words(row.record) for key, row in distinct.items()}

    report = ImportReport("trace")
    with transaction.atomic():
        lock(sender.project)
        stored = _stored(sender, {name for name, _ in distinct})
        if new := [key for key in distinct if key not in stored]:
            names = {name for name, _ in new}
            report.added = len(names - {name for name, _ in stored})
            report.revised = len(new) - report.added
            replaced = _replace(pk for (name, _), pk in stored.items() if name in names)
            origin = _count(sender, report)
            ids = write_shown(origin, [(distinct[key], key[1]) for key in new])
            add_to_index({pk: words[key] for pk, key in zip(ids, new, strict=True)})
            count_in(sender.project, len(names) - replaced)
    report.unchanged = len(rows) - len(new)
    return report


def live_import(member: Member) -> Import | None:
    """How many traces have come in this way, and when the last did."""
    return Import.objects.filter(project=member.project, is_live=True).first()


def _stored(sender: Member, names: set[str]) -> dict[tuple[str, str], int]:
    """Each revision with one of the ids, under its id and digest."""
    revisions = revisions_of(sender).values_list("external_id", "digest", "pk")
    return {
        (name, digest): pk
        for batch in batches(names)
        for name, digest, pk in revisions.filter(external_id__in=batch)
    }


def _replace(revisions: Iterable[int]) -> int:
    current = Trace.objects.filter(state=Trace.State.CURRENT)
    some = (current.filter(pk__in=ids) for ids in batches(revisions))
    return sum(traces.update(state=Trace.State.REPLACED) for traces in some)


def _count(sender: Member, report: ImportReport) -> Import:
    origin = live_import(sender) or Import.objects.create(
        project=sender.project, imported_by=sender, name="Live traces", is_live=True
    )
    Import.objects.filter(pk=origin.pk).update(
        added=F("added") + report.added,
        revised=F("revised") + report.revised,
        published_at=timezone.now(),  # a new edition, which an import under way must allow for
    )
    return origin
