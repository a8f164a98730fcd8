import dataclasses

import numpy as np
import pytest

from benchmarks.sequential import simulate
from meeplezoo.evaluate.elo import duels_of, expected_share, fit_ratings
from meeplezoo.evaluate.intervals import mean_interval, share_interval
from meeplezoo.evaluate.results import LOSS, WIN, Match
from meeplezoo.evaluate.scale.placement import fit_to_ladder
from meeplezoo.evaluate.scale.uncertainty import disagreement, interval_on_ladder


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


def match(won, opponent="b", agent="a"):
    outcomes = np.where(won, WIN, LOSS)
    return Match(agent, opponent, *[outcomes] * 6)  # Only the first array is read.


@pytest.mark.parametrize("seats", [2, 4])
def test_ratings_recover_true_strengths(seats):
    chance, elos = np.random.default_rng(0), np.array([0, 200, -150])
    strengths, matches = 10 ** (elos / 400), []
    for first, second in ((1, 0), (2, 0), (2, 1)):
        rate = strengths[first] / (strengths[first] + (seats - 1) * strengths[second])
        matches.append(match(chance.random((2000, seats)) < rate, "abc"[second], "abc"[first]))
    fitted, resampled = fit_ratings(duels_of(matches, "abc"), 3, anchor=0)
    assert fitted == pytest.approx(elos, abs=15)
    assert 10 < np.ptp(np.quantile(resampled[:, 1], [0.025, 0.975])) < 40


def test_a_mixed_table_recovers_true_strengths():
    chance, elos = np.random.default_rng(0), np.array([0, 200, -150])
    winners = chance.choice(3, (3000, 3), p=10 ** (elos / 400) / (10 ** (elos / 400)).sum())
    table = [match(winners == n, agent=name) for n, name in enumerate("abc")]
    table = [dataclasses.replace(each, table=tuple("abc")) for each in table]
    assert fit_ratings(duels_of(table, "abc"), 3, 0, 0)[0] == pytest.approx(elos, abs=15)


@pytest.mark.parametrize(("seats", "luck"), [(2, 0.0), (2, 0.4), (4, 0.0)])
@pytest.mark.parametrize("elo", [0, 60])
def test_the_sequential_test_keeps_its_error_rates_and_its_interval_covers(seats, luck, elo):
    wrong, covered, _ = simulate(elo, seats, luck, trials=500, margin=60)
    assert 0 < wrong <= 0.055
    assert covered >= 0.94


LADDER = {"lowest": -350, "low": -100, "high": 150, "highest": 400}


@pytest.mark.parametrize(
    ("seats", "deals", "spread", "deal_decides"),
    [(2, 150, 0, False), (4, 75, 0, False), (2, 150, 70, False), (5, 10, 0, True)],
)
def test_a_rating_covers_the_truth_whatever_the_rungs_and_the_deals_do(
    seats, deals, spread, deal_decides
):
    chance, covered, doubted, widths = np.random.default_rng(0), 0, 0, []
    for _ in range(60):
        matches = []
        for name, elo in LADDER.items():
            luck = chance.random((deals, 1 if deal_decides else seats)) + np.zeros(seats)
            rate = expected_share(40 + chance.normal(0, spread) - elo, seats)
            matches.append(match(luck < rate, name))
        low, high = interval_on_ladder(matches, LADDER, fit_to_ladder(matches, LADDER))
        covered += low <= 40 <= high
        doubted += disagreement(matches, LADDER) is not None
        widths.append(high - low)
    # Four rungs cannot tell a wide spread well: with that one, 88% of many trials are covered.
    assert covered >= (50 if spread else 53)
    assert doubted > 10 if spread else doubted <= 1
    assert np.median(widths) < (110 if deals > 10 and not spread else 400)


def test_an_agent_that_wins_as_often_against_a_far_higher_rung_has_no_one_rating():
    won, ladder = np.arange(450).reshape(150, 3) % 10 < 3, {"greedy": 0, "higher": 258}
    matches = [match(won, name) for name in ladder]
    low, high = interval_on_ladder(matches, ladder, fit_to_ladder(matches, ladder))
    assert low < -27 < 231 < high
    assert disagreement(matches, ladder) == (
        ("higher", pytest.approx(231, abs=3)),
        ("greedy", pytest.approx(-27, abs=3)),
    )
