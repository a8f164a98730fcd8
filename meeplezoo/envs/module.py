"""The functions that a module such as `basilica_v0` offers, made once for any game."""

from typing import Any

from meeplezoo.core.batch import Batch
from meeplezoo.core.contract import Rules
from meeplezoo.core.game import Game
from meeplezoo.core.positions import read_position
from meeplezoo.core.registry import find_game
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.envs.aec import GameEnv


class GameModule:
    """What `basilica_v0` and `istanbul_v1` offer, for any game.

    In each function, `options` are the game's own, such as `tiles=` or `num_players=`. An unknown
    or invalid one raises `InputError`.
    """

    def __init__(self, rules: Rules) -> None:
        #: The game's `Rules`. `rules.actions` has the text of each action.
        self.rules = find_game(rules)

    def __repr__(self) -> str:
        return f"<game module {self.rules.name}: env, batch, new_game, from_position, symmetries>"

    def env(
        self,
        render_mode: str | None = None,
        *,
        illegal: str = "raise",
        hints: bool = False,
        planes: bool = False,
        entities: bool = False,
        **options: Any,
    ) -> GameEnv:
        """A PettingZoo AEC environment. `GameEnv` describes the arguments."""
        return GameEnv(self.rules.setup(**options), render_mode, illegal, hints, planes, entities)

    def batch(
        self,
        num_games: int,
        seed: int | None = None,
        *,
        restart: bool = True,
        illegal: str = "raise",
        hints: bool = False,
        skip_forced: bool = False,
        threads: int | None = None,
        planes: bool = False,
        entities: bool = False,
        starts: Any = None,
        start_share: float = 1.0,
        scaled: bool = False,
        **options: Any,
    ) -> Batch:
        """Many games at once. `Batch` describes the arguments."""
        return Batch(
            self.rules.setup(**options),
            num_games,
            seed,
            restart=restart,
            illegal=illegal,
            hints=hints,
            skip_forced=skip_forced,
            threads=threads,
            planes=planes,
            entities=entities,
            starts=starts,
            start_share=start_share,
            scaled=scaled,
        )

    def new_game(self, seed: int | None = None, **options: Any) -> Game:
        """One game, dealt from `seed`, or without one at random."""
        return Game.new(self.rules.setup(**options), seed)

    def symmetries(self, **options: Any) -> list[Symmetry]:
        """Every symmetry that the game has with these options, the identity first."""
        state = self.rules.record(self.rules.setup(**options).blank)
        if self.rules.symmetries is None:
            return [Symmetry.identity(self.rules.observation.size, len(self.rules.actions))]
        return self.rules.symmetries(state)

    def from_position(self, position: Any) -> Game:
        """The game that `Game.position()` wrote, or one written by hand.

        :raises InputError: if the position is not one that the rules allow.
        """
        return Game(*read_position(self.rules, position))
