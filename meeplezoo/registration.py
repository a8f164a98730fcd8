"""The games' ids in our own registry, PettingZoo's and Gymnasium's."""

import gymnasium
import pettingzoo

from meeplezoo.core.game_names import FOLDER_READERS, KNOWN_GAMES


def register_environments(games: list[str]) -> None:
    FOLDER_READERS["data/metadata.json"] = "meeplezoo.datasets.minari_reader:games_of_dataset"
    for game in games:
        KNOWN_GAMES[game] = f"meeplezoo.{game}:rules"
        name, _, version = game.rpartition("_")
        if hasattr(pettingzoo, "register"):  # Older versions have no registry.
            entry_point = f"meeplezoo.{game}:env"
            pettingzoo.register("aec", f"meeplezoo/{name}-{version}", entry_point=entry_point)
        gymnasium.register(
            f"meeplezoo/{name.capitalize()}-{version}",
            entry_point="meeplezoo.wrappers.single:SingleSeatEnv",
            vector_entry_point="meeplezoo.wrappers.vector:SeatVectorEnv",
            kwargs={"game": game},
            # Gymnasium's default wrappers would hide `action_masks()`.
            order_enforce=False,
            disable_env_checker=True,
        )
