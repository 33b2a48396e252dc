"""Values are from scikit-learn's cohen_kappa_score, krippendorff's alpha and statsmodels."""

import pytest
from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from core.stats.agreement import agreement
from core.stats.rate import Rate


def two_raters(both_fail, only_a, only_b, both_pass):
    pairs = ["FF"] * both_fail + ["FP"] * only_a + ["PF"] * only_b + ["PP"] * both_pass
    return [dict(enumerate(pair)) for pair in pairs]


def by_rater(*rows):
    columns = zip(*rows, strict=True)
    return [{rater: said for rater, said in enumerate(item) if said != "."} for item in columns]


@pytest.mark.parametrize(
    ("counts", "figures"),
    [
        ((21, 4, 5, 50), (0.741007194, 0.539148936, 0.861117998)),
        ((14, 11, 2, 53), (0.580645161, 0.33308634, 0.748391757)),
        ((20, 5, 10, 15), (0.4, 0.124992991, 0.61792893)),
        ((2, 3, 3, 92), (0.368421053, -0.313348994, 0.707514485)),
        ((10, 0, 0, 10), (1, 0.677749684, 1)),
        ((0, 25, 0, 55), (0, -0.346168824, 0.291187068)),
        ((0, 5, 5, 0), (-1, -1, -0.4449344)),
    ],
)
def test_two_raters_get_kappa(counts, figures):
    found = agreement(two_raters(*counts))
    assert (found.method, found.agreed) == ("kappa", Rate(counts[0] + counts[3], sum(counts)))
    assert (found.value, found.low, found.high) == pytest.approx(figures, abs=1e-7)


@pytest.mark.parametrize(
    ("rows", "figures"),
    [
        (("1100010.0010", "10000100.01.", "110.110000.."), (0.717171717, 0.117171812, 0.932843883)),
        (
            ("123321412...", "1233224125.3", ".3332342251.", "12332441251."),
            (0.743421053, 0.36437245, 0.923236385),
        ),
    ],
)
def test_more_raters_get_alpha_on_the_items_rated_twice(rows, figures):
    found = agreement(by_rater(*rows))
    assert (found.method, found.agreed.total) == ("alpha", 11)
    assert (found.value, found.low, found.high) == pytest.approx(figures, abs=1e-7)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(st.integers(0, 3), st.sampled_from("PFU")), max_size=30))
def test_the_value_lies_in_its_interval_whatever_the_order(items):
    found = agreement(items)
    assert agreement(reversed(items)).value == pytest.approx(found.value)
    if found.value is not None:
        assert -1 <= found.low <= found.value + 1e-9 <= found.high + 2e-9 <= 1 + 2e-9


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ((0, 0, 0, 0), "no agreement to measure"),
        ((0, 0, 0, 20), "cannot be told from chance"),
        ((10, 0, 0, 10), "well beyond chance"),
        ((21, 4, 5, 50), "better than chance, but"),
        ((0, 25, 0, 55), "little or no better than chance"),
        ((1, 0, 0, 1), "too few"),
    ],
)
def test_the_words_claim_no_more_than_the_interval(counts, words):
    context = {"agreement": agreement(two_raters(*counts))}
    assert words in render_to_string("parts/agreement.html", context)
