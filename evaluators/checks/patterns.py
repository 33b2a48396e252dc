"""Checks of an answer against the user's own regular expressions, which may not hang a worker."""

import re
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from core.security.patterns import compile_pattern
from evaluators.checks.base import failed, not_applicable, passed, quoted
from evaluators.checks.replies import TextOptions, text_check
from evaluators.checks.sentences import sentence_at
from evaluators.results import EvaluationResult, Outcome
from traces.record import TraceRecord

TIMEOUT_SECONDS = 1.0
_ANY_CASE = "(?i)"
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_TABLE = re.compile(r"^ *+\|[^|\n]*+\||--[ :]*+\||<table\b", re.MULTILINE | re.IGNORECASE)


def usable_pattern(pattern: str) -> str:
    """Return the pattern, or raise an error that says why it cannot be used."""
    compile_pattern(pattern)
    return pattern


def literal_pattern(text: str) -> str:
    """Return the pattern that finds exactly this text, in capital or small letters."""
    return _ANY_CASE + _SPECIAL.sub(r"\\\g<0>", text)


def as_typed(pattern: str) -> str:
    """Undo `literal_pattern`. Any other pattern stays as it is."""
    text = re.sub(r"\\(.)", r"\1", pattern.removeprefix(_ANY_CASE))
    return text if literal_pattern(text) == pattern else pattern


Pattern = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(usable_pattern)]


class MentionOptions(TextOptions):
    """The options of `mentions_expected`."""

    mentions: list[Pattern] = Field(
        [], max_length=50, description="Regular expressions that must all be found in the output."
    )


class FieldOptions(TextOptions):
    """The options of `fits_field`."""

    max_characters: int = Field(1200, ge=1, description="The longest output that fits.")
    allow_tables: bool = Field(False, description="Whether the field can show a table.")
    forbidden: list[Pattern] = Field(
        [], max_length=50, description="Regular expressions that must not be found in the output."
    )

    @property
    def forbids(self) -> bool:
        return True


class MatchOptions(TextOptions):
    """The options of `matches_pattern`."""

    pattern: Pattern = Field(description="A regular expression, looked for in the output.")
    fail_if_found: bool = Field(
        False, description="Fail where the pattern is found, instead of where it is missing."
    )
    ignore_case: bool = Field(False, description="Treat capital and small letters alike.")

    @property
    def forbids(self) -> bool:
        return self.fail_if_found


@text_check(
    "Fails when a regular expression is missing from the output, or is in it.", MatchOptions
)
def matches_pattern(trace: TraceRecord, options: MatchOptions) -> EvaluationResult:
    if not trace.answer.strip():
        return not_applicable("There is no answer.")
    try:
        found = search(options.pattern, trace.answer, options.ignore_case)
    except (TimeoutError, MemoryError):
        return _given_up(options.pattern)
    name = quoted(" ".join(options.pattern.split()))
    critique = f"The answer {'matches' if found else 'does not match'} {name}."
    if bool(found) != options.fail_if_found:
        return passed(critique)
    return failed(critique, sentence_at(trace.answer, found.start()) if found else None)


@text_check("Fails when an expected pattern is not in the output.", MentionOptions)
def mentions_expected(trace: TraceRecord, options: MentionOptions) -> EvaluationResult:
    if not options.mentions:
        return not_applicable("No pattern is expected.")
    for pattern in options.mentions:
        try:
            if not search(pattern, trace.answer):
                return failed(f"The answer does not mention {quoted(as_typed(pattern))}.")
        except (TimeoutError, MemoryError):
            return _given_up(pattern)
    return passed("The answer mentions everything expected.")


@text_check(
    "Fails when the output is too long, or has a forbidden pattern such as a table.", FieldOptions
)
def fits_field(trace: TraceRecord, options: FieldOptions) -> EvaluationResult:
    answer, limit = trace.answer, options.max_characters
    if not answer.strip():
        return not_applicable("There is no answer.")
    if len(answer) > limit:
        why = f"The answer has {len(answer):,} characters, and the field holds {limit:,}."
        return failed(why, sentence_at(answer, limit))
    table = None if options.allow_tables else _TABLE.search(answer)
    if table:
        why = "The answer has a table, which the field cannot show."
        return failed(why, sentence_at(answer, table.start()))
    for pattern in options.forbidden:
        try:
            found = search(pattern, answer)
        except (TimeoutError, MemoryError):
            return _given_up(pattern)
        if found:
            why = f"The answer has the forbidden pattern {quoted(pattern)}."
            return failed(why, sentence_at(answer, found.start()))
    return passed("The answer fits the field.")


def search(pattern: str, text: str, ignore_case: bool = False) -> "regex.Match[str] | None":
    """Search for a user's pattern, and raise TimeoutError if that takes too long."""
    flags = regex.IGNORECASE if ignore_case else 0
    return compile_pattern(pattern, flags).search(text, timeout=TIMEOUT_SECONDS, concurrent=True)


def _given_up(pattern: str) -> EvaluationResult:
    """Return the ERROR for a pattern that took too long."""
    name = quoted(" ".join(pattern.split()))
    return EvaluationResult(
        Outcome.ERROR, f"The pattern {name} took too long on this answer. Simplify it."
    )
