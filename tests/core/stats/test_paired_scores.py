"""The paired comparison of scores."""

import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.stats.paired import Change
from core.stats.paired_scores import ScoreChange, sign_flip_test
from evaluators.kinds.rubric import MOST_DIMENSIONS


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(-12, 12), min_size=1, max_size=9))
@pytest.mark.parametrize("dimensions", range(1, MOST_DIMENSIONS + 1))
def test_the_p_value_is_the_share_of_all_sign_patterns_that_are_as_lopsided(dimensions, points):
    totals = [sum(flipped) for flipped in product(*((each, -each) for each in points))]
    share = sum(abs(total) >= abs(sum(points)) for total in totals) / len(totals)

    assert sign_flip_test([each / dimensions for each in points]) == pytest.approx(share)


@pytest.mark.parametrize(("up", "down"), [(11, 7), (0, 6), (5100, 4900)])
def test_changes_of_one_size_give_mcnemars_p_value(up, down):
    expected = Change(up, down, up + down).p_value

    assert sign_flip_test([1] * up + [-1] * down + [0]) == pytest.approx(expected)


def test_a_verdict_needs_both_the_test_and_the_interval():
    assert ScoreChange.of([5] * 5, [1] * 5).verdict == "no_clear_difference"
    small_rise = ScoreChange.of([4] * 6, [4 + 1 / 3] * 6)
    assert small_rise.p_value < 0.05
    assert small_rise.verdict == "no_clear_difference"
    assert ScoreChange.of([4] * 12, [3] * 12).verdict == "worse"
    assert ScoreChange.of([3] * 12, [4] * 12).verdict == "better"


def test_cases_that_did_not_move_still_leave_doubt():
    change = ScoreChange.of([4] * 10, [4] * 10)

    assert str(change) == "4.00 to 4.00 on 10: +0.00 (-0.54 to +0.54), p = 1.000"


def test_two_runs_of_one_system_seldom_differ():
    chance = random.Random(1)
    runs = [[chance.randint(3, 15) / 3 for _ in range(20)] for _ in range(400)]
    verdicts = [ScoreChange.of(*runs[at : at + 2]).verdict for at in range(0, 400, 2)]

    assert verdicts.count("no_clear_difference") >= 190
