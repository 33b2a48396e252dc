"""Seeded simulations: a 95% interval must hold the truth about 95 times in 100."""

from itertools import product
from statistics import mean

import numpy as np

from core.stats.corrected import corrected_rate
from core.stats.paired import Change
from core.stats.rate import Rate

DRAWS = 1_000


def assert_covers(shares, worst):
    assert min(shares) >= worst
    assert 0.94 <= mean(shares) <= 0.985  # nor may it get there by being needlessly wide


def test_a_rates_interval():
    rng, shares = np.random.default_rng(1), []
    for total, truth in product([25, 55, 200], [0.5, 0.7, 0.84, 0.9, 0.96]):
        rates = [Rate(hits, total) for hits in rng.binomial(total, truth, DRAWS).tolist()]
        shares.append(mean(rate.low <= truth <= rate.high for rate in rates))
    assert_covers(shares, worst=0.9)


def test_a_paired_differences_interval():
    rng, shares = np.random.default_rng(2), []
    for total, (up, down) in product([25, 147], [(0.3, 0.02), (0.1, 0.1), (0.08, 0.05)]):
        draws = rng.multinomial(total, [up, down, 1 - up - down], DRAWS).tolist()
        limits = [Change(fixed, broken, total).interval for fixed, broken, _ in draws]
        shares.append(mean(low <= up - down <= high for low, high in limits))
    assert_covers(shares, worst=0.93)


def test_a_corrected_rates_interval():
    rng, shares = np.random.default_rng(3), []
    for judged, truth, (tpr, tnr) in product(
        [200, 2000], [0.05, 0.3], [(0.84, 0.91), (0.95, 0.95)]
    ):
        totals = [judged, 25, 55]
        draws = rng.binomial(totals, [truth * tpr + (1 - truth) * (1 - tnr), tpr, tnr], (DRAWS, 3))
        found = [corrected_rate(*map(Rate, hits, totals)) for hits in draws.tolist()]
        shares.append(mean(c.low is not None and c.low <= truth <= c.high for c in found))
    assert_covers(shares, worst=0.92)
