"""A trace as database rows. Building model objects would take longer than the rest of an import."""

import re
from collections.abc import Mapping, Sequence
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
    records = [row.record for row, _ in batch]
    # Column by column, which is quicker than row by row.
    columns: dict[str, Sequence[Any]] = {
        "project_id": [origin.project_id] * len(batch),
        "origin_id": [origin.pk] * len(batch),
        "state": [Trace.State.HIDDEN.value] * len(batch),
        "external_id": [r.id for r in records],
        "digest": [digest for _, digest in batch],
        "source": [r.source or "" for r in records],
        "created_at": list(
            map(connection.ops.adapt_datetimefield_value, (r.created_at for r in records))
        ),
        "edit_distance": [edit_distance(r.answer, r.sent) if r.sent else None for r in records],
        "crashed_in": [_function(r) if r.error else "" for r in records],
        "crashed_with": [_kind_of(r.error) if r.error else "" for r in records],
        "facets": [facets_of(r.metadata) for r in records],
        "preview": [_shortened(r.question or r.answer or r.error or "") for r in records],
        "metadata": [_encode(r.metadata).decode() for r in records],
    }
    contents = [_encode(r.as_json()).decode() for r in records]
    with transaction.atomic():
        if not Import.objects.filter(pk=origin.pk).update(seen_at=timezone.now()):
            raise Abandoned(origin)
        _insert(Trace, columns)
        ids = sorted(origin.traces.order_by("-pk").values_list("pk", flat=True)[: len(batch)])
        raws = [row.raw for row, _ in batch]
        _insert(TraceBody, {"trace_id": ids, "content": contents, "raw": raws})


def _function(record: TraceRecord) -> str:
    function = lookup(record.metadata, "function")
    return _shortened(function) if isinstance(function, str) else ""


def _kind_of(error: str) -> str:
    lines = error.strip().splitlines() or [""]
    line = lines[-1] if lines[0].startswith("Traceback") else lines[0]
    return _PARTICULARS.sub("#", _shortened(line)) or "Error"


def _shortened(text: str) -> str:
    return " ".join(text[: PREVIEW_LENGTH * 2].split())[:PREVIEW_LENGTH].rstrip()


def _insert(model: type[Model], columns: Mapping[str, Sequence[Any]]) -> None:
    table = f"{model._meta.db_table} ({', '.join(columns)})"
    rows = list(zip(*columns.values(), strict=True))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            blanks = ", ".join("%s" for _ in columns)
            cursor.executemany(f"INSERT INTO {table} VALUES ({blanks})", rows)
