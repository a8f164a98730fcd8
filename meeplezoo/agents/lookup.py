"""From an agent's name, or a user's object, to an `Agent`.

Whatever needs torch is imported only when it is asked for, so that other agents start quickly.
"""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from meeplezoo.agents.base import Agent, runs_users_code
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.agents.noisy import NoisyAgent
from meeplezoo.agents.search.ismcts import ISMCTSAgent, checked_simulations
from meeplezoo.agents.users import UserAgent, import_player, plays_by_act
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, real_number, shown, unknown
from meeplezoo.core.game_names import bare_name, newest_versions
from meeplezoo.core.registry import find_game, version_to_continue
from meeplezoo.models.run_files import LATEST, SUFFIX, is_onnx
from meeplezoo.models.shipped import (
    AGENT_SUFFIX,
    SHIPPED,
    is_built_in,
    is_shipped,
    name_of_path,
    shipped_path,
)

if TYPE_CHECKING:
    from meeplezoo.models import Checkpoint

_GUMBEL, _NOISE = "+gumbel:", "+noise:"


class _Search(NamedTuple):
    suffix: str
    simulations: int


_NO_SEARCH = _Search("", 0)


def make_agent(
    agent: Any, game: str | Rules, best_move: bool = False, device: str = "cpu"
) -> Agent:
    """An agent for a game.

    :param agent: `random`, `greedy`, `expert`, `mcts:N`, a shipped agent such as `master`, a
        checkpoint, run folder or ONNX export, a network followed by `+search:N` or `+gumbel:N`, or
        `py:module:object`; and any of those followed by `+noise:P`. In Python also a `Network`,
        a `Checkpoint`, what `train` returns, a `MaskablePPO`, an `Agent`, a function of
        observations and masks, or an object with such an `act`.
        A built-in name never means a file or folder: write `./master`, or give a `Path`.
    :param best_move: a network plays its most likely action, and does not sample.
    :param device: where a policy that is loaded from a file runs. One given as an object stays
        where it is, and ONNX and our compiled lookahead always run on the CPU.
    :raises InputError: for an unknown name, a damaged file, or an agent for another game.
    """
    rules = find_game(game)
    if isinstance(agent, os.PathLike):
        return _stored(agent, name_of_path(agent, rules), rules, best_move, device=device)
    if not isinstance(agent, str):
        return _own(agent, getattr(agent, "__name__", type(agent).__name__), rules, best_move)
    if agent == RANDOM or agent in rules.policies:
        return CompiledAgent(agent)
    source, suffix, number = _split(agent, rules)
    if suffix == _NOISE:
        chance, player = _chance(number), make_agent(source, rules, best_move, device)
        return NoisyAgent(
            player, chance, agent, has_memory=runs_users_code(player) or player._has_memory
        )
    is_path = _is_path(source, rules)
    if not is_path and (agent == "mcts" or agent.startswith("mcts:")):
        return ISMCTSAgent(_simulations(agent.partition(":")[2]))
    if not is_path and agent.startswith("py:"):
        return _own(import_player(agent), agent, rules, best_move)
    search = _Search(suffix, _simulations(number)) if suffix else _NO_SEARCH
    if source not in SHIPPED and (is_built_in(source, rules) or not os.path.exists(source)):
        if re.search(r"[/\\.]", source):
            raise InputError(f"there is no checkpoint or run folder at {source}")
        if suffix:
            raise InputError(f"only a network can be followed by {suffix}N, not {shown(source)}")
        raise unknown("agent", agent, [RANDOM, *rules.policies, "mcts:1000", *SHIPPED])
    return _stored(source, agent, rules, best_move, search, device)


def _split(name: str, rules: Rules | None = None) -> tuple[str, str, str]:
    """What comes before a name's last suffix, the suffix, and its number. A path has no suffix."""
    found = re.fullmatch(rf"(.*)({AGENT_SUFFIX})([^/\\]*)", name, re.DOTALL)
    if not found or _is_path(name, rules):
        return name, "", ""
    return found[1], found[2], found[3]


def _is_path(name: str, rules: Rules | None) -> bool:
    if is_built_in(name, rules):
        return False
    if os.path.dirname(name):
        return os.path.exists(name)
    if os.path.isfile(name):
        return name.endswith(SUFFIX) or is_onnx(name)
    return os.path.isfile(os.path.join(name, LATEST))


def make_agents(agents: Iterable[Any], rules: Rules, best_move: bool, device: str) -> list[Agent]:
    if device != "cpu":
        from meeplezoo.models.devices import checked_device

        device = str(checked_device(device))
    return [make_agent(agent, rules, best_move, device) for agent in agents]


def shipped_agents(rules: Rules) -> dict[str, Agent]:
    """The strongest is first."""
    return {name: make_agent(name, rules, True) for name in SHIPPED if shipped_path(name, rules)}


def version_for(game: str | Rules, agents: Iterable[Agent]) -> Rules:
    """A bare name means the newest version that any of users' networks here was trained on."""
    rules = find_game(game)
    trained_on = newest_versions(agent.trained_on for agent in agents if agent.trained_on)
    return version_to_continue(game, trained_on.get(bare_name(rules.name), rules.name))


def _chance(text: str) -> float:
    number = float(text) if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e-?\d+)?", text, re.ASCII) else text
    return real_number(f"the P of {_NOISE}P", number, 0, 1)


def _simulations(text: str) -> int:
    return checked_simulations(int(text) if re.fullmatch("-?[0-9]{1,12}", text) else text)


def _own(player: Any, name: str, rules: Rules, best_move: bool) -> Agent:
    if "torch" in sys.modules:
        _refuse_two_agents_in_one(player, name)
    if isinstance(player, Agent):
        return player
    if isinstance(player, os.PathLike):
        return _stored(player, name, rules, best_move)
    if isinstance(getattr(player, "name", None), str):
        name = player.name
    if "torch" in sys.modules and (checkpoint := _as_checkpoint(player)):
        return _network(checkpoint, name, rules, best_move)
    if hasattr(player, "predict"):
        from meeplezoo.agents.stable_baselines import StableBaselinesAgent

        return StableBaselinesAgent(player, name, rules, best_move)
    if not callable(player) and not hasattr(player, "act"):
        raise InputError(f"{shown(player)} is not an agent: it is no name, function or model")
    return UserAgent(player, name)


def _refuse_two_agents_in_one(player: Any, name: str) -> None:
    """Training and checkpoints know only a network's `forward`."""
    from meeplezoo.models import Network

    if isinstance(player, Network) and (isinstance(player, Agent) or plays_by_act(player)):
        raise InputError(
            f"agent {name} is a Network, which plays by forward, but it also has an agent's act. "
            "Give Checkpoint(network, {}) to play by forward, or move act to an object of its own"
        )


def _as_checkpoint(player: Any) -> "Checkpoint | None":
    from meeplezoo.models import Checkpoint, Network

    if isinstance(player, Checkpoint):
        return player
    network = getattr(getattr(player, "policy", player), "network", None)
    if isinstance(player, Network):
        return Checkpoint(player, {})
    if hasattr(player, "predict") and isinstance(network, Network):
        options = getattr(player, "game_options", {})
        return Checkpoint(network, options, getattr(player, "num_timesteps", 0))
    return None


def _stored(
    path: Any,
    name: str,
    rules: Rules,
    best_move: bool,
    search: _Search = _NO_SEARCH,
    device: str = "cpu",
) -> Agent:
    from meeplezoo.models import load_checkpoint
    from meeplezoo.models.value.network import ValueNetwork

    if is_onnx(os.fspath(path)):
        from meeplezoo.agents.onnx import load_onnx

        checkpoint = load_onnx(Path(path), rules)
    elif not isinstance((checkpoint := load_checkpoint(path, rules)).network, ValueNetwork):
        checkpoint.network.to(device)
    agent = _network(checkpoint, name, rules, best_move, search)
    if is_shipped(path):
        agent.trained_on = None
    return agent


def _network(
    checkpoint: "Checkpoint", name: str, rules: Rules, best_move: bool, search: _Search = _NO_SEARCH
) -> Agent:
    from meeplezoo.agents.lookahead import LookaheadAgent
    from meeplezoo.agents.network import NetworkAgent
    from meeplezoo.agents.search.beam import BeamAgent
    from meeplezoo.agents.search.guided import GuidedSearchAgent
    from meeplezoo.agents.search.gumbel_agent import GumbelAgent
    from meeplezoo.models.networks import no_memory, no_policy, require_fit
    from meeplezoo.models.value.network import ValueNetwork

    network, simulations = checkpoint.network, search.simulations
    require_fit(network, rules, f"agent {name}")
    if search.suffix == _GUMBEL and not network.has_policy:
        raise no_policy(f"{_GUMBEL}N")
    agent: Agent = NetworkAgent(network, name, best_move)
    if isinstance(network, ValueNetwork):
        agent = LookaheadAgent(network, name, simulations)
    elif not network.has_policy:
        agent = BeamAgent(network, name, simulations)
    elif simulations and network.memory_size:
        raise no_memory("a search")
    elif search.suffix == _GUMBEL:
        agent = GumbelAgent(network, name, simulations, best_move)
    elif simulations:
        agent = GuidedSearchAgent(network, name, simulations)
    agent.trained_with, agent.trained_for = checkpoint.options, checkpoint.steps
    agent.trained_on = network.rules.name
    return agent
