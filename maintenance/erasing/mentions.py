"""Find the rows that repeat a text, in any of their columns."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ahocorasick_rs import AhoCorasick
from django.db import models
from django.db.models import QuerySet
from django.db.models.functions import Cast

from core.text import storable
from maintenance.schema import columns_of

SHORTEST = 16  # characters. "Thank you" is in every prompt, and is nobody's secret.
PIECE = 48  # characters
ROWS_AT_ONCE = 100


def rows_mentioning(rows: QuerySet[Any], texts: Iterable[str], *names: str) -> set[Any]:
    """Return the keys of the rows that hold one of the texts, as it is or as JSON spells it.

    Texts too short to be anybody's secret are passed over. `names` limits it to some columns.
    """
    return holding(rows, _spellings(texts), *names)


def holding(rows: QuerySet[Any], texts: Iterable[str], *names: str) -> set[Any]:
    """Return the keys of the rows that hold one of the texts to the letter, however short."""
    columns = [
        Cast(column.name, models.TextField())
        for column in columns_of(rows.model)
        if isinstance(column, models.TextField | models.JSONField)
        and (column.name in names or not names)
    ]
    search = _Search(texts)
    if not columns or search.is_empty:
        return set()
    stored = rows.values_list("pk", *columns).iterator(ROWS_AT_ONCE)
    return {pk for pk, *cells in stored if any(map(search.finds_in, filter(None, cells)))}


class _Search:
    """Many texts, all looked for in one pass over a cell.

    The pass looks for a short piece of each, since whole ones would take far more memory. The piece
    is from the middle, which texts from one template are the least likely to share.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts_by_piece: dict[str, list[str]] = defaultdict(list)
        for text in filter(None, texts):
            start = max(0, len(text) - PIECE) // 2
            self._texts_by_piece[text[start : start + PIECE]].append(text)
        self._pieces = AhoCorasick(self._texts_by_piece)
        self.is_empty = not self._texts_by_piece

    def finds_in(self, cell: str) -> bool:
        """Tell whether the cell holds any of the texts."""
        pieces = set(self._pieces.find_matches_as_strings(cell, overlapping=True))
        return any(text in cell for piece in pieces for text in self._texts_by_piece[piece])


def _spellings(texts: Iterable[str]) -> set[str]:
    telling = {storable(text).strip() for text in texts if len(text.strip()) >= SHORTEST}
    as_json = {json.dumps(text, ensure_ascii=False)[1:-1] for text in telling}
    as_ascii_json = {json.dumps(text)[1:-1] for text in telling}
    return telling | as_json | as_ascii_json
