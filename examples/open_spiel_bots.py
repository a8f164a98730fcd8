"""OpenSpiel's own checks, its RL environment and its ISMCTS bot, on our games."""

import numpy as np
import pyspiel
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import ismcts, random_agent
from open_spiel.python.bots.uniform_random import UniformRandomBot

import meeplezoo.wrappers.open_spiel  # noqa: F401 (registers the games)


class Lead:
    """An evaluator for search: the lead by the game's own potential."""

    def evaluate(self, state: pyspiel.State) -> np.ndarray:
        lead = np.tanh(state.game.potential(0) - state.game.potential(1))
        return np.array([lead, -lead])

    def prior(self, state: pyspiel.State) -> list[tuple[int, float]]:
        legal = state.legal_actions()
        return [(action, 1 / len(legal)) for action in legal]


def search_against_random(games: int = 10) -> float:
    """Plain MCTS would see the deck. ISMCTS redraws it."""
    game, random = pyspiel.load_game("meeplezoo_basilica_v0"), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, Lead(), 0.1, 40, random_state=random, use_observation_string=True)
    bots, wins = [bot, UniformRandomBot(1, random)], 0
    for _ in range(games):
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(random.choice(state.legal_actions()))
        while not state.is_terminal():
            state.apply_action(bots[state.current_player()].step(state))
        wins += state.returns()[0] > 0
    return wins / games


def main() -> float:
    for name in ("basilica_v0", "istanbul_v1(num_players=3,max_rounds=5)"):
        game = pyspiel.load_game(f"meeplezoo_{name}")
        pyspiel.random_sim_test(game, num_sims=2, serialize=False, verbose=False)

    env = rl_environment.Environment(game)  # What OpenSpiel's learning agents play in.
    agents = [random_agent.RandomAgent(seat, game.num_distinct_actions()) for seat in range(3)]
    step = env.reset()
    while not step.last():
        step = env.step([agents[step.observations["current_player"]].step(step).action])
    return search_against_random()


if __name__ == "__main__":
    print(f"wins against random: {main():.1%}")
