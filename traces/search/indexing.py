"""Fill the search index: at once for a few traces, and in the background for many.

An import's traces are indexed in the order of their keys, and `indexed_through` says how far that
has got. It is None once none are waiting.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from core.jobs.control import jobs_of, start_job
from core.jobs.kinds import JobKind
from core.jobs.steps import report_progress
from core.models import Job, Member, Project
from core.projects import lock_project
from core.web.lulls import wait_for_lull
from traces.models import Import, Trace, TraceWords
from traces.record import TraceRecord
from traces.search.full_text import searchable_words
from traces.store.queries import batches, with_content

INDEXED_AT_ONCE = 500
BATCH_ROWS = 100
INDEXED_WHEN_STORED = BATCH_ROWS  # so that a delivery holds the write lock no longer than a batch
LONGEST_WAIT_FOR_LULL = 0.25  # seconds, before each batch in the background


def not_yet_searchable(project: Project) -> int:
    """Count the project's traces that are not in the index yet."""
    return sum(_waiting(origin).count() for origin in _unindexed(project))


def make_searchable(lead: Member) -> int:
    """Index a few waiting traces now, or start a job for many. Return how many the job has.

    This also takes up what a crash or a cancelled job left.
    """
    running = jobs_of(lead).filter(kind=INDEXING.name, state=Job.State.RUNNING)
    waiting = not_yet_searchable(lead.project)
    if waiting <= INDEXED_AT_ONCE:
        index_all(lead.project)
        return 0
    if not running.filter(steps__is_done=False).exists():
        start_job(lead, INDEXING, "Making traces searchable", {})
    return waiting


def index_all(project: Project) -> None:
    """Index all that is waiting, in this thread, and end the jobs that were to do so."""
    running = Job.objects.filter(project=project, kind=INDEXING.name, state=Job.State.RUNNING)
    jobs = list(running)  # one that starts later may have later traces to index
    while index_some(project):
        pass
    for job in jobs:
        running.filter(pk=job.pk).update(
            state=Job.State.DONE, result=_finish(job), finished_at=timezone.now()
        )


def index_live_traces(project: Project) -> None:
    """Index the traces that programs have sent so far, so that a search misses none of them."""
    live = _unindexed(project).filter(is_live=True)
    origin = live.first()
    last_key = origin and _waiting(origin).values_list("pk", flat=True).last()
    while last_key and (origin := live.filter(indexed_through__lt=last_key).first()):
        _index_batch(origin)


def index_or_leave_waiting(origin: Import, records: Mapping[int, TraceRecord]) -> None:
    """Index the live traces that are being stored under these keys, if they are few.

    Call it under the project's lock.
    """
    if origin.indexed_through is not None:
        return  # they wait behind the others
    if len(records) <= INDEXED_WHEN_STORED:
        add_to_index({pk: searchable_words(record) for pk, record in records.items()})
    else:
        Import.objects.filter(pk=origin.pk).update(indexed_through=min(records) - 1)


def index_some(project: Project) -> bool:
    """Index the next batch of traces. Return False if there was nothing left to do."""
    origin = _unindexed(project).first()
    if origin:
        _index_batch(origin)
    return origin is not None


def _index_batch(origin: Import) -> None:
    batch = with_content(_waiting(origin))[:BATCH_ROWS].iterator(chunk_size=10)
    words = {trace.pk: searchable_words(trace.record) for trace in batch}
    last_key = max(words, default=origin.indexed_through)
    with transaction.atomic():
        lock_project(origin.project)
        has_more = _waiting(origin).filter(pk__gt=last_key).exists()
        # Another thread may have been quicker, or the import may have been undone.
        unmoved = Import.objects.filter(pk=origin.pk, indexed_through=origin.indexed_through)
        if unmoved.update(indexed_through=last_key if has_more else None):
            remaining = Trace.objects.filter(pk__in=words, patch=None).values_list("pk", flat=True)
            add_to_index({pk: words[pk] for pk in remaining.order_by("pk")})


def add_to_index(words: dict[int, str]) -> None:
    """Put each trace's searchable words into the index, under the trace's key."""
    vector = "to_tsvector('simple', %s)" if connection.vendor == "postgresql" else "%s"
    with connection.cursor() as cursor:
        insert = f"INSERT INTO traces_tracewords (rowid, words) VALUES (%s, {vector})"
        cursor.executemany(insert, list(words.items()))


def index_again(trace_ids: Iterable[int]) -> None:
    """Bring the search index up to date for revisions whose words or import have changed."""
    for some in batches(trace_ids):
        traces = Trace.objects.filter(pk__in=some)
        for origin in Import.objects.filter(pk__in=traces.values("origin")):
            _index_with(origin, list(traces.filter(origin=origin).values_list("pk", flat=True)))


def _index_with(origin: Import, trace_ids: Sequence[int]) -> None:
    """Put traces in the search index, except those that their import has yet to reach."""
    TraceWords.objects.filter(trace__in=trace_ids).delete()
    traces = with_content(Trace.objects.filter(pk__in=trace_ids)).order_by("pk")
    if origin.indexed_through is not None:
        traces = traces.filter(pk__lte=origin.indexed_through)
    add_to_index({trace.pk: searchable_words(trace.record) for trace in traces.iterator(10)})


def _unindexed(project: Project) -> QuerySet[Import]:
    """Return the published imports that the index has not caught up with."""
    imports = Import.objects.filter(project=project, indexed_through__isnull=False)
    return imports.exclude(published_at=None).order_by("pk")


def _waiting(origin: Import) -> QuerySet[Trace]:
    """Return the import's traces that are not in the index yet. Compacted ones stay out of it."""
    later = Trace.objects.filter(origin=origin, pk__gt=origin.indexed_through or 0)
    return later.filter(patch=None).order_by("pk")


def _index_with_progress(job: Job, _: None) -> None:
    total, done = not_yet_searchable(job.project), 0
    while index_some(job.project):
        done += BATCH_ROWS
        report_progress(job, done, max(done, total))  # more may have come since
        wait_for_lull(LONGEST_WAIT_FOR_LULL)


def _finish(job: Job) -> dict[str, Any]:
    return {"url": reverse("traces", args=[job.project.slug]), "summary": "Search is up to date."}


INDEXING = JobKind("index_traces", _index_with_progress, _finish)
