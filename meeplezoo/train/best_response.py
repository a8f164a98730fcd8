"""`exploit`: how much a fresh learner wins against an agent that holds still."""

import dataclasses
from typing import Any

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import version_for
from meeplezoo.core.contract import Rules
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.evaluate import Evaluation, evaluate
from meeplezoo.evaluate.matches import deals_for
from meeplezoo.train.distributed import warn
from meeplezoo.train.plan import layers_of
from meeplezoo.train.run import Launch, Run, resumes_single_run, train_in
from meeplezoo.train.signals import stop_requests
from meeplezoo.train.storage.agents import NamedAgents
from meeplezoo.train.storage.folder import RunFolder


def exploit(
    game: str | Rules, agent: str, out: PathLike, *, test_games: int = 1000, **settings: Any
) -> Evaluation | None:
    """Train a best response in the run folder `out`, and play it against the agent.

    The agent holds every other seat. A network samples its moves, in training and in the test.
    The result is a lower bound on how exploitable it is, or None if training was stopped early.

    :param settings: those of `train`.
    """
    rules, folder = find_game(game), RunFolder(out)
    deals_for(test_games, 1)
    config, callback = settings.pop("config", None), settings.pop("callback", None)
    goes_on = resumes_single_run(settings.pop("resume", False), folder)
    bar = settings.pop("progress_bar", True)
    asked = layers_of(config, settings)
    against_it_alone = {"league": 1.0, "opponents": [agent], "past_selves": False}
    for name, value in against_it_alone.items():
        if any(layer.get(name, value) != value for layer in asked):
            warn(f"{name} has no effect: exploit trains against the agent alone")

    defaults = {}
    if not goes_on:
        frozen = make_agent(agent, rules)
        game = version_for(game, [frozen])
        defaults = {"evaluate_against": agent, "options": frozen.trained_with}
    with stop_requests() as stop:
        launch = Launch(game, folder, [*asked, against_it_alone], goes_on, callback, bar, defaults)
        run = train_in(launch)
    if not run.finished or stop.is_asked:
        return None
    played = rules if run.game == rules.name else find_game(run.game)
    frozen, device = _opponent_of(run, agent, played), run.settings.device
    return evaluate(played, run.folder, frozen, games=test_games, progress_bar=bar, device=device)


def _opponent_of(run: Run, name: str, rules: Rules) -> Agent:
    """The agent that the run trained against, whatever its name means by now."""
    given = dataclasses.replace(run.settings, opponents=[name])
    agents = NamedAgents.of_stored_run(rules, run.settings, given, RunFolder(run.folder))
    return agents.made("opponents", "cpu")[run.settings.opponents[0]]
