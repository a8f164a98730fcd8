"""The positions of a Minari dataset that we made, to begin games from."""

from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

from meeplezoo.core.errors import GameError, InputError, optional
from meeplezoo.core.game import Game
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import read_json


def games_of_dataset(dataset: Path) -> Iterator[Game]:
    """Each game is played again from its seed, with the actions of its seats' episodes."""
    optional("minari", "dataset")
    folder = dataset / "data"
    metadata = Document(read_json(folder / "metadata.json", "dataset"), f"dataset {dataset}")
    # Without the spaces, Minari would import and make an environment that the file names.
    for key in ("meeplezoo", "observation_space", "action_space"):
        metadata.require(metadata.has(key), "it was not made by meeplezoo")
    about = metadata.part("meeplezoo")
    setup = find_game(about.text("game")).stored_setup(about.get("options", {}))
    try:
        for seed, by_seat in _actions_of_dataset(folder).items():
            game = Game.new(setup, seed)
            while not game.is_over and by_seat.get(game.player):
                yield game
                game.play(by_seat[game.player].popleft())
    except GameError:
        raise
    # Minari and h5py check nothing, so damage shows as whichever of these it runs into.
    except (OSError, LookupError, ValueError, TypeError, AssertionError, RuntimeError) as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"dataset {dataset} is incomplete or damaged: {reason}") from None


def _actions_of_dataset(folder: Path) -> dict[int, dict[int, deque[int]]]:
    """By the game's seed, and then by seat."""
    from minari.dataset.minari_storage import MinariStorage

    storage = MinariStorage.read(folder)
    numbers, actions = range(storage.total_episodes), defaultdict[int, dict[int, deque[int]]](dict)
    for labels, episode in zip(
        storage.get_episode_metadata(numbers), storage.get_episodes(numbers), strict=True
    ):
        actions[int(labels["seed"])][int(labels["options"]["seat"])] = deque(episode["actions"])
    return actions
