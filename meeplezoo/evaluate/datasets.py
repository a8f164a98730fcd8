"""Games between agents as a Minari dataset, for offline RL and imitation."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import version_for
from meeplezoo.agents.seating import Seating
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, optional, shown
from meeplezoo.core.files import PathLike
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.registry import find_game
from meeplezoo.core.terminal import ProgressBar
from meeplezoo.envs.aec import GameEnv
from meeplezoo.evaluate.matches import deal_seeds, deals_for
from meeplezoo.evaluate.minari_files import writing_dataset

DATASET_FORMAT = 1
_GAMES_AT_ONCE = 64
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
    rules = find_game(game)
    seats = rules.setup(**options).num_players
    if len(agents) not in (1, seats):
        raise InputError(f"name one agent, or one for each of the {seats} seats")
    home = Path(root or minari.storage.get_dataset_path(""))
    _check_id(dataset_id, home)
    players = [make_agent(agent, rules, best_move) for agent in agents]
    setup = version_for(game, players).setup(**options)
    seeds = deal_seeds(seed, deals_for(games, 1), held_out=False)
    threads, env = checked_threads(threads), GameEnv(setup, hints=hints)
    description = {
        "dataset_id": dataset_id,
        "observation_space": env.observation_space("player_0"),
        "action_space": env.action_space("player_0"),
        "algorithm_name": ", ".join(player.name for player in players),
        "description": f"Games of {setup.rules.name}, with one episode for each seat.",
    }
    about = {"format": DATASET_FORMAT, "game": setup.rules.name, "options": setup.options}
    with (
        writing_dataset(home, description, about | {"hints": hints}) as write,
        ProgressBar("playing", len(seeds), progress_bar) as bar,
    ):
        for first in range(0, len(seeds), _GAMES_AT_ONCE):
            chunk = seeds[first : first + _GAMES_AT_ONCE]
            write(list(_episodes(setup, players, chunk, first, hints, threads)))
            bar.advance(len(chunk))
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
