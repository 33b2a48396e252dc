"""PostgreSQL databases that traces are fetched from: once, when asked, or on a schedule.

For owners only, since a fetch makes the server open a connection.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from core.errors import BadInput, FirstfaultError
from core.jobs.control import cancel_job, start_job
from core.jobs.kinds import JobKind
from core.jobs.steps import report_progress
from core.lookup import one
from core.models import AuditEntry, Job, Member, Role
from core.outbound import require_allowed
from core.projects import clean_name, lock
from core.text import storable
from core.vault import forget_secret, read_secret, write_secret
from firstfault.importing.extras import Extras, import_with_extras
from firstfault.importing.files import reporting
from firstfault.models import SCHEDULES, Source
from traces.import_report import ImportReport
from traces.importers.rows import BadRow, PostgresOptions, TraceRow

# A row gets its date when its transaction begins, and may show only much later.
OVERLAP = timedelta(hours=1)


def sources_of(owner: Member) -> QuerySet[Source]:
    owner.require(Role.OWNER)
    sources = Source.objects.filter(project=owner.project).exclude(name="")
    return sources.select_related("job", "saved_by").order_by("name")


def source_for(owner: Member, source_id: int) -> Source:
    return one(sources_of(owner), "such source", pk=source_id)


def source_named(owner: Member, name: str) -> Source:
    return one(sources_of(owner), f'source "{name}". `sources list` shows them', name=name)


@transaction.atomic
def save_source(
    owner: Member, name: str, address: str, options: PostgresOptions, every: str = ""
) -> Source:
    """A known name gets the new address and options, and its next fetch reads everything."""
    lock(owner.project)
    name = clean_name(storable(name), "source")
    source = sources_of(owner).filter(name=name).first() or Source(project=owner.project, name=name)
    source.every, source.newest_at = Source.Every(every), None
    source.writes_confidence = False  # nobody has agreed to writing at the new address
    _store(owner, source, address, options)
    AuditEntry.log(owner, "save_source", name)
    return source


@transaction.atomic
def fetch_once(
    owner: Member, address: str, options: PostgresOptions, *, skip_bad: bool = False
) -> Job:
    """The address is kept only until the job ends."""
    owner.require(Role.OWNER)
    source = Source(project=owner.project)
    _store(owner, source, address, options)
    return _start(owner, source, {"skip_bad": skip_bad})


@transaction.atomic
def fetch(owner: Member, source: Source, *, everything: bool = False) -> Job:
    """Bad rows are skipped and reported, or a single one would hold up every later fetch."""
    lock(owner.project)
    source = source_for(owner, source.pk)
    if source.job and source.job.is_running:
        return source.job
    if everything:
        source.newest_at = None
    if source.job and source.job.params.get("scheduled"):
        source.job.delete()  # nobody is watching it, and there may be a hundred a day
    return _start(owner, source, {"skip_bad": True})


def reschedule(owner: Member, source: Source, every: str) -> None:
    sources_of(owner).filter(pk=source.pk).update(every=Source.Every(every), saved_by=owner)


def remove_source(owner: Member, source: Source) -> None:
    """The traces that came from it stay."""
    owner.require(Role.OWNER)
    if source.job:
        cancel_job(owner, source.job.pk)
    AuditEntry.log(owner, "remove_source", source.name)
    _forget(source)


def fetch_due_sources() -> None:
    """A schedule rests while the member who set it is not an owner."""
    now = timezone.now()
    for every, interval in SCHEDULES.items():
        due = Source.objects.filter(Q(job=None) | Q(asked_at__lte=now - interval), every=every)
        for source in due.filter(saved_by__role=Role.OWNER).exclude(job__state=Job.State.RUNNING):
            with transaction.atomic():
                lock(source.project)
                if due.filter(pk=source.pk).update(asked_at=now):  # else another worker came first
                    job = fetch(source.saved_by, source)
                    Job.objects.filter(pk=job.pk).update(params=job.params | {"scheduled": True})


def tidy_sources() -> None:
    for source in Source.objects.filter(name="").exclude(job__state=Job.State.RUNNING):
        _forget(source)


def _store(owner: Member, source: Source, address: str, options: PostgresOptions) -> None:
    require_allowed_source(storable(address))
    source.saved_by, source.options = owner, asdict(replace(options, since=None))
    source.save()
    write_secret(source.secret, storable(address).strip())


def require_allowed_source(address: str) -> None:
    from traces.importers.postgres import hosts_in

    for host, port in hosts_in(address):
        require_allowed(host, port)


def _start(owner: Member, source: Source, params: dict[str, Any]) -> Job:
    title = f"Fetching from {source.name or 'PostgreSQL'}"
    source.job, source.asked_at = start_job(owner, SOURCE_FETCH, title, params), timezone.now()
    source.save()
    return source.job


def _forget(source: Source) -> None:
    forget_secret(source.secret)
    source.delete()


def _fetch(job: Job, _: None) -> dict[str, Any]:
    from traces.importers.postgres import read_postgres

    source = Source.objects.filter(job=job).first()
    if source is None or not (address := read_secret(source.secret)):
        raise BadInput("The database's address is no longer kept. Enter it again to import.")
    require_allowed_source(address)  # the list may have changed since it was saved
    name = source.name or "PostgreSQL"
    since = source.newest_at and source.newest_at - OVERLAP
    options = replace(PostgresOptions(**source.options), since=since, name=name)
    newest, began = source.newest_at, timezone.now()

    def watched() -> Iterator[TraceRow | BadRow]:
        nonlocal newest
        for row in reporting(read_postgres(address, options), lambda _: report_progress(job, 0, 0)):
            newest = _later(newest, row, began)
            yield row

    try:
        rows = watched()
        if (first := next(rows, None)) is None:
            summary = "Nothing new." if since else f"{name} has no rows yet."
            return {"summary": summary, "report": ImportReport("trace").as_json()}
        imported = import_with_extras(
            job.started_by, name, chain([first], rows), Extras(), skip_bad=job.params["skip_bad"]
        )
    except FirstfaultError:
        if not source.name:
            _forget(source)
        raise
    Source.objects.filter(job=job, options=source.options).update(newest_at=newest)
    return {"summary": imported.with_skipped_rows(), "report": imported.as_json()}


def _later(newest: datetime | None, row: TraceRow | BadRow, now: datetime) -> datetime | None:
    """One row dated next year must not hide all the rows until then."""
    created = row.record.created_at if isinstance(row, TraceRow) else None
    return max(newest or created, created) if created and created <= now else newest


def _finish(job: Job) -> dict[str, Any]:
    for source in Source.objects.filter(job=job, name=""):
        _forget(source)
    return {"url": reverse("traces", args=[job.project.slug]), **job.steps.get().result}


SOURCE_FETCH = JobKind("fetch_source", _fetch, _finish)
