"""From settings to the parts of a run."""

import os

import torch

from meeplezoo.agents import make_agent
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import DivergedError, InputError
from meeplezoo.core.jit.threads import cores, threads_in_environment, was_forked_with_torch
from meeplezoo.core.limits import require_memory
from meeplezoo.core.starts import Starts
from meeplezoo.models.checkpoint import Checkpoint, checkpoint_bytes
from meeplezoo.models.export import NetworkModel
from meeplezoo.models.networks import Network, build_network, outline_network
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train.algorithm import Algorithm
from meeplezoo.train.choosing import setups_of
from meeplezoo.train.league import League
from meeplezoo.train.lookahead.learner import LookaheadTD
from meeplezoo.train.ppo.learner import PPO
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

ALGORITHMS: dict[str, type[Algorithm]] = {"ppo": PPO, "lookahead": LookaheadTD}

# The weights and the optimiser's two moments, with room for SOAP's bases.
_SAVED_COPIES_OF_WEIGHTS = 4


def threads_of_rank(settings: Settings) -> int:
    if was_forked_with_torch():
        return 1
    share = max(1, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    return settings.threads or threads_in_environment() or share


def assemble(
    rules: Rules,
    settings: Settings,
    start: Checkpoint | None,
    device: torch.device,
    threads: int,
    starts: Starts | None = None,
) -> tuple[Algorithm, SelfPlay]:
    setups, algorithm = setups_of(rules, settings), ALGORITHMS[settings.algorithm]
    if len(setups) > settings.games:
        raise InputError("games must be at least the number of variants")
    network = _network(rules, settings, start).to(device)
    if device.type == "cpu":
        sizes = f"games={settings.games} with rollout={settings.rollout}"
        needed = algorithm.bytes_needed(network, settings)
        require_memory(needed, f"{sizes} and minibatch={settings.minibatch}")
    league = League(settings.opponents, lambda name: make_agent(name, rules, device=str(device)))
    for member in range(len(settings.opponents)):
        league.agent(member)
    games = SelfPlay(setups, league, settings, threads, starts)
    games.compile()
    return algorithm(network, games, settings), games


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


def as_model(checkpoint: Checkpoint, settings: Settings) -> NetworkModel:
    """With the run's settings, for callbacks to read and for stock `learn` to go on with."""
    return NetworkModel.around(
        checkpoint,
        learning_rate=settings.learning_rate,
        n_steps=settings.rollout,
        batch_size=settings.minibatch,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        ent_coef=settings.entropy,
        vf_coef=settings.value_weight,
    )
