"""A project in every stage of the week, grown to a million traces in minutes. PostgreSQL only.

Made by the product: the demo with its labels, measured checks and eval runs; 2,800 traces of 4 KB,
2,000 of them with a note; and 5,000 short ones (a dozen words and two passages' names), indexed and
scored by a check that watches every trace.

Made by SQL: copies of the short ones, each with its search entry, verdict and score, under new ids
and with dates spread over the last 26 weeks. Then VACUUM ANALYZE. So the tables have as many rows
as real ones, but the bodies and the search index are far smaller, and a word is in fewer traces.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial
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
from core.accounts.users import local_owner
from core.jobs.steps import run_here
from core.models import Job, Member
from firstfault.demo import load_demo
from production.models import Monitor, Scoring, Unseen, Week
from production.monitors.managing import monitor_named, stop_monitor
from production.monitors.watching import start_due_work
from taxonomy.modes import create_mode
from traces.models import Import, Trace, TraceBody, TraceWords
from traces.store.counting import recount
from traces.store.queries import traces_of

SMALL = 1_000
FULL_SIZED, NOTED, MODES, SHORT = 2_000, 2_000, 10, 5_000
SPAN = timedelta(weeks=26)
# No foreign key is checked, and the join leaves the rows in the order of their ids.
IN_A_HURRY = """
    SET session_replication_role = replica; SET enable_mergejoin = off; SET work_mem = '256MB'
"""
OWN_INDEXES = """
    SELECT indexname, indexdef FROM pg_indexes
    WHERE tablename = %s AND indexname NOT IN (SELECT conname FROM pg_constraint)
"""


def small_project() -> Member:
    lead = load_demo(local_owner())
    watching = monitor_named(lead, "better")
    for monitor in Monitor.objects.filter(project=lead.project).exclude(pk=watching.pk):
        stop_monitor(lead, monitor)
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
        run_here(job)


def _dated(count: int, start: int) -> Iterator[dict[str, Any]]:
    long_ago = (timezone.now() - SPAN).isoformat()
    return (trace | {"created_at": long_ago} for trace in invented_traces(count, start))


def _shortened(trace: dict[str, Any]) -> dict[str, Any]:
    question, answer = (" ".join(trace[name].split()[:6]) for name in ("input", "output"))
    passages = [{"ref": each["ref"], "text": "5 €"} for each in trace["context"][:2]]
    price = " 9 € [1]." if "€" in trace["output"] else ""  # which fails the check
    said = {"input": question, "output": answer + price, "sent": trace["sent"] and answer}
    return trace | said | {"context": passages}


def _copy_latest_import(count: int) -> None:
    origin = Import.objects.latest("pk")
    last = origin.traces.aggregate(id=Max("pk"))["id"]
    date = f"now() - interval '{SPAN.days} days' * ({last + count} - copy.id) / {count}"
    copy = partial(_copy, last, count)
    with ThreadPoolExecutor(2) as pool:
        copies = [
            pool.submit(copy, TraceWords, "rowid"),
            pool.submit(copy, Trace, "id", external_id="'copy-' || copy.id", created_at=date),
            pool.submit(copy, TraceBody, "trace_id", raw="'{}'"),
            pool.submit(copy, Verdict, "trace_id"),
            pool.submit(copy, Scoring, "trace_id", day=f"({date})::date", lot="random()"),
        ]
    for each in copies:
        each.result()

    with connection.cursor() as cursor:
        cursor.execute(f"SELECT setval('traces_trace_id_seq', {last + count})")
    Import.objects.filter(pk=origin.pk).update(added=F("added") + count)
    unseen = Unseen.objects.get(first=last + 1)
    Unseen.objects.filter(pk=unseen.pk).update(first=last + count + 1)
    scorings = Scoring.objects.filter(monitor=unseen.monitor)
    for start, arrived in scorings.values_list(TruncWeek("day")).annotate(n=Count("*")):
        Week.objects.update_or_create({"arrived": arrived}, monitor=unseen.monitor, start=start)


def _copy(last: int, count: int, model: type[Model], key: str, **changed: str) -> None:
    """The rows of the short traces, which end at the id `last`. `changed` are SQL expressions."""
    table = model._meta.db_table
    columns = [field.column for field in model._meta.concrete_fields if field.column != "id"]
    values = {column: f"original.{column}" for column in columns} | changed | {key: "copy.id"}
    with closing(connection), connection.cursor() as cursor:
        cursor.execute(IN_A_HURRY)
        cursor.execute(OWN_INDEXES, [table])
        indexes = dict(cursor.fetchall())  # several times as quick to build afterwards
        for name in indexes:
            cursor.execute(f"DROP INDEX {name}")
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} "
            f"FROM generate_series({last + 1}, {last + count}) copy(id) "
            f"JOIN {table} original ON original.{key} = {last} - copy.id % {SHORT}"
        )
        for definition in indexes.values():
            cursor.execute(definition)
