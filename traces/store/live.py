"""Store the traces that a running system sends, each delivery in one short transaction.

They all belong to one import for each project, which is never undone.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from core.jobs.outages import DatabaseFailed
from core.models import Member, Role
from core.projects import lock_project
from traces.models import Import, Trace
from traces.readers.rows import TraceRow
from traces.search.indexing import INDEXED_WHEN_STORED, index_or_leave_waiting, make_searchable
from traces.store.compacting import compact_revisions
from traces.store.counting import add_to_trace_count
from traces.store.digest import digest_of
from traces.store.import_report import ImportReport
from traces.store.occurrences import unused_ids
from traces.store.queries import Revision, StoredRevision, batches, stored_revisions
from traces.store.receipts import KeyedRequest, earlier_answer, keep_answer
from traces.store.revisions import record_new_revisions, restore_revisions
from traces.store.session_changes import changes_session, set_sessions
from traces.store.writing import Prepared, prepare, write_shown


def receive_traces(
    lead: Member, rows: Sequence[TraceRow], request: KeyedRequest | None = None
) -> ImportReport:
    """Store traces for good, and give an id to each row that has none."""
    lead.require(Role.LEAD)
    report = store_live(lead, rows, request)
    if len(rows) > INDEXED_WHEN_STORED:
        # They are stored, so the sender must not be told to try again. A search catches up.
        with suppress(*DatabaseFailed):
            make_searchable(lead)
    return report


def store_live(
    sender: Member, rows: Sequence[TraceRow], request: KeyedRequest | None = None
) -> ImportReport:
    """Store traces that have been accepted already, whatever has become of their sender since."""
    sent = [prepare(row, digest_of(row.record)) for row in rows]
    with transaction.atomic():
        lock_project(sender.project)
        answered = request and earlier_answer(sender.project, request, rows)
        if answered:
            return answered
        report = _store(sender, _with_ids(sender, sent))
        if request:
            keep_answer(sender.project, request, rows, report)
    return report


def live_import(member: Member) -> Import | None:
    """Return the import that holds the project's live traces, if any have come."""
    return Import.objects.filter(project=member.project, is_live=True).first()


def _with_ids(sender: Member, sent: list[Prepared]) -> list[Prepared]:
    """Give each trace without an id a new one, since it is one more occurrence of its content."""
    nameless = [position for position, each in enumerate(sent) if not each.row.record.id]
    digests = [sent[position].digest for position in nameless]
    ids = unused_ids(sender, digests, reserved=(each.row.record.id for each in sent))
    named = list(sent)
    for position, name in zip(nameless, ids, strict=True):
        row, digest, *_ = sent[position]
        row.record.id = name
        named[position] = prepare(row, digest)  # since the content holds the id
    return named


def _store(sender: Member, sent: list[Prepared]) -> ImportReport:
    """Write the content that is new, and make the last that was sent under each id current."""
    last = {each.row.record.id: each.revision for each in sent}
    stored = stored_revisions(sender, last)
    new: dict[Revision, Prepared] = {}
    for each in sent:
        if each.revision not in stored:
            new.pop(each.revision, None)  # content that is sent twice takes its later place
            new[each.revision] = each
    current = {revision for revision in last.values() if revision in new}
    returning = [
        stored[revision].pk
        for revision in last.values()
        if revision in stored and not stored[revision].is_current
    ]

    set_sessions(_new_sessions(sent, stored))

    report = ImportReport("trace")
    report.added = len(last.keys() - {revision.external_id for revision in stored})
    report.revised = len(new) - report.added + len(returning)
    report.unchanged = len(sent) - report.added - report.revised
    if not new and not returning:
        return report

    origin = _add_to_live_import(sender, report)
    outdated = [row.pk for revision, row in stored.items() if last[revision.external_id] in current]
    replaced = _mark_replaced(outdated)
    if new:
        batch = list(new.values())
        ids = write_shown(origin, batch, current)
        records = (each.row.record for each in batch)
        index_or_leave_waiting(origin, dict(zip(ids, records, strict=True)))
        if replaced:
            record_new_revisions(origin, origin.traces.filter(pk__gte=ids[0]))
    restore_revisions(origin, returning)
    if report.revised:
        compact_revisions(sender.project, last)
    add_to_trace_count(sender.project, len(current) - replaced)
    return report


def _new_sessions(
    sent: list[Prepared], stored: dict[Revision, StoredRevision]
) -> dict[int, str | None]:
    """Return the sessions that were sent for stored revisions which had another, or none."""
    sessions = {}
    for each in sent:
        same = stored.get(each.revision)
        if same and changes_session(each.row, same):
            sessions[same.pk] = each.row.record.session
    return sessions


def _mark_replaced(revisions: Iterable[int]) -> int:
    """Mark those of the revisions that are current as replaced, and return how many."""
    current = Trace.objects.filter(state=Trace.State.CURRENT)
    changed = 0
    for ids in batches(revisions):
        changed += current.filter(pk__in=ids).update(state=Trace.State.REPLACED)
    return changed


def _add_to_live_import(sender: Member, report: ImportReport) -> Import:
    """Add a delivery's counts to the project's live import, and return that import."""
    origin = live_import(sender) or Import.objects.create(
        project=sender.project, imported_by=sender, name="Live traces", is_live=True
    )
    Import.objects.filter(pk=origin.pk).update(
        added=F("added") + report.added,
        revised=F("revised") + report.revised,
        published_at=timezone.now(),  # changes the store's version, for imports under way
    )
    return origin
