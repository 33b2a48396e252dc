"""A trace as database rows. Building model objects would take longer than the rest of an import."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from core.errors import CouldNotFinish
from traces.edits import edit_distance
from traces.facets import facets_of
from traces.importers.rows import TraceRow
from traces.metadata import lookup
from traces.models import Import, Trace, TraceBody
from traces.record import TraceRecord

PREVIEW_LENGTH = 160

_TRACE_COLUMNS = (
    "project_id, origin_id, state, external_id, digest, source, created_at, edit_distance, "
    "crashed_in, crashed_with, facets, preview, metadata"
)
# Ids, times and counts, which differ between two crashes of one kind. A status such as 503 stays.
_PARTICULARS = re.compile(r"(?<![\w.-])(?![45]\d\d(?![\w-]|\.\d))[\w-]*\d(?:[\w-]|\.\d)*")
_encode = msgspec.json.Encoder().encode


class Abandoned(CouldNotFinish):
    def __init__(self, origin: Import) -> None:
        super().__init__(
            f"The import of {origin.name} stood still for so long that it was cleared away. "
            "Nothing was imported. Start it again."
        )


def write_hidden(origin: Import, batch: Sequence[tuple[TraceRow, str]]) -> None:
    """Takes each row with its digest. All is worked out first, to keep the transaction short."""
    moment = connection.ops.adapt_datetimefield_value
    same = origin.project_id, origin.pk, int(Trace.State.HIDDEN)
    traces, bodies = [], []
    for row, digest in batch:
        record = row.record
        traces.append(
            (
                *same,
                record.id,
                digest,
                record.source or "",
                moment(record.created_at),
                edit_distance(record.answer, record.sent) if record.sent else None,
                *_crash(record),
                facets_of(record.metadata),
                _shortened(record.question or record.answer or record.error or ""),
                _encode(record.metadata).decode(),
            )
        )
        bodies.append((_encode(record.as_json()).decode(), row.raw))
    with transaction.atomic():
        if not Import.objects.filter(pk=origin.pk).update(seen_at=timezone.now()):
            raise Abandoned(origin)
        _insert(Trace, _TRACE_COLUMNS, traces)
        ids = sorted(origin.traces.order_by("-pk").values_list("pk", flat=True)[: len(batch)])
        rows = [(pk, *body) for pk, body in zip(ids, bodies, strict=True)]
        _insert(TraceBody, "trace_id, content, raw", rows)


def _crash(record: TraceRecord) -> tuple[str, str]:
    """The function, and the kind of error."""
    if not record.error:
        return "", ""
    lines = record.error.strip().splitlines() or ["Error"]
    line = lines[-1] if lines[0].startswith("Traceback") else lines[0]
    function = lookup(record.metadata, "function")
    named = _shortened(function) if isinstance(function, str) else ""
    return named, _PARTICULARS.sub("#", _shortened(line)) or "Error"


def _shortened(text: str) -> str:
    return " ".join(text[: PREVIEW_LENGTH * 2].split())[:PREVIEW_LENGTH].rstrip()


def _insert(model: type[Model], columns: str, rows: Sequence[tuple[Any, ...]]) -> None:
    table = f"{model._meta.db_table} ({columns})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            blanks = ", ".join("%s" for _ in columns.split(","))
            cursor.executemany(f"INSERT INTO {table} VALUES ({blanks})", rows)
