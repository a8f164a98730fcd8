"""From settings to the parts of a run."""

import os
from pathlib import Path

import torch

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import DivergedError, InputError
from meeplezoo.core.jit.threads import cores, threads_in_environment, was_forked_with_torch
from meeplezoo.core.starts import Starts
from meeplezoo.core.system.limits import require_memory
from meeplezoo.core.system.terminal import remark
from meeplezoo.models.activations import activation_bytes
from meeplezoo.models.checkpoint import Checkpoint, checkpoint_bytes
from meeplezoo.models.devices import is_quick_at_bfloat16
from meeplezoo.models.export import NetworkModel
from meeplezoo.models.networks import Network, build_network, outline_network
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train.choosing import setups_of
from meeplezoo.train.league import League
from meeplezoo.train.learners import AlgorithmLearner, Learner, learner_class
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

# The weights and the optimiser's two moments, with room for SOAP's bases.
_SAVED_COPIES_OF_WEIGHTS = 4


def threads_of_rank(settings: Settings) -> int:
    if was_forked_with_torch():
        if (settings.threads or 1) > 1:
            remark("threads has no effect: a process that was forked after torch loaded uses one")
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
    opponents: dict[str, Agent] | None = None,
    teacher: Agent | None = None,
) -> tuple[Learner, SelfPlay]:
    """`opponents` and `teacher` are the agents that the settings of those names mean."""
    setups, learner = setups_of(rules, settings), learner_class(settings.algorithm)
    if len(setups) > settings.games:
        raise InputError("games must be at least the number of variants")
    network = _network(rules, settings, start)
    needed = learner.bytes_needed(network, settings)
    if device.type != "cuda":  # Only that has a memory of its own.
        needed += _activation_bytes(network, settings)
    require_memory(needed, sizes_in_words(settings))
    network.to(device)

    def load_member(name: str) -> Agent:
        if name in settings.opponents:
            return opponents[name] if opponents else make_agent(name, rules, device=str(device))
        return make_agent(Path(name), rules, device=str(device))  # One of the run's checkpoints.

    league = League(settings.opponents, load_member)
    hints = network.hints and learner is AlgorithmLearner  # The others observe by themselves.
    games = SelfPlay(setups, league, settings, threads, starts, hints, teacher)
    games.compile()
    return learner(network, games, settings), games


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


def as_model(checkpoint: Checkpoint, settings: Settings) -> NetworkModel:
    """With the run's settings, for callbacks to read and for stock `learn` to go on with."""
    ppo = settings if settings.algorithm == "ppo" else Settings()
    return NetworkModel.around(
        checkpoint,
        learning_rate=settings.learning_rate,
        n_steps=settings.rollout,
        batch_size=settings.minibatch,
        n_epochs=settings.epochs,
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        clip_range=ppo.clip_range,
        ent_coef=ppo.entropy,
        vf_coef=ppo.value_weight,
    )
