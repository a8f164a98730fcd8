import numpy as np
import pytest

from meeplezoo.evaluate.intervals import mean_interval, share_interval
from meeplezoo.evaluate.ratings import fit_ratings
from meeplezoo.evaluate.results import LOSS, WIN, Match


@pytest.mark.parametrize("rate", [0.25, 0.5, 0.9])
@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.parametrize("evenness", [0.3, 50], ids=["the deal decides", "it hardly matters"])
def test_intervals_cover_about_95_percent(rate, seats, evenness):
    chance = np.random.default_rng(0)
    by_deal = chance.beta(evenness * rate, evenness * (1 - rate), (3000, 250))
    shares = chance.binomial(seats, by_deal) / seats
    for interval in (share_interval, mean_interval):
        covered = np.mean([low <= rate <= high for low, high in map(interval, shares)])
        assert 0.93 <= covered <= 0.975


def test_winning_everything_still_leaves_doubt():
    assert share_interval(np.ones(50)) == pytest.approx((0.915, 1), abs=0.01)
    assert share_interval(np.zeros(50)) == pytest.approx((0, 0.085), abs=0.01)


def match(won):
    outcomes = np.where(won, WIN, LOSS)
    return Match("a", "b", outcomes, outcomes, outcomes, outcomes)


@pytest.mark.parametrize("seats", [2, 4])
def test_ratings_recover_true_strengths(seats):
    chance, elos = np.random.default_rng(0), np.array([0, 200, -150])
    strengths, matches = 10 ** (elos / 400), []
    for first, second in ((1, 0), (2, 0), (2, 1)):
        rate = strengths[first] / (strengths[first] + (seats - 1) * strengths[second])
        matches.append((first, second, match(chance.random((2000, seats)) < rate)))
    fitted, intervals = fit_ratings(matches, 3, anchor=0)
    assert fitted == pytest.approx(elos, abs=15)
    assert 10 < np.ptp(intervals[1]) < 40


def test_an_unbeaten_agent_has_a_finite_rating():
    fitted, intervals = fit_ratings([(1, 0, match(np.ones((50, 2))))], 2, anchor=0)
    assert 500 < intervals[1, 0] < fitted[1] < intervals[1, 1] < 5000
