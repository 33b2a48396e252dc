"""What an answer must mention, as people type it and as a case keeps it.

People type plain text, or a regular expression between slashes. A case keeps only patterns.
"""

import re

from evaluators.checks.patterns import as_typed, literal_pattern

_BETWEEN_SLASHES = re.compile(r"/(?P<pattern>.+)/(?P<any_case>i?)")


def is_marked_as_pattern(mention: str) -> bool:
    """Tell whether a typed mention is between slashes."""
    return bool(_BETWEEN_SLASHES.fullmatch(mention))


def pattern_of(mention: str) -> str:
    """Return the pattern that finds a text in any letter case, or the one between slashes."""
    marked = _BETWEEN_SLASHES.fullmatch(mention)
    if marked:
        return ("(?i)" if marked["any_case"] else "") + marked["pattern"]
    return literal_pattern(mention)


def mention_of(pattern: str) -> str:
    """Return the line that a person would type for a stored pattern."""
    text = as_typed(pattern)
    if text and text.isprintable() and pattern_of(text.strip()) == pattern:
        return text
    on_one_line = pattern.replace("\r", r"\r").replace("\n", r"\n")
    return f"/{on_one_line}/"
