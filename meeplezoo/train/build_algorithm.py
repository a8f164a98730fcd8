"""From settings to the algorithm, with its network and its games."""

from collections.abc import Mapping
from pathlib import Path

import torch

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import DivergedError, InputError
from meeplezoo.core.system.limits import require_memory
from meeplezoo.models.activations import activation_bytes
from meeplezoo.models.checkpoint import Checkpoint, checkpoint_bytes
from meeplezoo.models.devices import is_quick_at_bfloat16
from meeplezoo.models.networks import Network, build_network, outline_network
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train.algorithm import Algorithm
from meeplezoo.train.games import Games
from meeplezoo.train.league import League
from meeplezoo.train.plan import Plan
from meeplezoo.train.registry import algorithm_class
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.variants import setups_of

# The weights and the optimiser's two moments, with room for SOAP's bases.
_SAVED_COPIES_OF_WEIGHTS = 4


def build_algorithm(plan: Plan, device: torch.device, threads: int) -> tuple[Algorithm, SelfPlay]:
    rules, settings, own_class = plan.rules, plan.settings, algorithm_class(plan.settings.algorithm)
    setups, agents = setups_of(rules, settings), plan.agents.of_algorithm(str(device))
    if len(setups) > settings.games:
        raise InputError("games must be at least the number of variants")
    league = _league(rules, plan.agents.made("opponents", str(device)), settings, device)
    network = _network(rules, settings, plan.start)
    needed = own_class.memory_needed(network, settings)
    if device.type != "cuda":  # Only that has a memory of its own.
        needed += _activation_bytes(network, settings)
    require_memory(needed, sizes_in_words(settings))

    self_play = SelfPlay(setups, league, settings, threads, plan.starts, network.form)
    games = Games(self_play, agents)
    self_play.compile(observes=network.has_policy)
    algorithm = own_class(network.to(device).eval(), games, settings)
    if not hasattr(algorithm, "_updater"):
        raise InputError(f"{own_class.__name__}.__init__ must call super().__init__")
    return algorithm, self_play


def _league(
    rules: Rules, baselines: Mapping[str, Agent], settings: Settings, device: torch.device
) -> League:
    def load_member(name: str) -> Agent:
        """Any other member is one of the run's checkpoints."""
        return baselines.get(name) or make_agent(Path(name), rules, device=str(device))

    return League(settings.opponents, load_member)


def sizes_in_words(settings: Settings) -> str:
    """The settings that decide how much memory a run takes."""
    return (
        f"games={settings.games} with rollout={settings.rollout}, minibatch={settings.minibatch} "
        "and these network_options"
    )


def _activation_bytes(network: Network, settings: Settings) -> int:
    if not network.has_policy:
        return 0
    to_infer, to_learn = activation_bytes(network)
    minibatch = min(settings.minibatch, settings.games * settings.rollout)
    needed = max(to_infer * settings.games, to_learn * minibatch)
    is_halved = settings.bfloat16 and is_quick_at_bfloat16(torch.device("cpu"))
    return needed // 2 if is_halved else needed


def _network(rules: Rules, settings: Settings, start: Checkpoint | None) -> Network:
    outline = outline_network(rules, settings.network, settings.network_options)
    saved = _SAVED_COPIES_OF_WEIGHTS * sum(weight.nbytes for weight in outline.parameters())
    if saved > MAX_BYTES:
        raise InputError(f"with these network_options a save would pass {MAX_BYTES >> 30} GiB")
    require_memory(3 * saved, "a network with these network_options")
    torch.manual_seed(settings.seed)
    network = build_network(rules, settings.network, **settings.network_options)
    if start is not None:
        if (start.network.kind, start.network.options) != (network.kind, network.options):
            raise InputError(
                f"start_from holds another network than the one asked for: {start.network.kind} "
                f"with {start.network.options}; leave out network and network_options"
            )
        network.load_state_dict(start.network.state_dict())
    try:
        checkpoint_bytes(Checkpoint(network, settings.options))
    except DivergedError as error:
        raise InputError(f"the network could not be saved: {error}") from None
    return network
