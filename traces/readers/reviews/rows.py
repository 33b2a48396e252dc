"""Turn one record into a note, a label or a judge's verdict."""

import dataclasses
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeVar

from traces.pins import pin_from
from traces.readers.limits import MAX_ID
from traces.readers.records.dates import parse_datetime
from traces.readers.records.passages import items_in
from traces.readers.records.values import as_name, as_text, quoted
from traces.readers.reviews.piles import pile_of
from traces.readers.reviews.verdict_words import Said, VerdictKey, keyword
from traces.readers.rows import (
    ROUTES,
    BadRow,
    LabelRow,
    NoteRow,
    PastRevision,
    Place,
    ReadOptions,
    Unreadable,
    VerdictRow,
)

Row = TypeVar("Row")
Word = TypeVar("Word", bound=str)
LONGEST_TEXT = 20_000  # of a note or a reason, as on the reading screen
_OUTCOMES: dict[str, Literal["fault", "fine", "later"]] = {
    "fault": "fault",
    "fine": "fine",
    "later": "later",
    "fail": "fault",
    "pass": "fine",
    "unsure": "later",
}
_STAGES = {stage: stage for stage in ("blind", "settled", "reviewed")}
_ROUTES = {keyword(route): route for route in ROUTES}
_AUTHOR_KINDS = {"person": "person", "human": "person", "model": "model", "llm": "model"}
_YES_OR_NO = {"true": "true", "yes": "true", "false": "false", "no": "false"}


@dataclass(frozen=True)
class Review:
    """One record, by our names for its fields."""

    place: Place
    values: dict[str, Any]
    verdict_column: str
    options: ReadOptions = dataclasses.field(default_factory=ReadOptions)
    verdict_key: VerdictKey = dataclasses.field(default_factory=VerdictKey)

    def text(self, field: str) -> str:
        """Return a field as it was typed."""
        return as_text(self.values.get(field))

    def writing(self, field: str) -> str:
        """Return a note, reason or critique, and refuse one that is longer than a page takes.

        An export's rows, which have a digest, are taken whole: release 0.1.0 stored any length.
        """
        text = self.text(field)
        if len(text) > LONGEST_TEXT and not self.name("trace_digest"):
            raise Unreadable(f"its {field} is longer than the limit of {LONGEST_TEXT:,} characters")
        return text

    def name(self, field: str) -> str | None:
        """Return a field without the spaces around it, or None if it is blank."""
        return as_name(self.values.get(field)) or None

    def title(self, field: str) -> str | None:
        """Return a name that people type, with é as one character even if a Mac split it."""
        return (name := self.name(field)) and unicodedata.normalize("NFC", name)

    def moment(self, field: str) -> datetime | None:
        """Return a field as a time in UTC."""
        return parse_datetime(self.values.get(field), self.options.dates)

    def choice(self, field: str, words: Mapping[str, Word]) -> Word | None:
        """Return what a field's word stands for, and refuse one that is not in `words`."""
        if (word := self.name(field)) and keyword(word) not in words:
            allowed = " or ".join(dict.fromkeys(words.values()))
            raise Unreadable(f"{field} {quoted(word)} is not {allowed}")
        return words[keyword(word)] if word else None

    def said(self) -> Said | None:
        """Return what the verdict column says."""
        return self.verdict_key.read(self.values.get("verdict"), self.verdict_column)

    def history(self, read: Callable[["Review"], dict[str, Any]]) -> list[PastRevision]:
        """Return the past revisions that an export wrote, each read by `read`."""
        history = []
        for item in items_in(self.values.get("revisions"), "revisions"):
            if isinstance(item, dict) and (at := parse_datetime(item.get("at"))):  # else not ours
                digest = {"trace_digest": self.values.get("trace_digest")}
                values = read(Review(self.place, item | digest, "verdict"))
                history.append(PastRevision(item.get("number") is not None, at, values))
        return history

    def trace_id(self) -> str:
        """Return the id of the trace that it is about, which it must have."""
        if not (trace_id := self.name("trace_id")):
            raise Unreadable("it has no trace_id to say which trace it is about")
        if len(trace_id) > MAX_ID:
            raise Unreadable(f"its trace_id is longer than the limit of {MAX_ID} characters")
        return trace_id

    def label(self, verdict: Literal["pass", "fail"], mode: str) -> LabelRow:
        """Return its author's label for one failure mode of a grid."""
        return LabelRow(
            self.place,
            self.trace_id(),
            verdict,
            author=self.title("author"),
            by_model=self.choice("author_kind", _AUTHOR_KINDS) == "model",
            pile=pile_of(self.name("pile") or "", self.options.pile),
            trace_digest=self.name("trace_digest"),
            created_at=self.moment("created_at"),
            mode=mode,
            route=self.choice("label_route", _ROUTES),
        )


def attempt(read: Callable[[Review], Row], review: Review) -> Row | BadRow:
    """Read a review, or return the bad row that says why it cannot be read."""
    try:
        return read(review)
    except Unreadable as problem:
        return BadRow(review.place, str(problem))


def note_row(review: Review) -> NoteRow | None:
    """Read a review as a note, or return None if it has neither a text nor an outcome."""
    text = review.writing("note") if review.name("note") else ""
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
        states_its_pin="pin" in review.values,
        step=review.name("step") or "",
        quote=review.name("quote") or "",
        overruled=review.choice("overruled", _YES_OR_NO) == "true",
        position=_position_of(review),
    )


def _position_of(review: Review) -> int:
    """Return a note's place among its author's notes on the trace, counting from 1."""
    text = (review.name("note_position") or "1").removesuffix(".0")
    if not (text.isdecimal() and len(text) <= 3 and int(text) > 0):
        raise Unreadable(f"note_position {quoted(text)} is not a whole number from 1 to 999")
    return int(text)


def label_row(review: Review) -> LabelRow | None:
    """Read a review as a label, or return None if it is blank."""
    if (verdict := _persons_verdict(review)) is None:
        if review.name("reason"):
            raise Unreadable("it has a reason but no verdict; write pass, fail or unsure")
        return None
    return LabelRow(
        review.place,
        review.trace_id(),
        verdict,
        review.writing("reason"),
        author=review.title("author"),
        by_model=review.choice("author_kind", _AUTHOR_KINDS) == "model",
        question=review.title("question"),
        question_text=review.text("question_text") or None,
        pile=pile_of(review.name("pile") or "", review.options.pile),
        stage=review.choice("label_stage", _STAGES),
        route=review.choice("label_route", _ROUTES),
        revisions=review.history(_past_label),
        trace_digest=review.name("trace_digest"),
        created_at=review.moment("created_at"),
    )


def verdict_row(review: Review, error: Literal["FAIL", "ERROR"] | None) -> VerdictRow:
    """Read a review as a judge's verdict. `error` is what that word means in this file."""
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
    critique, quote = review.writing("critique"), review.writing("quote") or None
    judge, digest = review.name("judge"), review.name("trace_digest")
    return VerdictRow(review.place, review.trace_id(), verdict, critique, quote, judge, digest)


def _past_note(past: Review) -> dict[str, Any]:
    outcome = past.choice("outcome", {**_OUTCOMES, "undone": "undone"}) or "fault"
    return {
        "outcome": outcome,
        "text": past.writing("note"),
        "pin": pin_from(past.values.get("pin")),
    }


def _past_label(past: Review) -> dict[str, Any]:
    if (verdict := _persons_verdict(past)) is None:
        raise Unreadable("one of its revisions has no verdict")
    return {"verdict": verdict, "reason": past.writing("reason")}


def _persons_verdict(review: Review) -> Literal["pass", "fail", "unsure"] | None:
    """Return pass, fail or unsure, and refuse what only a judge would say."""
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
