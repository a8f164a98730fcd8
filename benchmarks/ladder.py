"""One rung of the ladder: a match, with each agent's time for each decision.

python benchmarks/ladder.py istanbul mcts:1000 greedy --games 200 --option num_players=2
"""

import argparse
import time
from collections import Counter

from stock_ppo import REPORTING_SEED

from meeplezoo.agents import Agent, Decisions, make_agent
from meeplezoo.cli.flags import assignment
from meeplezoo.core.batch import Indices
from meeplezoo.evaluate import as_text, evaluate


def time_each_decision(agents: list[Agent]) -> tuple[Counter[str], Counter[str]]:
    """Seconds and decisions by name. A wrapper would count as a user's agent, with other deals."""
    seconds, counts = Counter(), Counter()

    def timed(act):
        def timed_act(agent: Agent, decisions: Decisions) -> Indices:
            started = time.process_time()
            actions = act(agent, decisions)
            if any(agent is each for each in agents):
                seconds[agent.name] += time.process_time() - started
                counts[agent.name] += len(actions)
            return actions

        return timed_act

    for kind, act in {type(agent): type(agent).act for agent in agents}.items():
        kind.act = timed(act)
    return seconds, counts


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
    seconds, counts = time_each_decision(agents)
    settings = {"games": arguments.games, "seed": REPORTING_SEED, "threads": 1}
    print(as_text(evaluate(game, *agents, **settings, **options)))
    for name in (agent.name for agent in agents):
        print(f"{name}: {1000 * seconds[name] / counts[name]:.3g} ms a decision", flush=True)


if __name__ == "__main__":
    main()
