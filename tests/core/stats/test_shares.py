import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from core.stats.rate import Rate
from core.stats.shares import difference, fisher_p, holm

rates = st.sampled_from([1, 2, 7, 25, 50, 100, 3000]).flatmap(
    lambda total: st.builds(Rate, st.integers(0, total), st.just(total))
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(rates, rates)
def test_fishers_test_matches_scipy(before, after):
    expected = fisher_exact([[before.hits, before.misses], [after.hits, after.misses]]).pvalue

    assert fisher_p(before, after) == pytest.approx(expected, rel=1e-6)


# The limits are those of statsmodels' confint_proportions_2indep(method="newcomb").
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (Rate(48, 80), Rate(56, 70), (0.2, 0.0524, 0.3339)),
        (Rate(0, 20), Rate(0, 10), (0, -0.1611, 0.2775)),
        (Rate(0, 20), Rate(10, 10), (1, 0.6791, 1)),
    ],
)
def test_the_difference_has_newcombes_interval(before, after, expected):
    assert difference(before, after) == pytest.approx(expected, abs=5e-5)


def test_holm_asks_most_of_the_smallest_p_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
