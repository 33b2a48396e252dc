"""The columns of a table of traces: which there are, which a person chose, and what they hold."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from django.template.defaultfilters import date as format_date

from core.models import Member
from core.stats.percent import percent
from core.text import shortened
from firstfault.trace_notes import ShownNote
from traces.fields.project import project_setting
from traces.fields.rules import Field
from traces.metadata import leaves
from traces.models import Trace
from traces.search.facets import usual_values
from traces.store.queries import with_content

USUAL = ("date", "edited", "note")
MOST_CHOSEN = 10
OFFERED_FIELDS = 60
LONGEST_FIELD_NAME = 100
LONGEST_CELL = 200
# The classes that size the column of ids, by how many characters each has room for.
ID_WIDTHS = {14: "short-ids", 22: "medium-ids", 29: "long-ids"}
WIDEST_IDS = "longest-ids"


class Column(NamedTuple):
    """A column that people can choose. A trace's id and input are always shown."""

    key: str
    title: str
    style: str  # the class that gives it its width
    read: Callable[[Trace], str]


class Cell(NamedTuple):
    """What one trace has in one column."""

    column: Column
    text: str


class TableRow(NamedTuple):
    """One trace in the table."""

    trace: Trace
    cells: list[Cell]
    noted: ShownNote | None


@dataclass(frozen=True)
class TraceTable:
    """Some traces, under those of the chosen columns in which any of them has a value."""

    columns: list[Column]
    rows: list[TableRow]
    has_notes: bool

    @property
    def id_width(self) -> str:
        """The class that makes the first column wide enough for these traces' ids."""
        longest = max((len(row.trace.external_id) for row in self.rows), default=0)
        return next((style for room, style in ID_WIDTHS.items() if longest <= room), WIDEST_IDS)


def _edited(trace: Trace) -> str:
    return "" if trace.edit_distance is None else percent(trace.edit_distance)


def _field_value(name: str, trace: Trace) -> str:
    value = dict(leaves(trace.metadata)).get(name)
    items = value if isinstance(value, list) else [value]
    return ", ".join(
        item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
        for item in items
        if item is not None
    )


ANSWER = Column("answer", "Answer", "prose", lambda trace: trace.record.answer)
NOTE = Column("note", "Note", "prose", lambda trace: "")  # the template draws it, with its mode
_BUILT_IN = [
    ANSWER,
    Column("date", "Date", "date", lambda trace: format_date(trace.created_at, "j M y")),
    Column("source", "Ticket", "value", lambda trace: trace.source),
    Column("session", "Session", "value", lambda trace: trace.session),
    Column("edited", "Edited", "edited number", _edited),
    NOTE,
]


def offered_columns(member: Member) -> list[Column]:
    """Return every column to choose from. A withheld field is not among them."""
    rules = project_setting(member.project_id).rules
    names = [
        name
        for name in usual_values(member)
        if len(name) <= LONGEST_FIELD_NAME and rules.shows(Field(name))
    ]
    of_fields = [
        Column(f"field:{name}", name, "value", partial(_field_value, name))
        for name in names[:OFFERED_FIELDS]
    ]
    return _BUILT_IN + of_fields


def columns_among(offered: Iterable[Column], keys: Collection[str]) -> list[Column]:
    """Return the columns that have these keys. A key that is no column's is passed over."""
    return [column for column in offered if column.key in keys]


def table_of(
    member: Member, rows: Sequence[tuple[Trace, ShownNote | None]], keys: Collection[str]
) -> TraceTable:
    """Fill the chosen columns for some traces, and leave out those that stay empty."""
    chosen = columns_among(offered_columns(member), keys)
    traces = [trace for trace, _ in rows]
    if ANSWER in chosen:  # only this column needs a trace's whole content
        whole = with_content(Trace.objects.all()).in_bulk([trace.pk for trace in traces])
        traces = [whole[trace.pk] for trace in traces]
    texts = {
        column: [shortened(column.read(trace), LONGEST_CELL) for trace in traces]
        for column in chosen
    }
    filled = [column for column in chosen if any(texts[column])]
    table_rows = [
        TableRow(trace, [Cell(column, texts[column][index]) for column in filled], noted)
        for index, (trace, noted) in enumerate(rows)
    ]
    has_notes = NOTE in chosen and any(noted for _, noted in rows)
    return TraceTable(filled, table_rows, has_notes)
