import numpy as np
import pytest

from benchmarks.sequential import simulate
from meeplezoo.evaluate.elo import expected_share, fit_ratings
from meeplezoo.evaluate.intervals import mean_interval, share_interval
from meeplezoo.evaluate.results import LOSS, WIN, Match
from meeplezoo.evaluate.scale.placement import fit_to_ladder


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


def match(won, opponent="b"):
    outcomes = np.where(won, WIN, LOSS)
    return Match("a", opponent, *[outcomes] * 6)  # Only the first array is read.


@pytest.mark.parametrize("seats", [2, 4])
def test_ratings_recover_true_strengths(seats):
    chance, elos = np.random.default_rng(0), np.array([0, 200, -150])
    strengths, matches = 10 ** (elos / 400), []
    for first, second in ((1, 0), (2, 0), (2, 1)):
        rate = strengths[first] / (strengths[first] + (seats - 1) * strengths[second])
        matches.append((first, second, match(chance.random((2000, seats)) < rate)))
    fitted, resampled = fit_ratings(matches, 3, anchor=0)
    assert fitted == pytest.approx(elos, abs=15)
    assert 10 < np.ptp(np.quantile(resampled[:, 1], [0.025, 0.975])) < 40


def test_an_unbeaten_agent_has_a_finite_rating():
    fitted, resampled = fit_ratings([(1, 0, match(np.ones((50, 2))))], 2, anchor=0)
    low, high = np.quantile(resampled[:, 1], [0.025, 0.975])
    assert 500 < low < fitted[1] < high < 5000


@pytest.mark.parametrize(("seats", "luck"), [(2, 0.0), (2, 0.4), (4, 0.0)])
@pytest.mark.parametrize("elo", [0, 60])
def test_the_sequential_test_keeps_its_error_rates_and_its_interval_covers(seats, luck, elo):
    wrong, covered, _ = simulate(elo, seats, luck, trials=500, margin=60)
    assert 0 < wrong <= 0.055
    assert covered >= 0.94


@pytest.mark.parametrize("seats", [2, 4])
def test_a_rating_on_a_ladder_recovers_the_truth(seats):
    chance, ladder, covered = np.random.default_rng(0), {"low": -100, "high": 150}, 0
    for _ in range(200):
        rates = {name: expected_share(40 - elo, seats) for name, elo in ladder.items()}
        matches = [match(chance.random((200, seats)) < rate, name) for name, rate in rates.items()]
        _, low, high = fit_to_ladder(matches, ladder)
        covered += low <= 40 <= high
        assert high - low < 80
    assert covered >= 186
