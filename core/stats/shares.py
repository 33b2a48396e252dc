"""Compare two shares from separate samples."""

import math
from collections.abc import Sequence

from core.stats.rate import Rate, wilson


def fisher_p(before: Rate, after: Rate) -> float:
    """Fisher's exact test, two-sided."""
    hits = before.hits + after.hits

    def log_ways(first: int) -> float:
        return _log_choose(before.total, first) + _log_choose(after.total, hits - first)

    tables = map(log_ways, range(max(0, hits - after.total), min(hits, before.total) + 1))
    seen = log_ways(before.hits) + 1e-7  # tables that tie with it differ by rounding
    every = _log_choose(before.total + after.total, hits)
    return min(1.0, sum(math.exp(ways - every) for ways in tables if ways <= seen))


def difference(before: Rate, after: Rate) -> tuple[float, float, float]:
    """After minus before, and the limits of Newcombe's 95% interval. Neither may be empty."""
    was, now = before.hits / before.total, after.hits / after.total
    was_low, was_high = wilson(before.hits, before.total)
    now_low, now_high = wilson(after.hits, after.total)
    return (
        now - was,
        now - was - math.hypot(now - now_low, was_high - was),
        now - was + math.hypot(now_high - now, was - was_low),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them all stays at the level used."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[at] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[at]))
    return adjusted


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
