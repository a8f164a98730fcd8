"""One rung of the ladder: a match, with each agent's time for each decision.

python benchmarks/ladder.py istanbul mcts:1000 greedy --games 200 --option num_players=2
"""

import argparse
import time

from stock_ppo import REPORTING_SEED

from meeplezoo.agents import Agent, Decisions, make_agent
from meeplezoo.cli.flags import assignment
from meeplezoo.core.batch import Indices
from meeplezoo.evaluate import as_text, evaluate


class Timed(Agent):
    def __init__(self, agent: Agent) -> None:
        self.name, self._agent = agent.name, agent
        self.seconds, self.decisions = 0.0, 0

    def act(self, decisions: Decisions) -> Indices:
        started = time.process_time()
        actions = self._agent.act(decisions)
        self.seconds += time.process_time() - started
        self.decisions += len(actions)
        return actions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("game", "agent", "opponent"):
        parser.add_argument(name)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--option", type=assignment, action="append", default=[])
    arguments = parser.parse_args()
    game, options = arguments.game, dict(arguments.option)
    agents = [make_agent(name, game, True) for name in (arguments.agent, arguments.opponent)]
    evaluate(game, *agents, games=1, threads=1, **options)  # Compiles, off the clock.
    timed = [Timed(agent) for agent in agents]
    settings = {"games": arguments.games, "seed": REPORTING_SEED, "threads": 1}
    print(as_text(evaluate(game, *timed, **settings, **options)))
    for each in timed:
        print(f"{each.name}: {1000 * each.seconds / each.decisions:.3g} ms a decision", flush=True)


if __name__ == "__main__":
    main()
