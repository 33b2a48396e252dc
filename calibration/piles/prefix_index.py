"""Rule out the texts that cannot be nearly the same as another, by prefix filtering and by masks.

A text here has one character for each word.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MASK_BITS = 512


class _Prefixes(NamedTuple):
    """A text's rarest words: one more of them than a matching text could lack.

    If that text is at least as long, it can lack fewer, and the short prefix will do.
    """

    short: str
    long: str


class PrefixIndex:
    """Texts by their rarest words. The words of a template are common, so they play no part.

    Two texts match if they have `percent` of their words in common. The shorter one's short prefix
    then has a word of the other's long prefix. Each text has a row in every array.
    """

    def __init__(self, texts: Mapping[int, str], percent: int) -> None:
        self._percent = percent
        counts = Counter("".join(texts.values()))
        self._commonness = {word: -rank for rank, (word, _) in enumerate(counts.most_common())}
        self._row_of = {key: row for row, key in enumerate(texts)}
        self._keys = np.array(list(texts))
        self._is_offered = np.ones(len(texts), dtype=bool)
        self._lengths = np.array([len(text) for text in texts.values()])
        self._masks = np.array([_mask_of(text) for text in texts.values()])
        self._prefixes = [self._prefixes_of(text) for text in texts.values()]
        self._in_short_prefix = _rows_by_word([each.short for each in self._prefixes])
        self._in_long_prefix = _rows_by_word([each.long for each in self._prefixes])

    def candidates(self, key: int, text: str) -> list[int]:
        """Return the keys of the texts that may match this one, among which are all that do."""
        if key in self._row_of:
            prefixes, mask = self._prefixes[self._row_of[key]], self._masks[self._row_of[key]]
        else:
            prefixes, mask = self._prefixes_of(text), _mask_of(text)
        rows = self._rows_sharing_a_word(prefixes)
        # Each bit in which two masks differ is a word that only one of the texts has.
        differences = np.bitwise_count(self._masks.take(rows, axis=0) ^ mask).sum(axis=1)
        allowed = (len(text) + self._lengths[rows]) * (100 - self._percent) // 100
        return list(map(int, self._keys[rows[differences <= allowed]]))

    def remove(self, key: int) -> None:
        """Stop offering a text as a candidate."""
        self._is_offered[self._row_of[key]] = False

    def _rows_sharing_a_word(self, prefixes: _Prefixes) -> NDArray[np.intp]:
        is_sharing = np.zeros_like(self._is_offered)
        for word in self._in_short_prefix.keys() & set(prefixes.long):
            is_sharing[self._in_short_prefix[word]] = True
        for word in self._in_long_prefix.keys() & set(prefixes.short):
            is_sharing[self._in_long_prefix[word]] = True
        return np.flatnonzero(is_sharing & self._is_offered)

    def _prefixes_of(self, text: str) -> _Prefixes:
        # A word that no indexed text has is one of those that any match lacks.
        known = filter(self._commonness.__contains__, text)
        rarest_first = "".join(sorted(known, key=self._commonness.__getitem__))

        def prefix(fewest_shared: int) -> str:
            return rarest_first[: max(0, len(rarest_first) - fewest_shared + 1)]

        shortest_match = len(text) * self._percent // (200 - self._percent)
        return _Prefixes(prefix(len(text) * self._percent // 100), prefix(shortest_match))


def _rows_by_word(prefixes: list[str]) -> dict[str, NDArray[np.intp]]:
    rows = defaultdict(list)
    for row, prefix in enumerate(prefixes):
        for word in set(prefix):
            rows[word].append(row)
    return {word: np.array(some) for word, some in rows.items()}


def _mask_of(text: str) -> NDArray[np.uint64]:
    """Return bits of which one is set for each use of a word. Several words share each bit."""
    mask = 0
    for word, uses in Counter(text).items():
        mask |= (2**uses - 1) << (ord(word) % MASK_BITS)
    return np.frombuffer((mask % 2**MASK_BITS).to_bytes(MASK_BITS // 8), np.uint64)
