"""Simulates `compare`: its error rates, its interval's coverage, and the games that it saves.

python benchmarks/sequential.py
"""

import numpy as np
from scipy import special

from meeplezoo.evaluate import sequential
from meeplezoo.evaluate.elo import elo_where, expected_share

MARGIN, MOST_GAMES = 20.0, 20_000


def simulated_leads(
    elo: float, seats: int, luck: float, deals: int, random: np.random.Generator
) -> np.ndarray:
    """`luck` is the share of deals that one seat wins, whoever sits there."""
    true_lead = sequential.expected_lead(elo, seats)
    skill = elo_where(lambda elo: (1 - luck) * sequential.expected_lead(elo, seats), true_lead)
    own = random.binomial(seats, expected_share(skill, seats), deals) / seats
    other = (
        1 - own
        if seats == 2
        else random.binomial(seats, expected_share(-skill, seats), deals) / seats
    )
    return (own - other) * (random.random(deals) >= luck)


def simulate(
    elo: float, seats: int, luck: float, trials: int, margin: float = MARGIN
) -> tuple[float, float, float]:
    """The share of wrong verdicts, the interval's coverage, and the mean number of games."""
    random, wrong, covered, games = np.random.default_rng(0), 0, 0, 0
    each = seats if seats == 2 else 2 * seats
    for _ in range(trials):
        leads = simulated_leads(elo, seats, luck, MOST_GAMES // each, random)
        for deals in sequential.looks(len(leads)):
            if (verdict := sequential.verdict_on(leads[:deals], margin, seats)) != "undecided":
                break
        _, low, high = sequential.elo_and_interval(leads[:deals], seats)
        wrong += verdict != ("stronger" if elo else "equal")
        covered, games = covered + (low <= elo <= high), games + deals * each
    return wrong / trials, covered / trials, games / trials


def fixed_games(seats: int, luck: float) -> float:
    """What a test of fixed length needs for the same error rates, if it knows the variance."""
    spread = simulated_leads(0, seats, luck, 200_000, np.random.default_rng(0)).std()
    deals = (
        special.ndtri([0.975, 0.95]).sum() * spread / sequential.expected_lead(MARGIN, seats)
    ) ** 2
    return deals * (seats if seats == 2 else 2 * seats)


def main() -> None:
    for seats, luck in ((2, 0.0), (2, 0.4), (4, 0.0)):
        print(
            f"{seats} seats, luck {luck}: a fixed test needs {fixed_games(seats, luck):.0f} games"
        )
        for elo in (0, 10, 20, 50, 200):
            wrong, covered, games = simulate(elo, seats, luck, 2000)
            verdicts = "either verdict is fair" if 0 < elo < MARGIN else f"wrong {wrong:.1%}"
            print(
                f"  {elo:+d} Elo: {verdicts}, covered {covered:.1%}, {games:.0f} games", flush=True
            )


if __name__ == "__main__":
    main()
