"""Positions for SVG charts, as percentages, so that a chart fills whatever width it is given."""

import math
from dataclasses import dataclass

from core.stats.rate import Rate


@dataclass(frozen=True)
class Interval:
    """A rate on an axis from 0 to `top`."""

    value: str
    low: str
    high: str
    threshold: str | None


def interval(rate: Rate, *, top: float = 1, threshold: float | None = None) -> Interval | None:
    if rate.value is None or rate.low is None or rate.high is None:
        return None
    value, low, high = (f"{share / top:.2%}" for share in (rate.value, rate.low, rate.high))
    return Interval(value, low, high, None if threshold is None else f"{threshold / top:.2%}")


def axis_top(rates: list[Rate]) -> float:
    """The next tenth past the widest interval."""
    return max([math.ceil((rate.high or 0) * 10) / 10 for rate in rates] + [0.1])
