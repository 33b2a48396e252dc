"""People's own regular expressions. Search them with a `timeout`, which `re` does not have."""

from functools import lru_cache
from importlib import import_module
from typing import Any

import regex

from core.text import shortened

MOST_PARTS = 200_000  # once every repeat is written out
_MOST_PARTS_CACHED = 1_000  # the library keeps 500 patterns, however large they are
_PARTS_OF_A_FOLDED_SET = 300  # with full case folding, a set also spells out "ss" for ß, and so on

# The library's own parser, which its type stubs leave out. No other reads patterns as it does.
_parser: Any = import_module("regex._regex_core")


def compile_pattern(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    """Compile a person's pattern, or raise `ValueError` with a reason that they can act on."""
    try:
        # Compiling writes out each repeat, so its memory grows with the product of nested ones.
        parts = _parts_of(pattern, flags)
        if parts <= MOST_PARTS:
            return regex.compile(pattern, flags, cache_pattern=parts <= _MOST_PARTS_CACHED)
        problem = "repeats too often; use smaller counts in braces, or fewer repeats inside others"
    except (regex.error, ValueError, RecursionError) as error:
        problem = f"is not a regular expression ({error})"
    raise ValueError(f"“{shortened(pattern, 80)}” {problem}")


@lru_cache(maxsize=500)
def _parts_of(pattern: str, flags: int) -> int:
    """Count the characters, sets and groups that a pattern has with its repeats written out."""
    source = _parser.Source(pattern)
    info = _parser.Info(flags, source.char_type, {})
    info.guess_encoding = regex.UNICODE
    source.ignore_space = bool(info.flags & regex.VERBOSE)
    try:
        return _written_out(_parser._parse_pattern(source, info))
    except _parser._UnscopedFlagSet:  # a flag for the whole pattern, which is then read again
        return _parts_of(pattern, flags | info.global_flags)


def _written_out(node: Any) -> int:
    """Count the parts of one node of a parsed pattern."""
    if isinstance(node, list | tuple):
        return sum(map(_written_out, node))
    if not isinstance(node, _parser.RegexBase):
        return 0
    inside = sum(_written_out(value) for name, value in vars(node).items() if name != "_key")
    if isinstance(node, _parser.GreedyRepeat):  # the lazy and possessive ones are subclasses
        optional_copies = node.max_count != node.min_count
        return int(max(1, inside) * max(1, node.min_count + optional_copies))
    if isinstance(node, _parser.SetBase | _parser.Range) and node.case_flags & regex.FULLCASE:
        return inside + _PARTS_OF_A_FOLDED_SET
    return inside if isinstance(node, _parser.Sequence) else inside + 1
