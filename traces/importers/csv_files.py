"""The records in CSV and TSV, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from core.errors import BadInput
from traces.importers import limits
from traces.importers.cells import unguarded
from traces.importers.rows import Entries, Place
from traces.importers.streams import Text
from traces.importers.tables import HEADER_WITHIN, Cells, find_header, table_entries
from traces.importers.values import cleaned

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


def read_csv(text: Text, known_names: frozenset[str], tabs: bool) -> tuple[str, Entries]:
    """The separator, and the records."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD))
    lines = text.lines()
    head = list(islice(lines, HEADER_WITHIN))
    separators = "\t" if tabs else _SEPARATORS
    if head and (stated := _SEPARATOR_LINE.fullmatch(head[0])):
        separators, head = stated[1], head[1:]
    starts = [line[:100_000] for line in head]
    headers = {
        separator: header
        for separator in separators
        if (header := find_header(list(csv.reader(starts, delimiter=separator)), known_names))
    }
    if not headers or (len(headers) < len(separators) and not "".join(head).strip(',;\t|\r\n "')):
        return ",", iter(())
    separator = max(
        headers,
        key=lambda s: (
            headers[s].known,
            headers[s].width > 1,
            -headers[s].index_,
            headers[s].width,
        ),
    )
    titles = next(islice(csv.reader(starts, delimiter=separator), headers[separator].index_, None))
    spaced = len(titles) > 1 and all(title.startswith(" ") for title in titles[1:])
    rows = _rows(text.name, chain(head, lines), separator, spaced)
    return separator, table_entries(text.name, rows, headers[separator], known_names)


def _rows(name: str, lines: Iterable[str], separator: str, spaced: bool) -> Iterator[Cells]:
    number, size = 1, 0

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line)
            if size > limits.MAX_RECORD:
                raise limits.record_too_large(Place(name, number, "row"))
            yield cleaned(line) if "\x00" in line else line

    try:
        for row in csv.reader(
            measured(), delimiter=separator, skipinitialspace=spaced, strict=True
        ):
            yield [unguarded(cell) for cell in row]
            number, size = number + 1, 0
    except csv.Error:
        # Where the next row starts is unknown from here on, so this is no single bad row.
        raise BadInput(
            f"{Place(name, number, 'row')}: a cell opens with a quotation mark and does not end "
            'with one. Put the whole text in quotes, and write each quotation mark in it as "".'
        ) from None
