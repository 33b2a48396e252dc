"""Group notes with no model: character TF-IDF and Ward's method.

Character n-grams need no word lists and cope with typos and German compounds. They know nothing
of meaning, so pages call the result "grouped by wording".
"""

import math
import textwrap
from collections.abc import Sequence

from taxonomy.grouping import Group

NAME_LENGTH = 70
MAX_DIMENSIONS = 300


def group_by_wording(texts: Sequence[str], groups: int | None = None) -> list[Group]:
    import numpy as np
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    distinct = len({" ".join(text.casefold().split()) for text in texts})
    wanted = min(groups or _usual_count(len(texts)), distinct)
    if wanted < 2:
        return [_named(texts, list(range(len(texts))))] if texts else []

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    sparse = vectorizer.fit_transform(texts)
    if min(sparse.shape) > MAX_DIMENSIONS:
        vectors = TruncatedSVD(MAX_DIMENSIONS, random_state=0).fit_transform(sparse)
    else:
        vectors = sparse.toarray()
    labels = AgglomerativeClustering(wanted, linkage="ward").fit_predict(vectors)

    found = []
    for label in range(wanted):
        members = np.flatnonzero(labels == label)
        closeness = vectors[members] @ vectors[members].mean(axis=0)
        found.append(_named(texts, members[np.argsort(-closeness, kind="stable")].tolist()))
    return sorted(found, key=lambda group: -len(group.notes))


def _usual_count(notes: int) -> int:
    """On real notes, silhouette scores only run to their cap, so a rule does as well."""
    return max(2, min(12, round(math.sqrt(notes))))


def _named(texts: Sequence[str], most_typical_first: list[int]) -> Group:
    """A real note reads better than a list of keywords."""
    typical = " ".join(texts[most_typical_first[0]].split())
    lines = textwrap.wrap(typical, NAME_LENGTH, max_lines=1, placeholder="…")
    name = lines[0] if len(lines[0]) > 1 else typical[:NAME_LENGTH]
    return Group(name.rstrip("."), "", most_typical_first)
