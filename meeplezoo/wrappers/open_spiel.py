"""The games in OpenSpiel. Importing this registers each, as `meeplezoo_basilica_v0` and so on."""

from typing import Any, NoReturn

import numpy as np

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, optional, shown
from meeplezoo.core.game import Game
from meeplezoo.core.game_names import game_names
from meeplezoo.core.registry import find_game

pyspiel = optional("pyspiel", "peers")

# All of a game's chance follows from its seed, so the only chance nodes are the seed's bytes.
_SEED_BYTES, _OUTCOMES = 4, 256
# OpenSpiel sizes lists by a game's greatest length, which rules do not state. So, as its own games
# do, we end a game in a draw there.
_MOST_MOVES = 1_000_000


class SpielGame(pyspiel.Game):  # type: ignore[name-defined]
    """Its parameters are those of the game's options that are numbers or names."""

    rules: Rules

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        self.setup = self.rules.setup(**parameters or {})
        about = pyspiel.GameInfo(
            num_distinct_actions=len(self.rules.actions),
            max_chance_outcomes=_OUTCOMES,
            num_players=self.setup.num_players,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=_MOST_MOVES,
        )
        super().__init__(_game_type(self.rules), about, parameters or {})

    def __reduce__(self) -> tuple[Any, ...]:
        """Through this module, so that another process registers the games before it loads one."""
        return _load_game, (self.get_type().short_name, self.get_parameters())

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return _SEED_BYTES

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer | None":
        """None, as OpenSpiel expects, for any kind but what one seat sees now."""
        if isinstance(kind, dict):  # `make_observer(parameters)` passes no kind.
            kind, parameters = None, kind
        if parameters:
            raise InputError(f"observations take no parameters, not {shown(parameters)}")
        is_seats_view = kind is None or (
            kind.public_info
            and not kind.perfect_recall
            and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        return _Observer(self.rules) if is_seats_view else None


class SpielState(pyspiel.State):  # type: ignore[name-defined]
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._seed: list[int] = []
        #: None until the seed has been drawn.
        self.game: Game | None = None

    def current_player(self) -> int:
        if self.game is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.game.player

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(byte, 1 / _OUTCOMES) for byte in range(_OUTCOMES)]

    def _legal_actions(self, player: int) -> list[int]:
        return self.game.legal_actions() if self.game else []

    def _apply_action(self, action: int) -> None:
        if self.game is not None:
            self.game.play(action)
            return
        self._seed.append(action)
        if len(self._seed) == _SEED_BYTES:
            self.game = Game.new(self.get_game().setup, int.from_bytes(bytes(self._seed)))

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed byte {action}"
        return self.get_game().rules.actions[action]

    def is_terminal(self) -> bool:
        if self.game is None:
            return False
        return self.game.is_over or self.move_number() >= _SEED_BYTES + _MOST_MOVES

    def information_state_string(self, player: int | None = None) -> NoReturn:
        raise InputError("these games give observations, and no information states")

    information_state_tensor = information_state_string

    def returns(self) -> list[float]:
        return self.game.returns() if self.game else [0.0] * self.num_players()

    def resample_from_infostate(self, player: int, sampler: Any) -> "SpielState":
        """For ISMCTS. The copy's history does not lead to it."""
        twin = self.clone()
        twin.game = self.game and self.game.resample(player, int(sampler() * 2**53))
        return twin

    def __str__(self) -> str:
        return self.game.text() if self.game else f"seed {self._seed}"


class _Observer:
    def __init__(self, rules: Rules) -> None:
        self._layout = rules.observation
        self.tensor = np.zeros(self._layout.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        game = state.game
        self.tensor[:] = self._layout.scaled(game.observe(player)["observation"]) if game else 0

    def string_from(self, state: SpielState, player: int) -> str:
        """The observation's bytes, since a search keys its nodes by this."""
        return state.game.observe(player)["observation"].tobytes().hex() if state.game else ""


def _load_game(name: str, parameters: dict[str, Any]) -> SpielGame:
    return pyspiel.load_game(name, parameters)


def _game_type(rules: Rules) -> Any:
    options, kinds = rules.setup().options, pyspiel.GameType
    return kinds(
        short_name=f"meeplezoo_{rules.name}",
        long_name=f"meeplezoo's {rules.name}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=rules.state["scores"].shape[0],
        min_num_players=2,
        provides_information_state_string=False,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={k: v for k, v in options.items() if isinstance(v, int | str)},
    )


for _rules in map(find_game, game_names()):
    pyspiel.register_game(_game_type(_rules), type("SpielGame", (SpielGame,), {"rules": _rules}))
