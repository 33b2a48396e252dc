"""Whether scores rose or fell on the same cases."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Literal

from core.stats.paired import SIGNIFICANCE

STEPS_IN_A_POINT = 840  # the test counts in whole steps; means of 1 to 8 dimensions are exact
ADDED_CHANGE = 2.0  # points, up and down, of the two cases that are added for the interval
LARGEST_CHANGE = 4.0  # on a scale from 1 to 5


@dataclass(frozen=True)
class ScoreChange:
    """The mean scores of some cases before and after, and the evidence of a real difference."""

    before: float
    after: float
    total: int
    low: float  # of the difference's 95% interval
    high: float
    p_value: float

    @classmethod
    def of(cls, before: Sequence[float], after: Sequence[float]) -> "ScoreChange":
        """Compare the scores, from 1 to 5, of one or more cases in the same order."""
        changes = [new - old for old, new in zip(before, after, strict=True)]
        low, high = _interval(changes)
        return cls(fmean(before), fmean(after), len(changes), low, high, sign_flip_test(changes))

    @property
    def difference(self) -> float:
        """The mean score after, less the mean score before."""
        return round(self.after - self.before, 12) + 0.0  # never a negative zero

    @property
    def verdict(self) -> Literal["better", "worse", "no_clear_difference"]:
        """Better or worse only where both the test and the whole interval say so."""
        if self.p_value >= SIGNIFICANCE or self.low <= 0 <= self.high:
            return "no_clear_difference"
        return "better" if self.low > 0 else "worse"

    @property
    def difference_in_words(self) -> str:
        """The difference with its interval, as in "-0.64 (-1.02 to -0.15)"."""
        return f"{self.difference:+.2f} ({self.low:+.2f} to {self.high:+.2f})"

    def __str__(self) -> str:
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        means = f"{self.before:.2f} to {self.after:.2f} on {self.total:,}"
        return f"{means}: {self.difference_in_words}, {p}"

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"difference": self.difference, "verdict": self.verdict}


def sign_flip_test(changes: Sequence[float]) -> float:
    """Return the chance of so lopsided a total, were each change as likely to go the other way.

    This is the exact paired permutation test. With changes of one size, it is McNemar's.
    """
    import numpy as np  # slow to load, and most commands never come here

    steps = [round(change * STEPS_IN_A_POINT) for change in changes]
    unit = math.gcd(*steps)
    if not unit:
        return 1.0
    sizes = Counter(abs(step) // unit for step in steps if step)
    moved = sum(size * count for size, count in sizes.items())
    risen = sum(step // unit for step in steps if step > 0)

    # The chance of each total of rises is a convolution of coin tosses: a product of spectra.
    angles = 2 * np.pi * np.fft.rfftfreq(moved + 1)
    spectrum = np.ones(len(angles), dtype=complex)
    for size, count in sizes.items():
        spectrum *= ((1 + np.exp(-1j * size * angles)) / 2) ** count
    chances = np.fft.irfft(spectrum, moved + 1)
    tail = float(chances[: min(risen, moved - risen) + 1].sum())
    return min(1.0, max(0.0, 2 * tail))


def _interval(changes: Sequence[float]) -> tuple[float, float]:
    """Return Student's 95% interval for the mean change, with one rise and one fall added.

    Without those two, a few cases that moved alike would give an interval of no width.
    """
    from scipy.special import stdtrit  # slow to load, and most commands never come here

    padded = [*changes, ADDED_CHANGE, -ADDED_CHANGE]
    quantile = float(stdtrit(len(padded) - 1, 1 - SIGNIFICANCE / 2))
    half = quantile * stdev(padded) / math.sqrt(len(padded))
    centre = fmean(padded)
    return max(-LARGEST_CHANGE, centre - half), min(LARGEST_CHANGE, centre + half)
