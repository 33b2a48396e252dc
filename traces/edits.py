"""How the sent reply differs from the draft, word by word."""

import re
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import Indel

from traces.citations import find_markers

# The comparison is quadratic, and no support reply comes near this.
MOST_WORDS = 20_000


@dataclass(frozen=True)
class Piece:
    kind: Literal["equal", "delete", "insert"]
    text: str


def edit_distance(draft: str, sent: str) -> float:
    """The share of words that differ, from 0 to 1."""
    return Indel.normalized_distance(
        without_markers(draft).split()[:MOST_WORDS], without_markers(sent).split()[:MOST_WORDS]
    )


def word_diff(draft: str, sent: str) -> list[Piece]:
    before, after = (re.findall(r"\S+\s*", without_markers(text)) for text in (draft, sent))
    if max(len(before), len(after)) > MOST_WORDS:
        return [Piece("delete", draft), Piece("insert", sent)]
    pieces = []
    for step in Indel.opcodes([w.strip() for w in before], [w.strip() for w in after]):
        if step.tag == "delete":
            pieces.append(Piece("delete", "".join(before[step.src_start : step.src_end])))
        else:
            kind: Literal["equal", "insert"] = "equal" if step.tag == "equal" else "insert"
            pieces.append(Piece(kind, "".join(after[step.dest_start : step.dest_end])))
    return pieces


def without_markers(text: str) -> str:
    """Support strips citations before sending, and that is no repair."""
    parts, position = [], 0
    for marker in find_markers(text):
        parts.append(text[position : marker.start].rstrip(" "))
        position = marker.end
    return "".join([*parts, text[position:]])
