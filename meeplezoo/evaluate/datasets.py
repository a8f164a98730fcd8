"""Games between agents as a Minari dataset, for offline RL and imitation."""

import contextlib
import os
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.agents.seating import Seating
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, optional, shown
from meeplezoo.core.files import PathLike
from meeplezoo.core.registry import find_game
from meeplezoo.envs.aec import GameEnv
from meeplezoo.evaluate.matches import deal_seeds, deals_for

DATASET_FORMAT = 1
_GAMES_AT_ONCE = 64
_ROOT = "MINARI_DATASETS_PATH"
_DATASET_ID = re.compile(r"(\w[-\w]+/)*[-\w]+-v\d+", re.ASCII)


def make_dataset(
    game: str | Rules,
    agents: Sequence[Any],
    dataset_id: str,
    *,
    root: PathLike | None = None,
    games: int = 100,
    seed: int = 0,
    best_move: bool = False,
    hints: bool = False,
    threads: int | None = None,
    progress_bar: bool = False,
    **options: Any,
) -> Path:
    """One episode for each seat of each game. Returns the dataset's folder.

    :param agents: one for every seat, or one for each. They move on one seat after each game.
    :param root: the folder of datasets; by default Minari's own.
    """
    minari = optional("minari", "dataset")
    setup = find_game(game).setup(**options)
    if not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(f"a dataset's id looks like basilica/expert-v0, not {shown(dataset_id)}")
    if len(agents) not in (1, setup.num_players):
        raise InputError(f"name one agent, or one for each of the {setup.num_players} seats")
    players = [make_agent(agent, setup.rules, best_move) for agent in agents]
    seeds = deal_seeds(seed, deals_for(games, 1), held_out=False)
    home = Path(root or minari.storage.get_dataset_path(""))
    if (home / dataset_id).exists():
        raise InputError(f"{home / dataset_id} already exists; choose another id")
    home.mkdir(parents=True, exist_ok=True)
    env = GameEnv(setup, hints=hints)
    # Built aside and then moved, so that an interrupted run leaves no half of a dataset.
    with tempfile.TemporaryDirectory(prefix=".", dir=home) as draft, _datasets_in(draft):
        dataset = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            observation_space=env.observation_space("player_0"),
            action_space=env.action_space("player_0"),
            algorithm_name=", ".join(player.name for player in players),
            description=f"Games of {setup.rules.name}, with one episode for each seat.",
            data_format="hdf5",
        )
        about = {"format": DATASET_FORMAT, "game": setup.rules.name, "options": setup.options}
        dataset.storage.update_metadata({"meeplezoo": about | {"hints": hints}})
        for first in tqdm(
            range(0, len(seeds), _GAMES_AT_ONCE), disable=not progress_bar, leave=False
        ):
            episodes = _episodes(
                setup, players, seeds[first : first + _GAMES_AT_ONCE], first, hints, threads
            )
            dataset.update_dataset_from_buffer(
                [minari.data_collector.EpisodeBuffer(**episode) for episode in episodes]
            )
        (home / dataset_id).parent.mkdir(parents=True, exist_ok=True)
        os.rename(Path(draft, dataset_id), home / dataset_id)
    return home / dataset_id


@contextlib.contextmanager
def _datasets_in(folder: str) -> Iterator[None]:
    """Minari cannot write to a relative path."""
    before, os.environ[_ROOT] = os.environ.get(_ROOT), os.path.abspath(folder)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="minari")  # It asks for an author's address.
            yield
    finally:
        del os.environ[_ROOT]
        os.environ.update({} if before is None else {_ROOT: before})


def _episodes(
    setup: Setup, players: list[Agent], seeds: Any, first: int, hints: bool, threads: int | None
) -> Iterator[dict[str, Any]]:
    games, seats = np.arange(len(seeds)), np.arange(setup.num_players)
    batch = Batch(setup, len(seeds), 0, restart=False, hints=hints, threads=threads)
    batch.deal(seeds=seeds)
    seating = Seating(batch, dict(enumerate(players)))
    seating.sit(games, (seats - first - games[:, None]) % len(players))
    decisions: list[list[list[Any]]] = [[[] for _ in seats] for _ in games]

    def watch(chosen: Indices, actions: Indices) -> None:
        for game, seat, *step in zip(
            chosen, batch.player[chosen], *batch.observe(chosen), actions, strict=True
        ):
            decisions[game][seat].append(step)

    while seating.play_round(watch):
        pass
    for game, by_seat in enumerate(decisions):
        final = batch.game(game)
        for seat, steps in enumerate(by_seat):
            if not steps:
                continue
            observations, masks, actions = zip(*steps, strict=True)
            last, ends = final.observe(seat, hints), np.arange(len(steps)) == len(steps) - 1
            yield {
                "seed": final.seed,
                "options": {"seat": seat, "agent": players[seating.seats[game, seat]].name},
                "observations": {
                    "observation": np.stack([*observations, last["observation"]]),
                    "action_mask": np.stack([*masks, last["action_mask"]]),
                },
                "actions": np.array(actions),
                "rewards": np.where(ends, final.returns()[seat], 0.0),
                "terminations": ends & (not final.is_truncated),
                "truncations": ends & final.is_truncated,
                "infos": {},
            }
