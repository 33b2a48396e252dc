"""Tell what kind of file an input is, and hand out its records."""

import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import NamedTuple

from core.errors import BadInput
from traces.readers import limits
from traces.readers.envelopes import records_inside
from traces.readers.formats.csv_files import read_csv
from traces.readers.formats.excel_files import read_excel
from traces.readers.formats.inspect_archives import is_inspect_archive, read_inspect_archive
from traces.readers.formats.json_files import entry_of, is_json_lines, read_json, read_json_lines
from traces.readers.formats.parquet_files import PARQUET_SIGNATURE, read_parquet
from traces.readers.formats.streams import XLS_SIGNATURE, XLSX_SIGNATURE, Text, Unpacked, unpack
from traces.readers.formats.tables import TableLayout
from traces.readers.formats.workbooks import open_xls, open_xlsx
from traces.readers.reading import Contents, Reading
from traces.readers.records.paths import paths_in
from traces.readers.rows import BadRow, Entries, Entry, InputFile, Place, ReadOptions

KINDS = {
    "jsonl": "JSON Lines",
    "json": "JSON",
    "csv": "CSV",
    "tsv": "TSV",
    "xlsx": "Excel",
    "parquet": "Parquet",
}
TABLES = ("csv", "tsv", "xlsx")
SURVEYED = 50  # records that a preview takes its field names from

_OFFERED_PATHS = 500
_LOWEST_HEADER = 1000
_CHECKED_EVERY = 32  # records
_YAML_LINE = re.compile(r"\s*(- |-$|[\w\"'.-]+:( |$))|---|\s+\S")


class NoRecords(BadInput):
    """The refusal of a file that is empty, or has only a header."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} holds no records.")


class OpenedFile(NamedTuple):
    """A file's kind, as a key of `KINDS`, and its records."""

    kind: str
    entries: Entries
    layout: TableLayout

    def start_reading(self, contents: Contents) -> Reading:
        """Begin a reading with the file's format and header. Read a record before calling this."""
        return Reading(
            contents,
            format=self.kind,
            format_title=KINDS[self.kind],
            header_row=self.layout.header_row,
            passed_over=self.layout.passed_over,
            doubts=list(self.layout.doubts),
            warnings=list(self.layout.warnings),
        )


def open_entries(file: InputFile, options: ReadOptions, known_names: frozenset[str]) -> OpenedFile:
    """Open a file with the reader for its kind, which its content decides.

    `known_names` are the column names by which a table's header is found.
    """
    if not 0 <= (options.header_row or 0) <= _LOWEST_HEADER:
        raise BadInput(f"The header must be in a row from 1 to {_LOWEST_HEADER:,}, or 0 for none.")
    content = unpack(file)
    opened = _open_by_kind(file, content, options, known_names)
    return opened._replace(entries=_within_limits(file.name, opened.entries, content.packed_size))


def _within_limits(name: str, entries: Entries, packed_size: Callable[[], int]) -> Entries:
    """Pass records on, for as long as they are not far too many or too wide for the file's size."""
    cells = revisions = 0
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, Entry):
            cells += len(entry.fields)
            revisions += _count_revisions(entry)
        if revisions or number % _CHECKED_EVERY == 0:
            limits.RECORDS.check(name, number + revisions, packed_size())
            limits.CELLS.check(name, cells, packed_size())
        yield entry


def _count_revisions(entry: Entry) -> int:
    """Count the past revisions that an export's record carries, since each is stored as a row."""
    revisions = entry.fields.get("revisions")
    if isinstance(revisions, str):  # a list in a table's cell, whose items each have a time
        return revisions.count('"at"')
    return len(revisions) if isinstance(revisions, list) else 0


def _open_by_kind(
    file: InputFile, content: Unpacked, options: ReadOptions, known_names: frozenset[str]
) -> OpenedFile:
    kind = options.format if options.format in KINDS else None
    layout = TableLayout()
    if kind == "parquet" or content.head.startswith(PARQUET_SIGNATURE):
        return OpenedFile("parquet", read_parquet(file.name, content.stream), layout)
    if is_inspect_archive(file.name, content.head):
        return OpenedFile("json", read_inspect_archive(file.name, content.stream), layout)
    is_xls = content.head.startswith(XLS_SIGNATURE)
    if is_xls or kind == "xlsx" or content.head.startswith(XLSX_SIGNATURE):
        open_workbook = open_xls if is_xls else open_xlsx
        workbook = open_workbook(file.name, content.stream)
        entries = read_excel(file.name, workbook, known_names, options, layout)
        return OpenedFile("xlsx", entries, layout)
    text = Text(file.name, content, options.encoding)
    if kind is None and _is_json(file.name, text.head):
        kind = "jsonl" if is_json_lines(text.head) else "json"
    if kind == "jsonl":
        return OpenedFile(kind, read_json_lines(text), layout)
    if kind == "json":
        return OpenedFile(kind, read_json(text), layout)
    if kind is None:
        _refuse_other_text(file.name, text.head)
    table = read_csv(text, known_names, kind == "tsv", options.header_row, layout)
    return OpenedFile("tsv" if table.separator == "\t" else "csv", table.entries, layout)


def _is_json(name: str, head: str) -> bool:
    """Tell whether a text is JSON. The file's name helps where its first line is of no use."""
    if name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson")):
        return True
    start = "".join(head[:1000].split())
    return start.startswith(("{", "[{", "[]", "[[", "```json"))


def _refuse_other_text(name: str, head: str) -> None:
    """Refuse YAML, HTML and XML, which would otherwise be read as a table of one column."""
    lines = [line for line in head.splitlines()[:SURVEYED] if line.strip()[:1] not in ("", "#")]
    is_nested = any(line.startswith((" ", "-")) for line in lines)
    is_yaml = is_nested and all(map(_YAML_LINE.match, lines)) and ":" in head
    if is_yaml or name.lower().endswith((".yaml", ".yml")):
        raise BadInput(f"{name} is a YAML file. Convert it to JSON, or export it as JSON or CSV.")
    if head.lstrip().lower().startswith(("<?xml", "<!doctype", "<html", "<table")):
        raise BadInput(f"{name} is an HTML or XML file. Save its table as .xlsx or CSV.")


def peek(name: str, entries: Entries) -> tuple[Entry | None, Entries]:
    """Return the first record that could be read, and an iterator that still has all of them."""
    seen = []
    for entry in islice(entries, SURVEYED):
        seen.append(entry)
        if isinstance(entry, Entry):
            return entry, chain(seen, entries)
    if not seen:
        raise NoRecords(name)
    return None, chain(seen, entries)


def offered_paths(entries: Iterable[Entry | BadRow], in_use: Iterable[str]) -> list[str]:
    """List the paths that a mapping could name, in order. Of too many, the deepest are left out."""
    paths = dict.fromkeys(
        path for entry in entries if isinstance(entry, Entry) for path in paths_in(entry.fields)
    )
    paths.update(dict.fromkeys(in_use))
    shallowest = set(sorted(paths, key=lambda path: path.count("."))[:_OFFERED_PATHS])
    return [path for path in paths if path in shallowest]


def unwrapped(entries: Entries, known_names: frozenset[str]) -> Entries:
    """Yield the records inside any envelope such as `{"data": [...]}`, as an API returns them."""
    first = list(islice(entries, 2))
    is_alone = len(first) == 1
    for entry in chain(first, entries):
        inside = None
        if isinstance(entry, Entry) and entry.place.unit != "row":
            inside = records_inside(entry.fields, known_names, is_alone)
        if inside is None:
            yield entry
            continue
        for number, item in enumerate(inside, 1):
            yield entry_of(Place(entry.place.file, number, "record"), item)
