"""Cases from a table or from JSON, in any form that traces can be imported from."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from pydantic import ValidationError

from core.errors import BadInput
from core.text import counted
from evals.cases.columns import NAMES, CaseColumns
from evals.cases.mentions import is_marked_as_pattern, pattern_of
from evals.cases.sets import MOST_CASES
from evals.engine.conversations import up_to_last_user_turn, with_turn
from evals.engine.suites.suite import Case
from traces.readers.dialects.messages import messages_from
from traces.readers.documents import describe_validation_error, digest
from traces.readers.entries import KINDS, TABLES, open_entries, peek, unwrapped
from traces.readers.records.field_names import column_names
from traces.readers.records.passages import items_in
from traces.readers.records.paths import find
from traces.readers.records.values import as_name, as_text, parse_embedded_value, quoted
from traces.readers.rows import BadRow, Entry, InputFile, Place, ReadOptions, Unreadable
from traces.record import Message

MADE_UP_ID = "edge-"  # starts the id of a case whose row has none

_DEFAULTS = ReadOptions()
_SEPARATORS = {
    "checks": r"[\s,;]+",
    "relevant": r"[\n,;]",
    "relevant_sources": r"[\n;]",
    "unmeasured": r"[\n;]",
    "mentions": r"\n",
}
_LIKE_A_PATTERN = re.compile(r"\\[bdsw$.]|\.[*+]|\[\w\w\]|\w\|\w|\(\?")


class CaseTable:
    """The cases of a file, read as if each doubt of its `reading` were settled as suggested."""

    def __init__(self, file: InputFile, options: ReadOptions = _DEFAULTS) -> None:
        if options.format not in (None, *KINDS):
            raise BadInput(f"Cases are read from {', '.join(KINDS)}.")
        self.name = file.name
        self.options = options
        known_names = column_names(NAMES, options.mapping)
        opened = open_entries(file, options, known_names)
        _, entries = peek(file.name, unwrapped(opened.entries, known_names))
        self._entries = list(islice(entries, MOST_CASES + 1))
        if len(self._entries) > MOST_CASES:
            raise BadInput(f"{file.name} has more than the limit of {MOST_CASES:,} cases.")
        self._are_cells = opened.kind in TABLES
        records = [entry for entry in self._entries if isinstance(entry, Entry)]
        self.columns = CaseColumns(records, options.mapping)
        self.reading = opened.start_reading("cases")
        self.reading.columns += self.columns.describe()
        self.reading.doubts += self.columns.doubts
        self._unmarked_patterns: list[str] = []
        self._kept_back: dict[str, None] = {}
        self._shortened: set[str] = set()  # the ids of cases whose conversation went on

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[Place, Case] | BadRow]:
        for entry in self._entries:
            if isinstance(entry, BadRow):
                yield entry
                continue
            try:
                yield entry.place, self._case(entry.fields)
            except ValidationError as error:
                yield BadRow(entry.place, describe_validation_error(error, Case).rstrip("."))
            except Unreadable as problem:
                yield BadRow(entry.place, str(problem))

    def remarks(self) -> list[str]:
        """Say what became of the other columns, once the cases have been read."""
        said = []
        if self.columns.sent:
            names = ", ".join(self.columns.sent.values())
            said.append(f"Kept as metadata, which your system sees: {names}.")
        if self.columns.left_out:
            names = ", ".join(self.columns.left_out)
            said.append(f"Left out, as they may give the answer away: {names}.")
        if self._kept_back:
            said.append(kept_from_target(self._kept_back))
        if self._shortened:
            said.append(
                f"In {counted(len(self._shortened), 'case')}, what follows the user's last message "
                "was left out, since your system is to answer that turn."
            )
        if self._unmarked_patterns:
            said.append(
                f"{quoted(self._unmarked_patterns[0])} must be mentioned letter for letter. "
                "If it is a regular expression, put it between slashes."
            )
        return said

    def _case(self, record: dict[str, Any]) -> Case:
        """Make a case of one record."""
        paths = self.columns.paths_in(record)
        fields = _filled(record, paths)
        conversation = messages_from(fields.pop("messages", None))
        if "input" not in fields and not conversation:
            filled = [key for key, value in record.items() if as_text(value).strip()]
            present = ", ".join(map(quoted, filled[:12]))
            raise Unreadable(f'it has no "input" or "question", only {present}')
        for field in fields.keys() & _SEPARATORS:
            fields[field] = _items(fields[field], field)
        for field in fields.keys() & {"judge", "category", "difficulty"}:
            fields[field] = as_name(fields[field])
        for field in fields.keys() & {"input", "expected", "note"}:
            fields[field] = _text(fields[field])
        if conversation:
            fields["messages"] = _history(conversation, as_text(fields.pop("input", "")))
        expect, metadata = (_object(fields, name) for name in ("expect", "metadata"))

        mentions = fields.pop("mentions", None)
        if mentions:
            # In JSON, `mentions` is the check's own option, which takes patterns.
            are_patterns = not self._are_cells and paths["mentions"] == "mentions"
            expect["mentions"] = mentions if are_patterns else list(map(self._pattern, mentions))
            fields["checks"] = list(dict.fromkeys([*fields.get("checks", []), "mentions_expected"]))
        sent = _filled(record, self.columns.metadata_paths_in(record))
        for name, value in sent.items():
            metadata[name] = parse_embedded_value(value) if self._are_cells else value
        fields |= {"expect": expect, "metadata": metadata}
        # With no id, a row whose answer is corrected later is still the same case.
        asked = fields["messages" if conversation else "input"]
        fields.setdefault("id", MADE_UP_ID + digest([asked, metadata])[:8])
        case = Case.model_validate(fields)
        if len(case.messages) < len(conversation):
            self._shortened.add(case.id)
        self._kept_back.update(dict.fromkeys(case.kept_back))
        return case

    def _pattern(self, mention: str) -> str:
        """Return a mention's pattern, and note a text that looks as if it was meant as one."""
        if not is_marked_as_pattern(mention) and _LIKE_A_PATTERN.search(mention):
            self._unmarked_patterns.append(mention)
        return pattern_of(mention)


def kept_from_target(names: Iterable[str]) -> str:
    """Say that these fields of the cases' metadata never reach the system under test."""
    return f"Your system will not be given what may be the answer: {', '.join(names)}."


def _history(conversation: list[Message], question: str) -> list[Message]:
    """Return a conversation up to the turn to answer, which a question beside it may be."""
    history = up_to_last_user_turn(conversation)
    asked = [message["content"].strip() for message in history if message["role"] == "user"]
    # Some tools keep the opening message as the input of the whole conversation.
    if question.strip() and [question.strip()] != asked[:1]:
        return with_turn(conversation, question)
    if not history:
        raise Unreadable("its conversation has no message from the user")
    return history


def _filled(record: dict[str, Any], paths: dict[str, str]) -> dict[str, Any]:
    """Return the value at each named path of a record, leaving out the blank ones."""
    values = {}
    for name, path in paths.items():
        found = find(record, path)
        if found and as_text(found[1]).strip():
            values[name] = found[1]
    return values


def _items(value: Any, field: str) -> list[str]:
    """Read a cell as a list of names or patterns."""
    if isinstance(parse_embedded_value(value), list) or field != "mentions":
        items = items_in(value, field)
    else:
        items = [value]  # a pattern may well open with a bracket
    if items == [value]:
        items = re.split(_SEPARATORS[field], as_name(value))
    return [name for name in map(as_name, items) if name]


def _text(value: Any) -> Any:
    """Read a value as text.

    Other tools keep a list of reference answers, or an object of inputs, often of one.
    """
    if not isinstance(value, list | dict):
        return value
    items = list(value.values()) if isinstance(value, dict) else value
    return items[0] if len(items) == 1 and isinstance(items[0], str) else as_text(value)


def _object(fields: dict[str, Any], name: str) -> dict[str, Any]:
    """Read a field as a JSON object, or raise Unreadable."""
    value = parse_embedded_value(fields.get(name, {}))
    if not isinstance(value, dict):
        raise Unreadable(f'"{name}" should be a JSON object, such as {{"plan": "pro"}}')
    return value
