"""A project in every stage of the week, grown to a million traces in minutes. PostgreSQL only.

Made by the product: the demo with its labels, measured checks and eval runs; 2,800 traces of 4 KB,
2,000 of them with a note; and 5,000 short ones (two sentences and two passage names), indexed and
scored by a check that watches every trace.

Made by SQL: copies of the short ones, each with its search entry, verdict and score, under new ids
and with dates spread over the last 26 weeks. Then VACUUM ANALYZE. So the tables have as many rows
as real ones, but the bodies and the search index are far smaller, and a word is in fewer traces.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, F, Max, Model
from django.db.models.functions import TruncWeek
from django.utils import timezone

from annotate.notes import save_note
from benchmarks.board import invented_notes
from benchmarks.harness import add_traces
from benchmarks.invented import invented_traces
from calibration.models import Verdict
from core.accounts import local_owner
from core.jobs.steps import take_turn
from core.models import Job, Member
from firstfault.demo import load_demo
from production.models import Scoring, Unseen, Week
from production.monitors import monitor_named, stop_monitor
from production.watching import start_due_work
from taxonomy.modes import create_mode
from traces.counting import recount
from traces.models import Import, Trace, TraceBody, TraceWords
from traces.store import traces_of

SMALL = 1_000
FULL_SIZED, NOTED, MODES, SHORT = 2_000, 2_000, 10, 5_000
SPAN = timedelta(weeks=26)
COPIED = (Trace, TraceBody, TraceWords, Verdict, Scoring)


def small_project() -> Member:
    lead = load_demo(local_owner())
    stop_monitor(lead, monitor_named(lead, "naive"))
    add_traces(lead, _dated(SMALL - traces_of(lead).count(), start=1_000))
    do_jobs()
    return lead


def grow(lead: Member, size: int) -> None:
    add_traces(lead, _dated(FULL_SIZED, start=2_000))
    pairs = zip(traces_of(lead).reverse()[:NOTED], invented_notes(NOTED), strict=True)
    with transaction.atomic():
        notes = [save_note(lead, trace, text).pk for trace, text in pairs]
    for number in range(MODES):
        create_mode(lead, f"Mode {number}", note_ids=notes[number : NOTED * 9 // 10 : MODES])
    add_traces(lead, map(_shortened, _dated(SHORT, start=10_000)))
    do_jobs()
    _copy_latest_import(size - traces_of(lead).count())
    recount(lead.project)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def do_jobs() -> None:
    start_due_work()
    for job in Job.objects.filter(state=Job.State.RUNNING):
        while take_turn(job.pk):
            pass


def _dated(count: int, start: int) -> Iterator[dict[str, Any]]:
    long_ago = (timezone.now() - SPAN).isoformat()
    return (trace | {"created_at": long_ago} for trace in invented_traces(count, start))


def _shortened(trace: dict[str, Any]) -> dict[str, Any]:
    question, answer = (trace[name].partition(".")[0] for name in ("input", "output"))
    passages = [{"ref": each["ref"], "text": "A seat is 5 €."} for each in trace["context"][:2]]
    price = " It is 9 € [1]." if "€" in trace["output"] else ""  # which fails the check
    said = {"input": question, "output": answer + price, "sent": trace["sent"] and answer}
    return trace | said | {"context": passages}


@transaction.atomic
def _copy_latest_import(count: int) -> None:
    origin = Import.objects.latest("pk")
    last = origin.traces.aggregate(id=Max("pk"))["id"]
    name = "'copy-' || copy.id"
    date = f"now() - interval '{SPAN.days} days' * ({last + count} - copy.id) / {count}"

    with connection.cursor() as cursor, _without_indexes():

        def copy(model: type[Model], key: str, **changed: str) -> None:
            columns = [f.column for f in model._meta.concrete_fields if f.column != "id"]
            values = {column: f"original.{column}" for column in columns} | changed
            values[key] = "copy.id"
            table = model._meta.db_table
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} "
                f"FROM generate_series({last + 1}, {last + count}) copy(id) "
                f"JOIN {table} original ON original.{key} = {last} - copy.id % {SHORT}"
            )

        cursor.execute("SET LOCAL enable_mergejoin = off")  # so that rows lie in the order of ids
        cursor.execute("SET LOCAL work_mem = '256MB'")
        copy(Trace, "id", external_id=name, source="'T-' || copy.id / 2", created_at=date)
        copy(TraceBody, "trace_id", raw="'{}'")
        copy(TraceWords, "rowid", words="words || to_tsvector('simple', 'copy ' || copy.id)")
        copy(Verdict, "trace_id")
        copy(Scoring, "trace_id", day=f"({date})::date", lot="random()")
        cursor.execute(f"SELECT setval('traces_trace_id_seq', {last + count})")

    Import.objects.filter(pk=origin.pk).update(added=F("added") + count)
    unseen = Unseen.objects.get(first=last + 1)
    Unseen.objects.filter(pk=unseen.pk).update(first=last + count + 1)
    scorings = Scoring.objects.filter(monitor=unseen.monitor)
    for start, arrived in scorings.values_list(TruncWeek("day")).annotate(Count("*")):
        Week.objects.update_or_create({"arrived": arrived}, monitor=unseen.monitor, start=start)


@contextmanager
def _without_indexes() -> Iterator[None]:
    """Building them afterwards is several times as quick. Foreign keys go unchecked meanwhile."""
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute("SET LOCAL maintenance_work_mem = '1GB'")
        cursor.execute(
            "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = ANY(%s) "
            "AND indexname NOT IN (SELECT conname FROM pg_constraint)",
            [[model._meta.db_table for model in COPIED]],
        )
        indexes = dict(cursor.fetchall())
        cursor.execute(f"DROP INDEX {', '.join(indexes)}")
        yield
        for definition in indexes.values():
            cursor.execute(definition)
