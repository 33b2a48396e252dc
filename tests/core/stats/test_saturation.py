import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from core.stats.saturation import Saturation


def read(counts):
    return Saturation([mode for mode, count in enumerate(counts) for _ in range(count)])


@pytest.mark.parametrize(
    ("counts", "chance", "upper", "is_enough"),
    [
        ([21, 13, 11, 8, 4, 3, 2, 1], 0.015873016, 0.084585255, True),
        ([20, 14, 10, 6, 4, 3, 2, 1, 1, 1, 1], 0.063492063, 0.152191778, False),
        ([20, 10, 5], 0, 0.098900992, True),
        ([20, 10, 4], 0, 0.101514554, False),
        ([1] * 5, 1, 1, False),
        ([], None, None, False),
    ],
)
def test_the_chance_of_a_new_mode_matches_statsmodels(counts, chance, upper, is_enough):
    rate = read(counts).chance_of_new

    assert (rate.value, rate.high) == pytest.approx((chance, upper))
    assert read(counts).expects_few_new is is_enough


def test_the_curve_follows_the_order_of_reading():
    assert Saturation("aabac").found() == [0, 1, 1, 2, 2, 3]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=5))
def test_the_expected_curve_matches_scipy(counts):
    total = sum(counts)
    expected = sum(hypergeom.sf(0, total, count, range(total + 1)) for count in counts)

    assert read(counts).expected() == pytest.approx(list(expected))
