"""The games' ids in PettingZoo's and Gymnasium's registries."""

import gymnasium
import pettingzoo

from meeplezoo.core.game_names import game_names


def register_environments() -> None:
    for game in game_names():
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
