"""Games between agents as a Minari dataset, for offline RL and imitation."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, optional, shown
from meeplezoo.core.game import Observation
from meeplezoo.core.records import Record
from meeplezoo.core.system.files import PathLike
from meeplezoo.datasets.games import DatasetGames
from meeplezoo.datasets.minari_writer import writing_dataset
from meeplezoo.envs.aec import GameEnv

DATASET_FORMAT = 1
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
    home = Path(root or minari.storage.get_dataset_path(""))
    _check_id(dataset_id, home)
    source = DatasetGames(game, agents, games, seed, best_move, threads, options)
    setup = source.setup
    env = GameEnv(setup, hints=hints)
    description = {
        "dataset_id": dataset_id,
        "observation_space": env.observation_space("player_0"),
        "action_space": env.action_space("player_0"),
        "algorithm_name": ", ".join(player.name for player in source.players),
        "description": f"Games of {setup.rules.name}, with one episode for each seat.",
    }
    about = {"format": DATASET_FORMAT, "game": setup.rules.name, "options": setup.options}
    with writing_dataset(home, description, about | {"hints": hints}) as write:
        for played in source.played(progress_bar):
            write([episode for each in played for episode in _episodes(each, hints)])
    return home / dataset_id


def _check_id(dataset_id: str, home: Path) -> None:
    if not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(f"a dataset's id looks like basilica/expert-v0, not {shown(dataset_id)}")
    # Minari takes any folder that holds one called "data" for a dataset, and looks no further.
    if "data" in dataset_id.lower().split("/"):
        raise InputError('no part of a dataset\'s id may be "data", which Minari keeps for itself')
    for namespace in Path(dataset_id).parents[:-1]:
        if (home / namespace / "data").exists():
            raise InputError(f"{home / namespace} is a dataset, so it cannot hold another")
    if (home / dataset_id).exists():
        raise InputError(f"{home / dataset_id} already exists; choose another id")


def _episodes(record: Record, hints: bool) -> Iterator[dict[str, Any]]:
    game = record.start.clone()
    by_seat: list[list[tuple[Observation, int]]] = [[] for _ in record.agents]
    for text in record.actions:
        action = game.rules.action_numbers[text]
        by_seat[game.player].append((game.observe(game.player, hints), action))
        game.play(action)
    for seat, steps in enumerate(by_seat):
        if not steps:
            continue
        views = [*(view for view, _ in steps), game.observe(seat, hints)]
        ends = np.arange(len(steps)) == len(steps) - 1
        yield {
            "seed": game.seed,
            "options": {"seat": seat, "agent": record.agents[seat]},
            "observations": {
                "observation": np.stack([view["observation"] for view in views]),
                "action_mask": np.stack([view["action_mask"] for view in views]),
            },
            "actions": np.array([action for _, action in steps]),
            "rewards": np.where(ends, game.returns()[seat], 0.0),
            "terminations": ends & (not game.is_truncated),
            "truncations": ends & game.is_truncated,
            "infos": {},
        }
