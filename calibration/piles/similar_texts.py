"""Find the texts that are nearly the same as another, without comparing every pair.

A text here has one character for each word. The search is exact: its filters only pass over
pairs that cannot be alike enough.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rapidfuzz import process
from rapidfuzz.distance import Indel

if TYPE_CHECKING:
    from calibration.piles.prefix_index import PrefixIndex

NEARLY_THE_SAME = 90  # percent of their words that two texts have in common, in order
SEARCHES_WITHOUT_INDEX = 50  # which take about as long as building it


def nearly_the_same(text: str, others: Mapping[int, str]) -> list[int]:
    """Compare a text with each of the others, and return the keys of those that match."""
    matches = process.extract(
        text,
        others,
        scorer=Indel.normalized_similarity,
        score_cutoff=NEARLY_THE_SAME / 100,
        limit=None,
    )
    return [key for _text, _score, key in matches]


def matching_lengths(length: int) -> tuple[int, int]:
    """Return the least and the greatest length of a text that matches one of this length."""
    shortest = length * NEARLY_THE_SAME // (200 - NEARLY_THE_SAME)
    longest = length * (200 - NEARLY_THE_SAME) // NEARLY_THE_SAME
    return shortest, longest


class TextPool:
    """Texts that leave the pool as they are found, so that no pair meets twice."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._searches = 0
        self._index: PrefixIndex | None = None

    def add(self, key: int, text: str) -> None:
        """Put a text in the pool. Do so before the first search."""
        self._texts[key] = text

    def take_matches(self, key: int, text: str) -> list[int]:
        """Take a text and all that are nearly the same out of the pool, and return their keys."""
        self._remove(key)
        if not self._texts:
            return []
        self._searches += 1
        if self._searches == SEARCHES_WITHOUT_INDEX:
            from calibration.piles.prefix_index import PrefixIndex  # NumPy is slow to load

            self._index = PrefixIndex(self._texts, NEARLY_THE_SAME)
        candidates = self._texts
        if self._index:
            candidates = {each: self._texts[each] for each in self._index.candidates(key, text)}
        matches = nearly_the_same(text, candidates)
        for match in matches:
            self._remove(match)
        return matches

    def _remove(self, key: int) -> None:
        if self._texts.pop(key, None) and self._index:
            self._index.remove(key)
