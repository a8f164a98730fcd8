"""`train`: from settings to a run folder."""

import contextlib
import dataclasses
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, configure

from meeplezoo.agents import make_agent
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.files import PathLike
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.registry import find_game
from meeplezoo.core.streams import derive_all
from meeplezoo.models.checkpoint import load_checkpoint
from meeplezoo.models.networks import Network, build_network
from meeplezoo.train import distributed
from meeplezoo.train.checkpointing import Keeper, Milestone
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.league import League
from meeplezoo.train.ppo.learner import SelfPlayPPO
from meeplezoo.train.self_play import Arena
from meeplezoo.train.settings import Settings, read_config

_FREE_ON_RESUME = ("threads", "device", "save_seconds")
_UNLIMITED_STEPS = 2**62


@dataclass(frozen=True)
class Run:
    folder: Path
    #: False if it was stopped early; `resume=True` goes on from there.
    finished: bool
    steps: int
    seconds: float
    milestones: list[Milestone]
    model: SelfPlayPPO


def train(
    game: str | Rules,
    out: PathLike,
    *,
    config: PathLike | None = None,
    resume: bool = False,
    callback: BaseCallback | Sequence[BaseCallback] | None = None,
    progress_bar: bool = True,
    **settings: Any,
) -> Run:
    """Train an agent by self-play. Ctrl-C and SIGTERM save the run and end it early.

    :param out: the run folder. It must be new or empty, unless `resume` is set.
    :param config: a TOML file of settings.
    :param callback: Stable-Baselines3 callbacks.
    :param settings: any of `Settings`. They win over the file, which wins over the game's defaults.
    """
    rules, folder = find_game(game), RunFolder(out)
    asked = [read_config(config) if config is not None else {}, settings]
    chosen = _resumed(rules, folder, asked) if resume else _fresh(rules, folder, asked)
    theirs = [callback] if isinstance(callback, BaseCallback) else list(callback or ())
    with distributed.joined(), _torch_threads(chosen), contextlib.ExitStack() as held:
        keeper = _assemble(rules, chosen, folder, progress_bar)
        learner, leads = keeper.learner, distributed.rank() == 0
        if not folder.resume.exists():
            _inherit_weights(learner.network, chosen)
        distributed.gathered(
            None
        )  # Every rank has seen the folder before the first one writes to it.
        if leads:
            held.enter_context(folder.locked())
        if resume and folder.resume.exists():
            keeper.restore()
        elif leads and not resume:
            folder.require_unused()
            folder.write_settings(rules.name, chosen)
        if leads:
            folder.tidy([milestone.steps for milestone in keeper.milestones])
        learner.set_logger(
            configure(str(folder.logs), ["tensorboard"]) if leads else Logger(None, [])
        )
        held.callback(learner.logger.close)
        if not keeper.finished:
            with _stopping_on_signals(keeper):
                learner.learn(_UNLIMITED_STEPS, [keeper, *theirs], reset_num_timesteps=False)
    return Run(
        folder.path,
        keeper.finished,
        learner.num_timesteps,
        keeper.seconds,
        keeper.milestones,
        learner,
    )


def _fresh(rules: Rules, folder: RunFolder, asked: list[dict[str, Any]]) -> Settings:
    folder.require_unused()
    defaults = [_game_defaults(rules)]
    if (source := Settings.layered(*asked).start_from) is not None:
        start = load_checkpoint(source, rules)
        network = {"network": start.network.kind, "network_options": start.network.options}
        defaults.append(network | {"options": start.options})
    return _with_options_checked(rules, Settings.layered(*defaults, *asked))


def _inherit_weights(network: Network, settings: Settings) -> None:
    if settings.start_from is None:
        return
    start = load_checkpoint(settings.start_from, network.rules).network
    if (start.kind, start.options) != (network.kind, network.options):
        raise InputError(
            f"start_from holds another network than the one asked for: {start.kind} with "
            f"{start.options}; leave out network and network_options"
        )
    network.load_state_dict(start.state_dict())


def _game_defaults(rules: Rules) -> dict[str, Any]:
    baseline = "greedy" if "greedy" in rules.policies else "random"
    return {"opponents": [baseline], "evaluate_against": baseline, **rules.training}


def _resumed(rules: Rules, folder: RunFolder, asked: list[dict[str, Any]]) -> Settings:
    game, stored = folder.read_settings()
    if game != rules.name:
        raise InputError(f"the run at {folder.path} is of {shown(game)}, not {rules.name}")
    begun = Settings.layered(stored)
    chosen = _with_options_checked(rules, Settings.layered(stored, *asked))
    for name, value in dataclasses.asdict(begun).items():
        if name not in _FREE_ON_RESUME and getattr(chosen, name) != value:
            raise InputError(
                f"the run began with {name}={shown(value)}, and keeps that when resumed"
            )
    return chosen


def _with_options_checked(rules: Rules, settings: Settings) -> Settings:
    """Options are stored in full, so that a run does not depend on the files they came from."""
    variants = [setup.options for setup in _setups(rules, settings)] if settings.variants else []
    return dataclasses.replace(
        settings, options=rules.setup(**settings.options).options, variants=variants
    )


def _setups(rules: Rules, settings: Settings) -> list[Setup]:
    return [rules.setup(**settings.options | variant) for variant in settings.variants or [{}]]


def _assemble(rules: Rules, settings: Settings, folder: RunFolder, progress_bar: bool) -> Keeper:
    """Everything that can refuse the settings happens here, before the folder is made."""
    _check_device(settings.device)
    setups = _setups(rules, settings)
    if len(setups) > settings.games:
        raise InputError("games must be at least the number of variants")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = build_network(rules, settings.network, **settings.network_options)
    judge = make_agent(settings.evaluate_against, rules, best_move=True)
    league = League(settings.opponents, lambda name: make_agent(name, rules))
    for member in range(len(settings.opponents)):
        league.agent(member)
    seeds = derive_all(derive_all(settings.seed, distributed.rank()), np.arange(len(setups)))
    arenas = [
        Arena(
            setup,
            settings.games // len(setups),
            int(seed),
            network.hints,
            league,
            settings.league,
        )
        for setup, seed in zip(setups, seeds, strict=True)
    ]
    for arena in arenas:
        arena.compile()
    return Keeper(SelfPlayPPO(network, arenas, settings), folder, league, judge, progress_bar)


def _check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"cannot use the device {shown(name)}: {str(error).splitlines()[0]}"
        ) from None


@contextlib.contextmanager
def _torch_threads(settings: Settings) -> Iterator[None]:
    before = torch.get_num_threads()
    share = max(1, checked_threads(None) // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    torch.set_num_threads(settings.threads or share)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def _stopping_on_signals(keeper: Keeper) -> Iterator[None]:
    """The first signal ends the run after this update; a second ends it at once."""

    def request_stop(*_: Any) -> None:
        if keeper.stop_requested:
            raise KeyboardInterrupt
        keeper.stop_requested = True

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, request_stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
