"""One trace that grows a span at a time, or a conversation a turn at a time: what is stored."""

import io
import json
from typing import Any

from benchmarks.harness import (
    new_project,
    report,
    rows_of,
    scratch_installation,
    seconds,
    size_flag,
)
from benchmarks.invented import invented_traces

KIND = "openinference.span.kind"
CHARACTERS_PER_STEP = 2100


def step_texts(count: int) -> list[str]:
    passages = (trace["context"] for trace in invented_traces(count))
    return [" ".join(each["text"] for each in some)[:CHARACTERS_PER_STEP] for some in passages]


def database_bytes() -> int:
    """Return the size of the database, without the room that is free for later rows."""
    from django.db import connection

    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM FULL")
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
        return int(cursor.fetchone()[0])


def free_bytes() -> int:
    """Return the room in SQLite's file that later rows will fill."""
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        )
        return int(cursor.fetchone()[0])


def measure_spans(count: int) -> None:
    from django.db import connection

    from tests.support.programs import Program, after, span
    from traces.readers.files import read_traces
    from traces.readers.rows import InputFile
    from traces.store.importing import import_traces
    from traces.store.queries import revisions_of
    from traces.store.staged_spans import QUIET_AFTER_ROOT
    from transfer.exports.records import export

    spans = [span(1, {KIND: "AGENT", "input.value": "Find it.", "output.value": "Here it is."})]
    for number, text in enumerate(step_texts(count - 1), 2):
        said = {"tool.name": "look", "input.value": f"page {number}", "output.value": text}
        spans.append(span(number, {KIND: "TOOL"} | said, parent=1))
    owner = new_project("spans")
    program, before = Program(owner), database_bytes()
    for one in spans:
        program.export(one)
        after(QUIET_AFTER_ROOT)
    sent, stored = len(json.dumps(spans)), database_bytes() - before
    assert revisions_of(owner).count() == count
    name = f"{count} spans ({sent / 1e6:.2f} MB), one at a time: stored"
    report(name, stored / sent, "times", at_most=5)
    if connection.vendor == "sqlite":
        report("  with the file's free pages", (stored + free_bytes()) / sent, "times")

    first = revisions_of(owner).earliest("pk")
    report("  reading the first revision", 1000 * seconds(lambda: first.record), "ms")
    exported = b"".join(export(owner, "traces"))
    file = InputFile("export.jsonl", io.BytesIO(exported))
    imported = import_traces(new_project("again"), file.name, read_traces(file))
    report(
        f"  traces imported from its export of {len(exported) / 1e6:.2f} MB",
        imported.added,
        at_least=1,
    )


def measure_turns(count: int) -> None:
    from traces.store.live import receive_traces

    owner, before = new_project("turns"), database_bytes()
    messages: list[dict[str, Any]] = []
    for number, text in enumerate(step_texts(count)):
        messages.append({"role": "user", "content": f"And what about point {number}?"})
        messages.append({"role": "assistant", "content": text})
        receive_traces(owner, list(rows_of([{"id": "chat", "messages": messages}])))
    whole, stored = len(json.dumps(messages)), database_bytes() - before
    name = f"A chat ({whole / 1e6:.2f} MB) posted after each of {count} turns: stored"
    report(name, stored / whole, "times")


if __name__ == "__main__":
    size = size_flag(200)
    with scratch_installation():
        measure_spans(size)
        measure_turns(size)
