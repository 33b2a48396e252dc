"""Notes, labels and a judge's verdicts, from a file of their own or from inside a trace."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any, Literal, TypeVar

from core.errors import BadInput
from traces.importers.dates import moment_of
from traces.importers.entries import KINDS, SURVEYED, Opened, offered_paths, open_entries, unwrapped
from traces.importers.limits import MAX_ID
from traces.importers.names import TRACE_NAMES, column_names, keys_for
from traces.importers.passages import listed
from traces.importers.paths import find, folded
from traces.importers.rows import (
    BadRow,
    DateOrder,
    Entry,
    InputFile,
    LabelRow,
    NoteRow,
    PastRevision,
    Place,
    Preview,
    ReadOptions,
    TraceRow,
    Unreadable,
    VerdictRow,
)
from traces.importers.values import as_name, as_text, quoted
from traces.importers.verdict_words import (
    TRUE_IS_FAIL,
    TRUE_IS_PASS,
    Said,
    error_means,
    keyword,
    said_by,
)
from traces.importers.withholding import gives_answer_away
from traces.pins import pin_from

Names = Mapping[str, Sequence[str]]
Row = TypeVar("Row")
Word = TypeVar("Word", bound=str)

_TRACE_ID = ("trace_id", "draft_id", "snapshot_id", "id", "trace")
_VERDICT = ("verdict", "label", "pass_fail", *TRUE_IS_PASS, *TRUE_IS_FAIL)
_NOTE = ("note", "open_code_note", "notes", "comment", "comments")
_BY_A_PERSON: Names = {
    "trace_id": _TRACE_ID,
    "trace_digest": ("trace_digest",),
    "verdict": ("human_verdict", "human_label", *_VERDICT),
    "author": ("author", "reviewer", "annotator", "labeller", "labeler"),
    "author_kind": ("author_kind",),
    "judge": ("judge",),
    "created_at": ("created_at", "created", "timestamp", "date"),
    "revisions": ("revisions",),
}
_NOTES: Names = {
    **_BY_A_PERSON,
    "note": (*_NOTE, "reason"),
    "outcome": ("outcome",),
    "mode": ("mode", "failure_mode"),
    "mode_definition": ("mode_definition",),
    "mode_suggested_by": ("mode_suggested_by",),
    "failure_code": ("failure_code", "category"),
    "updated_at": ("updated_at",),
    "pin": ("pin",),
    "overruled": ("overruled",),
}
_LABELS: Names = {
    **_BY_A_PERSON,
    "reason": ("reason", *_NOTE, "critique", "explanation"),
    "question": ("question",),
    "question_text": ("question_text",),
    "pile": ("pile",),
    "label_stage": ("label_stage",),
}
_VERDICTS: Names = {
    "trace_id": _TRACE_ID,
    "trace_digest": ("trace_digest",),
    "verdict": ("judge_verdict", *_VERDICT),
    "critique": ("critique", "reason", "reasoning", "explanation", "rationale"),
    "quote": ("quote",),
    "judge": ("judge",),
}
REVIEW_NAMES = {"notes": _NOTES, "labels": _LABELS}
# In a file of labelled traces, these describe the trace and not its note or label.
_OF_THE_TRACE = ("question", "question_text", "created_at", "updated_at", "mode", "category")
_SIGNS_OF_A_TRACE = {field: TRACE_NAMES[field] for field in ("output", "messages", "context")}

_OUTCOMES: dict[str, Literal["fault", "fine", "later"]] = {
    "fault": "fault",
    "fine": "fine",
    "later": "later",
    "fail": "fault",
    "pass": "fine",
    "unsure": "later",
}
_STAGES = {stage: stage for stage in ("blind", "settled", "reviewed")}
_PILES: dict[str, Literal["build", "sealed"]] = {"build": "build", "sealed": "sealed"}
_AUTHOR_KINDS = {"person": "person", "human": "person", "model": "model", "llm": "model"}
_YES_OR_NO = {"true": "true", "yes": "true", "false": "false", "no": "false"}
_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class _Review:
    """One record, by our names for its fields."""

    place: Place
    values: dict[str, Any]
    verdict_column: str
    dates: DateOrder | None = None

    def text(self, field: str) -> str:
        return as_text(self.values.get(field))

    def name(self, field: str) -> str | None:
        return as_name(self.values.get(field)) or None

    def title(self, field: str) -> str | None:
        """A name that people type, where é is é whether or not a Mac split off its accent."""
        return (name := self.name(field)) and unicodedata.normalize("NFC", name)

    def moment(self, field: str) -> datetime | None:
        return moment_of(self.values.get(field), self.dates)

    def choice(self, field: str, words: Mapping[str, Word]) -> Word | None:
        if (word := self.name(field)) and keyword(word) not in words:
            allowed = " or ".join(dict.fromkeys(words.values()))
            raise Unreadable(f"{field} {quoted(word)} is not {allowed}")
        return words[keyword(word)] if word else None

    def said(self) -> Said | None:
        return said_by(self.values.get("verdict"), self.verdict_column)

    def history(self, read: Callable[["_Review"], dict[str, Any]]) -> list[PastRevision]:
        history = []
        for item in listed(self.values.get("revisions"), "revisions"):
            if isinstance(item, dict) and (at := moment_of(item.get("at"))):  # else not ours
                values = read(_Review(self.place, item, "verdict"))
                history.append(PastRevision(item.get("number") is not None, at, values))
        return history

    def trace_id(self) -> str:
        if not (trace_id := self.name("trace_id")):
            raise Unreadable("it has no trace_id to say which trace it is about")
        if len(trace_id) > MAX_ID:
            raise Unreadable(f"its trace_id is longer than the limit of {MAX_ID} characters")
        return trace_id


def read_notes(file: InputFile, options: ReadOptions = _DEFAULTS) -> Iterator[NoteRow | BadRow]:
    reviews = _reviews(file, options, _NOTES, needed=("note", "outcome", "verdict"))
    return filter(None, map(partial(_attempt, _note), reviews))


def read_labels(file: InputFile, options: ReadOptions = _DEFAULTS) -> Iterator[LabelRow | BadRow]:
    reviews = _reviews(file, options, _LABELS, needed=("verdict",))
    return filter(None, map(partial(_attempt, _label), reviews))


def read_verdicts(
    file: InputFile, options: ReadOptions = _DEFAULTS
) -> Iterator[VerdictRow | BadRow]:
    # What `error` means shows only in the whole column.
    reviews = list(_reviews(file, options, _VERDICTS, needed=("verdict",)))
    error = error_means(r.values.get("verdict") for r in reviews if isinstance(r, _Review))
    yield from filter(None, map(partial(_attempt, partial(_verdict, error=error)), reviews))


def open_reviews(file: InputFile, options: ReadOptions, names: Names) -> Opened:
    if options.format not in (None, *KINDS):
        raise BadInput(f"Notes, labels and verdicts are read from {', '.join(KINDS)}.")
    known_names = column_names(names, options.mapping)
    kind, entries = open_entries(file, options, known_names)
    return Opened(kind, unwrapped(entries, known_names))


def preview_reviews(file: InputFile, options: ReadOptions, what: str) -> Preview:
    """Of notes or of labels. Unlike reading them, it puts up with a missing column."""
    names = REVIEW_NAMES[what]
    read: Callable[[_Review], NoteRow | LabelRow | None] = _note if what == "notes" else _label
    mapping = _checked_mapping(options, names)
    kind, entries = open_reviews(file, options, names)
    surveyed = list(islice(entries, SURVEYED))
    rows: list[NoteRow | LabelRow | BadRow | None] = []
    fields: dict[str, str] = {}
    for entry in surveyed:
        if isinstance(entry, BadRow):
            rows.append(entry)
        else:
            fields |= (paths := _paths(tuple(entry.fields), names, mapping))
            rows.append(_attempt(read, _review(entry, paths, options)))
    paths_offered = offered_paths(surveyed, fields.values())
    return Preview(kind, KINDS[kind], list(filter(None, rows)), fields, [], [], paths_offered)


def reviews_among(keys: Iterable[str]) -> set[str]:
    """Which of `note`, `verdict` and `failure_code` these keys of a trace would give."""
    found = _keys(filter(gives_answer_away, keys), _NOTES)
    return found.keys() & {"note", "verdict", "failure_code"}


def likely_contents(keys: Sequence[str]) -> str:
    """Whether a record with these keys is one of traces, notes or labels."""
    found = _keys(keys, _NOTES)
    asks = keys_for(keys, {"input": TRACE_NAMES["input"]}) and "verdict" not in found
    if "trace_id" not in found or asks or keys_for(keys, _SIGNS_OF_A_TRACE):
        return "traces"
    if "verdict" in found:
        return "labels"
    return "notes" if "note" in found else "traces"


def note_in(row: TraceRow) -> NoteRow | BadRow | None:
    """The note that came with a trace, if one did."""
    return _attempt(_note, _withheld_from(row, _NOTES))


def label_in(row: TraceRow) -> LabelRow | BadRow | None:
    """The label that came with a trace, if one did."""
    review = _withheld_from(row, _LABELS)
    return _attempt(_label, review) if review.name("verdict") else None


def _attempt(read: Callable[[_Review], Row], review: _Review | BadRow) -> Row | BadRow:
    if isinstance(review, BadRow):
        return review
    try:
        return read(review)
    except Unreadable as problem:
        return BadRow(review.place, str(problem))


def _note(review: _Review) -> NoteRow | None:
    text = review.text("note") if review.name("note") else ""
    outcome = review.choice("outcome", _OUTCOMES) or _OUTCOMES.get(_persons_verdict(review) or "")
    if not text and not outcome:
        return None
    code = review.name("failure_code")
    return NoteRow(
        review.place,
        review.trace_id(),
        outcome or "fault",
        text,
        author=review.title("author"),
        by_model=review.choice("author_kind", _AUTHOR_KINDS) == "model",
        mode=review.title("mode"),
        mode_definition=review.text("mode_definition") or None,
        mode_suggested_by=review.name("mode_suggested_by"),
        failure_code=None if code and code.upper() == "NONE" else code,
        created_at=review.moment("created_at"),
        updated_at=review.moment("updated_at"),
        revisions=review.history(_past_note),
        trace_digest=review.name("trace_digest"),
        pin=pin_from(review.values.get("pin")),
        overruled=review.choice("overruled", _YES_OR_NO) == "true",
    )


def _label(review: _Review) -> LabelRow | None:
    if (verdict := _persons_verdict(review)) is None:
        if review.name("reason"):
            raise Unreadable("it has a reason but no verdict; write pass, fail or unsure")
        return None
    return LabelRow(
        review.place,
        review.trace_id(),
        verdict,
        review.text("reason"),
        author=review.title("author"),
        by_model=review.choice("author_kind", _AUTHOR_KINDS) == "model",
        question=review.title("question"),
        question_text=review.text("question_text") or None,
        pile=review.choice("pile", _PILES),
        stage=review.choice("label_stage", _STAGES),
        revisions=review.history(_past_label),
        trace_digest=review.name("trace_digest"),
        created_at=review.moment("created_at"),
    )


def _past_note(past: _Review) -> dict[str, Any]:
    outcome = past.choice("outcome", {**_OUTCOMES, "undone": "undone"}) or "fault"
    return {"outcome": outcome, "text": past.text("note"), "pin": pin_from(past.values.get("pin"))}


def _past_label(past: _Review) -> dict[str, Any]:
    if (verdict := _persons_verdict(past)) is None:
        raise Unreadable("one of its revisions has no verdict")
    return {"verdict": verdict, "reason": past.text("reason")}


def _persons_verdict(review: _Review) -> Literal["pass", "fail", "unsure"] | None:
    if review.name("judge") and review.name("trace_digest") and not review.name("author"):
        raise Unreadable("it is a judge's exported verdict; add the file as a judge instead")
    match said := review.said():
        case "pass" | "fail" | "unsure" | None:
            return said
        case "no error":
            return "pass"
        case "error" if review.name("verdict") != "ERROR":  # people do not break down; judges do
            return "fail"
    raise Unreadable(
        f"verdict {quoted(review.name('verdict'))} is a judge's word; write pass, fail or unsure"
    )


def _verdict(review: _Review, error: Literal["FAIL", "ERROR"] | None) -> VerdictRow:
    if "verdict" not in review.values:
        raise Unreadable("it has no verdict; write null where the judge gave none")
    verdict: Literal["PASS", "FAIL", "NOT_APPLICABLE", "ERROR"]
    match review.said():
        case "pass" | "no error":
            verdict = "PASS"
        case "fail":
            verdict = "FAIL"
        case "not applicable":
            verdict = "NOT_APPLICABLE"
        case None | "unsure":
            verdict = "ERROR"
        case "error" if error:
            verdict = error
        case _:
            raise Unreadable(
                'verdict "error" could mean that the answer has one, or that the judge broke down; '
                "write fail for the first, and leave the verdict empty for the second"
            )
    critique, quote = review.text("critique"), review.text("quote") or None
    judge, digest = review.name("judge"), review.name("trace_digest")
    return VerdictRow(review.place, review.trace_id(), verdict, critique, quote, judge, digest)


def _keys(keys: Iterable[str], names: Names) -> dict[str, str]:
    found = keys_for(keys, names)
    if "verdict" not in found and folded(found.get("note", "")) == "reason":
        del found["note"]  # with no verdict beside it, this may be why the customer wrote
    return found


def _withheld_from(row: TraceRow, names: Names) -> _Review:
    withheld = row.record.withheld
    keys = _keys(withheld, names)
    values = {field: withheld[key] for field, key in keys.items()} | {"trace_id": row.record.id}
    return _Review(row.place, values, keys.get("verdict", ""))


def _reviews(
    file: InputFile, options: ReadOptions, names: Names, needed: tuple[str, ...]
) -> Iterator[_Review | BadRow]:
    mapping = _checked_mapping(options, names)
    layouts: dict[tuple[str, ...], dict[str, str]] = {}
    seen: set[str] = set()
    for entry in open_reviews(file, options, names).entries:
        if isinstance(entry, BadRow):
            yield entry
            continue
        if (paths := layouts.get(keys := tuple(entry.fields))) is None:
            paths = layouts[keys] = _paths(keys, names, mapping)
        review = _review(entry, paths, options)
        seen.update(review.values)
        yield review
    if layouts:
        _check_found(file.name, seen, needed, mapping, next(iter(layouts)))


def _checked_mapping(options: ReadOptions, names: Names) -> dict[str, str]:
    mapping = {"trace_id" if to == "id" else to: path for to, path in options.mapping.items()}
    if unknown := [field for field in mapping if field not in names]:
        raise BadInput(f"There is no field {quoted(unknown[0])} here, only {', '.join(names)}.")
    return mapping


def _review(entry: Entry, paths: Mapping[str, str], options: ReadOptions) -> _Review:
    values = {to: at[1] for to, path in paths.items() if (at := find(entry.fields, path))}
    return _Review(entry.place, values, paths.get("verdict", ""), options.dates)


def _paths(keys: tuple[str, ...], names: Names, mapping: Mapping[str, str]) -> dict[str, str]:
    taken = set(map(folded, mapping.values()))
    paths = _keys([key for key in keys if folded(key) not in taken], names)
    if keys_for(keys, _SIGNS_OF_A_TRACE):
        of_the_trace = set(map(folded, _OF_THE_TRACE))
        paths = {
            field: key
            for field, key in paths.items()
            if field != "created_at" and folded(key) not in of_the_trace
        }
    return {field: path for field, path in (paths | dict(mapping)).items() if path}


def _check_found(
    name: str,
    seen: set[str],
    needed: tuple[str, ...],
    mapping: Mapping[str, str],
    keys: tuple[str, ...],
) -> None:
    has = f"The first has {', '.join(keys[:30])}."
    for field, path in mapping.items():
        if path and field not in seen:
            raise BadInput(f"{name}: no record has {quoted(path)}, given for {field}. {has}")
    for fields in (("trace_id",), needed):
        if seen.isdisjoint(fields):
            raise BadInput(
                f"{name}: no record has a {fields[0]}. {has} "
                f"Rename one of these, or name it with --map {fields[0]}=NAME."
            )
