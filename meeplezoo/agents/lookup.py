"""From an agent's name, or a user's object, to an `Agent`."""

import os
import re
from pathlib import Path
from typing import Any

from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.agents.search.ismcts import ISMCTSAgent, checked_simulations
from meeplezoo.agents.users import UserAgent, import_player, is_player
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.core.registry import find_game

PRETRAINED = "pretrained"
_SEARCH = "+search:"


def make_agent(agent: Any, game: str | Rules, best_move: bool = False) -> Agent:
    """An agent for a game.

    :param agent: `random`, `greedy`, `expert`, `mcts:N`, `pretrained`, a checkpoint or run folder,
        a network followed by `+search:N`, `py:module:object`, or a player that `UserAgent` takes.
    :param best_move: a network plays its most likely action, and does not sample.
    """
    rules = find_game(game)
    if isinstance(agent, os.PathLike):
        return _network(Path(agent), str(agent), rules, best_move)
    if not isinstance(agent, str):
        return _own(agent, getattr(agent, "__name__", type(agent).__name__), best_move)
    if agent == RANDOM or agent in rules.policies:
        return CompiledAgent(agent)
    if agent == "mcts" or agent.startswith("mcts:"):
        return ISMCTSAgent(_simulations(agent.partition(":")[2]))
    if agent.startswith("py:"):
        return _own(import_player(agent), agent, best_move)
    source, searches, count = agent.rpartition(_SEARCH) if _SEARCH in agent else (agent, "", "")
    simulations = _simulations(count) if searches else 0
    if source != PRETRAINED and not os.path.exists(source):
        if re.search(r"[/\\.]", source):
            raise InputError(f"there is no checkpoint or run folder at {source}")
        if searches:
            raise InputError(f"only a network can be followed by {_SEARCH}N, not {shown(source)}")
        raise unknown("agent", agent, [RANDOM, *rules.policies, "mcts:1000", PRETRAINED])
    return _network(source, agent, rules, best_move, simulations)


def _simulations(text: str) -> int:
    return checked_simulations(int(text) if re.fullmatch("-?[0-9]{1,12}", text) else text)


def _own(player: Any, name: str, best_move: bool) -> Agent:
    if isinstance(player, Agent):
        return player
    if not is_player(player):
        raise InputError(f"{shown(player)} is not an agent: it is no name, function or model")
    own_name = getattr(player, "name", None)
    return UserAgent(player, own_name if isinstance(own_name, str) else name, best_move)


def _network(
    path: str | Path, name: str, rules: Rules, best_move: bool, simulations: int = 0
) -> Agent:
    # Imported here, so that other agents do not load torch.
    from meeplezoo.agents.network import NetworkAgent
    from meeplezoo.agents.search.guided import GuidedSearchAgent
    from meeplezoo.models.checkpoint import load_checkpoint

    checkpoint = load_checkpoint(path, rules)
    agent: Agent = NetworkAgent(checkpoint.network, name, best_move)
    if simulations:
        agent = GuidedSearchAgent(checkpoint.network, name, simulations)
    agent.trained_with, agent.trained_for = checkpoint.options, checkpoint.steps
    return agent
