"""Write traces in short, hidden batches, then publish them at once.

So an import is all or nothing, and SQLite's one writer stays free for notes in between.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from core.errors import BadInput
from core.models import Member, Role
from core.projects import lock
from traces.import_report import ImportReport
from traces.importers.rows import BadRow, Place, TraceRow
from traces.models import Import, Trace, TraceBody
from traces.record import TraceRecord
from traces.store import batches, revisions_of

BATCH_ROWS = 500
BATCH_CHARACTERS = 4_000_000
PREVIEW_LENGTH = 160
ABANDONED_AFTER = timedelta(hours=1)


def import_traces(
    lead: Member,
    name: str,
    rows: Iterable[TraceRow | BadRow],
    *,
    skip_bad: bool = False,
    dry_run: bool = False,
    on_publish: Callable[[], None] = lambda: None,
) -> ImportReport:
    """`on_publish` stores what came with the traces, in the transaction that shows them."""
    lead.require(Role.LEAD)
    unpublished = Import.objects.filter(project=lead.project, published_at=None)
    for abandoned in unpublished.filter(seen_at__lt=timezone.now() - ABANDONED_AFTER):
        _remove(abandoned)

    report = ImportReport("trace")
    origin = Import.objects.create(project=lead.project, imported_by=lead, name=name)
    try:
        for batch in _in_batches(_distinct(rows, report)):
            new = _not_yet_stored(lead, batch, report)
            if not dry_run and (skip_bad or not report.rejected):
                _write(origin, new)
        good = report.added + report.revised + report.unchanged
        report.refuse_if_bad(good, skip_bad=skip_bad)
        if not good:
            raise BadInput(f"{name} holds no traces.")
        if not dry_run:
            with transaction.atomic():
                _publish(origin, report)
                on_publish()
    finally:
        if unpublished.filter(pk=origin.pk).exists() or not origin.traces.exists():
            _remove(origin)
    return report


def digest_of(record: TraceRecord) -> str:
    """Of the content alone: not its id, nor what its source fills in later."""
    content = record.as_json()
    del content["id"]
    content.pop("withheld", None)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def _distinct(
    rows: Iterable[TraceRow | BadRow], report: ImportReport
) -> Iterator[tuple[TraceRow, str]]:
    """Each trace once, with its digest and an id."""
    seen: dict[str, tuple[str, Place]] = {}
    for row in rows:
        if isinstance(row, BadRow):
            report.rejected.append(row)
            continue
        digest = digest_of(row.record)
        row.record.id = row.record.id or digest[:16]
        if row.record.id not in seen:
            seen[row.record.id] = digest, row.place
            yield row, digest
        elif seen[row.record.id][0] == digest:
            report.unchanged += 1
        else:
            reason = f'the id "{row.record.id}" names another trace at {seen[row.record.id][1]}'
            report.rejected.append(BadRow(row.place, reason))


def _in_batches(rows: Iterable[tuple[TraceRow, str]]) -> Iterator[list[tuple[TraceRow, str]]]:
    batch: list[tuple[TraceRow, str]] = []
    characters = 0
    for row, digest in rows:
        batch.append((row, digest))
        characters += len(row.raw)
        if len(batch) == BATCH_ROWS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _not_yet_stored(
    lead: Member, batch: list[tuple[TraceRow, str]], report: ImportReport
) -> list[tuple[TraceRow, str]]:
    same_ids = revisions_of(lead).filter(external_id__in=[row.record.id for row, _ in batch])
    stored = set(same_ids.values_list("external_id", "digest"))
    known_ids = {external_id for external_id, _ in stored}
    new = [(row, digest) for row, digest in batch if (row.record.id, digest) not in stored]
    revised = sum(row.record.id in known_ids for row, _ in new)
    report.unchanged += len(batch) - len(new)
    report.revised += revised
    report.added += len(new) - revised
    return new


def _write(origin: Import, batch: list[tuple[TraceRow, str]]) -> None:
    traces = [
        Trace(
            project_id=origin.project_id,
            origin=origin,
            external_id=row.record.id,
            digest=digest,
            source=row.record.source or "",
            created_at=row.record.created_at,
            preview=_preview(row.record),
            metadata=row.record.metadata,
        )
        for row, digest in batch
    ]
    contents = [json.dumps(row.record.as_json(), ensure_ascii=False) for row, _ in batch]
    with transaction.atomic():
        Trace.objects.bulk_create(traces)
        TraceBody.objects.bulk_create(
            TraceBody(trace=trace, content=content, raw=row.raw)
            for trace, content, (row, _) in zip(traces, contents, batch, strict=True)
        )
        origin.seen_at = timezone.now()
        origin.save(update_fields=["seen_at"])


def _preview(record: TraceRecord) -> str:
    text = record.question or record.answer or record.error or ""
    return " ".join(text[: PREVIEW_LENGTH * 4].split())[:PREVIEW_LENGTH]


def _publish(origin: Import, report: ImportReport) -> None:
    lock(origin.project)
    same_id = Trace.objects.filter(project=origin.project_id, external_id=OuterRef("external_id"))
    shown = same_id.exclude(state=Trace.State.HIDDEN)
    # Another import of the same traces may have finished while this one was writing.
    origin.traces.filter(Exists(shown.filter(digest=OuterRef("digest")))).delete()
    revised = origin.traces.filter(Exists(shown)).values("external_id")
    outdated = Trace.objects.filter(
        project=origin.project_id, state=Trace.State.CURRENT, external_id__in=revised
    )
    origin.revised = outdated.update(state=Trace.State.REPLACED)
    origin.added = origin.traces.update(state=Trace.State.CURRENT) - origin.revised
    origin.published_at = timezone.now()
    origin.save()
    report.unchanged += report.added + report.revised - origin.added - origin.revised
    report.added, report.revised = origin.added, origin.revised


def _remove(origin: Import) -> None:
    for ids in batches(list(origin.traces.values_list("pk", flat=True))):
        Trace.objects.filter(pk__in=ids).only("pk").delete()
    origin.delete()
