"""`evaluate`: one agent against some opponents."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import make_agents, version_for
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError
from meeplezoo.core.files import PathLike
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.registry import find_game
from meeplezoo.core.streams import checked_seed
from meeplezoo.core.terminal import ProgressBar
from meeplezoo.evaluate.matches import deals_for, new_record_folder, play_match
from meeplezoo.evaluate.results import Match

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Evaluation:
    setup: Setup
    seed: int
    results: list[Match]
    #: True if Ctrl-C or SIGTERM cut it short.
    partial: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "format": RESULTS_FORMAT,
            "game": self.setup.rules.name,
            "options": self.setup.options,
            "seed": self.seed,
            "partial": self.partial,
            "results": [match.to_json() for match in self.results],
        }


def evaluate(
    game: str | Rules,
    agent: Any,
    against: Any = None,
    *,
    games: int = 1000,
    seed: int = 0,
    best_move: bool = True,
    threads: int | None = None,
    record: PathLike | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    **options: Any,
) -> Evaluation:
    """Play an agent against each opponent in turn, on deals that training never sees.

    :param agent: anything that `make_agent` takes. So is `against`, or a list of such;
        by default `random` and `greedy`.
    :param games: against each opponent, rounded up so that each deal is played from every seat.
    :param best_move: networks play their most likely action. Otherwise they sample.
    :param record: a new folder for a record of each game.
    :param device: the torch device of the networks that are named.
    :param options: the game's. Those left out are the ones that the agent was trained with.
    """
    rules = find_game(game)
    rules.setup(**options)
    if against is None:
        against = list(dict.fromkeys(["random", rules.baseline]))
    opponents = against if isinstance(against, list | tuple) else [against]
    if not opponents:
        raise InputError("name at least one opponent")
    player, *others = make_agents([agent, *opponents], rules, best_move, device)
    pairs = [(player, other) for other in others]
    rules = version_for(game, [agent for pair in pairs for agent in pair])
    setup = rules.setup(**player.trained_with | options)
    return play_pairs(setup, pairs, games, seed, threads, record, progress_bar)


def play_pairs(
    setup: Setup,
    pairs: Sequence[tuple[Agent, Agent]],
    games: int,
    seed: int,
    threads: int | None,
    record: PathLike | None,
    progress_bar: bool,
) -> Evaluation:
    seed, threads = checked_seed(seed), checked_threads(threads)
    total = len(pairs) * deals_for(games, setup.num_players) * setup.num_players
    folder = None if record is None else new_record_folder(record)
    results, partial = [], True
    with contextlib.suppress(KeyboardInterrupt), ProgressBar("playing", total, progress_bar) as bar:
        for number, (agent, opponent) in enumerate(pairs):
            match = play_match(
                *(setup, agent, opponent, games, seed),
                threads=threads,
                record_as=folder and folder / f"match{number:03d}",
                on_games=bar.advance,
            )
            if match.games:
                results.append(match)
            if match.partial:
                break
        else:
            partial = False
    return Evaluation(setup, seed, results, partial)
