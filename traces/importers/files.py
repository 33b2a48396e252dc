"""Traces from a file of any supported kind."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from core.errors import BadInput
from core.text import storable
from traces.importers.entries import KINDS, TABLES, open_entries, unwrapped
from traces.importers.names import TRACE_NAMES, column_names
from traces.importers.normalising import Normaliser
from traces.importers.paths import paths_in
from traces.importers.rows import (
    BadRow,
    Entries,
    Entry,
    InputFile,
    Place,
    Preview,
    ReadOptions,
    TraceRow,
    Unreadable,
)
from traces.importers.tools import TOOLS, Tool
from traces.importers.values import cleaned, json_text

_BY_NAME = {tool.name: tool for tool in TOOLS}
FORMATS = (*KINDS, *_BY_NAME)

_DEFAULTS = ReadOptions()
_SURVEYED = 50  # records that a preview takes its field names from
_OFFERED_PATHS = 500


class _Reading(NamedTuple):
    format: str
    title: str
    entries: Entries
    normaliser: Normaliser


def read_traces(file: InputFile, options: ReadOptions = _DEFAULTS) -> Iterator[TraceRow | BadRow]:
    """Every trace, as it is read. `BadInput` may come at any point, the very end included."""
    reading = _open(file, options)
    yield from map(reading.normaliser.row, reading.entries)
    reading.normaliser.check_mapping_was_used(file.name)


def preview(file: InputFile, options: ReadOptions = _DEFAULTS, limit: int = 3) -> Preview:
    reading = _open(file, options)
    entries = list(islice(reading.entries, max(limit, _SURVEYED)))
    rows = [reading.normaliser.row(entry) for entry in entries]
    records = [row.record for row in rows if isinstance(row, TraceRow)]
    paths = dict.fromkeys(
        path for entry in entries if isinstance(entry, Entry) for path in paths_in(entry.fields)
    )
    paths.update(dict.fromkeys(reading.normaliser.origins.values()))
    shallowest = set(sorted(paths, key=lambda path: path.count("."))[:_OFFERED_PATHS])
    return Preview(
        format=reading.format,
        title=reading.title,
        rows=rows[:limit],
        fields=reading.normaliser.origins,
        metadata=list(dict.fromkeys(key for record in records for key in record.metadata)),
        withheld=list(dict.fromkeys(key for record in records for key in record.withheld)),
        paths=[path for path in paths if path in shallowest],
    )


def _open(file: InputFile, options: ReadOptions) -> _Reading:
    if options.format not in (None, *FORMATS):
        raise BadInput(f'There is no format "{options.format}". Use one of {", ".join(FORMATS)}.')
    known_names = column_names(TRACE_NAMES, options.mapping)
    kind, entries = open_entries(file, options, known_names)
    first, entries = _peek(file.name, entries)
    tool = _tool_for(first, options.format)
    if tool is None:
        first, entries = _peek(file.name, unwrapped(entries, known_names))
        tool = _tool_for(first, options.format) or _BY_NAME.get(options.format or "")
    if tool:
        return _Reading(tool.name, tool.title, _converted(tool, entries), Normaliser(options))
    return _Reading(kind, KINDS[kind], entries, Normaliser(options, cells=kind in TABLES))


def _peek(name: str, entries: Entries) -> tuple[Entry | None, Entries]:
    """The first record that could be read, and all of them still to come."""
    seen = []
    for entry in islice(entries, _SURVEYED):
        seen.append(entry)
        if isinstance(entry, Entry):
            return entry, chain(seen, entries)
    if not seen:
        raise BadInput(f"{name} holds no records.")
    return None, chain(seen, entries)


def _tool_for(first: Entry | None, format: str | None) -> Tool | None:
    """Naming a plain format turns recognition off, so that a wrong match can be overruled."""
    tools = (tool for tool in TOOLS if format in (None, tool.name))
    return next((tool for tool in tools if first and tool.recognises(first.fields)), None)


def _converted(tool: Tool, entries: Entries) -> Entries:
    unread: list[BadRow] = []

    def records() -> Iterator[tuple[Place, dict[str, Any]]]:
        for entry in entries:
            if isinstance(entry, BadRow):
                unread.append(entry)
            else:
                yield entry.place, entry.fields

    for item in tool.convert(records()):
        yield from unread
        unread.clear()
        if isinstance(item, BadRow):
            yield BadRow(item.place, storable(item.reason))
            continue
        place, fields, original = item
        try:  # a tool unpacks JSON from inside texts, which nothing has cleaned yet
            yield Entry(place, cleaned(fields), json_text(cleaned(original)))
        except Unreadable as problem:
            yield BadRow(place, str(problem))
    yield from unread
