"""Any game as a PettingZoo AEC environment."""

import warnings
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from meeplezoo.core.batch import ILLEGAL_MODES
from meeplezoo.core.contract import Setup
from meeplezoo.core.errors import (
    IllegalActionError,
    InputError,
    NotAnActionError,
    one_of,
    truth,
    unknown,
)
from meeplezoo.core.game import Game, Observation
from meeplezoo.core.history import History, Move
from meeplezoo.core.layout import Layout
from meeplezoo.core.positions import read_position
from meeplezoo.core.starts import warn_of_other_options
from meeplezoo.core.streams import checked_seed, episode_seed
from meeplezoo.render.modes import (
    RENDER_METADATA,
    checked_render_mode,
    close_rendering,
    render_game,
)

_IMMUTABLE = (int, np.integer, str)


class GameEnv(AECEnv):
    """The PettingZoo AEC environment that a game's `env()` makes.

    Seats do not alternate: `agent_selection` names whoever decides next.

    :param render_mode: "ansi" for text, "rgb_array" for pixels, or "human" for a window.
    :param illegal: "raise" refuses an illegal action; "forfeit" ends the game as a loss.
    :param hints: append the game's engineered features to each observation.
    :param planes: observations have the shape of the board.
    :param entities: observations are sets of things, with each action linked to those it touches.
    """

    def __init__(
        self,
        setup: Setup,
        render_mode: str | None = None,
        illegal: str = "raise",
        hints: bool = False,
        planes: bool = False,
        entities: bool = False,
    ) -> None:
        super().__init__()
        rules = setup.rules
        self.setup = setup
        self.metadata = {"name": rules.name, "is_parallelizable": False, **RENDER_METADATA}
        self.render_mode = checked_render_mode(render_mode)
        self.illegal = one_of("illegal mode", illegal, ILLEGAL_MODES)
        self.hints = truth("hints", hints)
        self.planes = truth("planes", planes)
        self.entities = truth("entities", entities)
        #: The observation's named fields, or channels.
        self.layout = rules.layout(hints, planes, entities)
        self.possible_agents = [f"player_{seat}" for seat in range(setup.num_players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        actions = len(rules.actions)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=_box(self.layout), action_mask=spaces.Box(0, 1, (actions,), np.int8)
            )
            for agent in self._seats
        }
        self.state_space = _box(
            rules.observation + (rules.secrets[0] if rules.secrets else Layout([]))
        )
        self._game: Game | None = None
        self._seed: int | None = None  # Drawn at the first reset, so that copies differ.
        self._episode = 0
        self._warned = False

    @property
    def game(self) -> Game:
        """The game in progress. Play on a `clone()` of it, not on it."""
        if self._game is None:
            raise gymnasium.error.ResetNeeded("call reset() before using the environment")
        return self._game

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal the game of `seed`, or with none the next of the series that the last seed began.

        `options={"position": ...}` starts from a position, and the seed deals whatever that omits.
        Other options are ignored.

        :raises InputError: for a position that is over, or is for another number of players.
        """
        if seed is None and self._seed is not None:
            series, episode = self._seed, self._episode + 1
        else:
            series, episode = checked_seed(seed), 0
        dealt = _seed_in_series(series, episode)
        if options and options.get("position") is not None:
            game = game_to_resume(self.setup, options["position"], dealt)
        else:
            game = Game.new(self.setup, dealt)
        self._game, self._seed, self._episode = game, series, episode
        # The actions are only noted here, and played again when someone asks for the history.
        self._history = History(game)
        self._actions: list[Any] = []
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[game.player]
        self._skip_agent_selection = None
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        """The int8 `observation`, of `layout.shape`, and the `action_mask`, of (actions).

        The mask is all zeros unless this agent decides now.
        """
        if agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return self.game.observe(self._seats[agent], self.hints, self.planes, self.entities)

    def history(self, agent: str) -> tuple[Move, ...]:
        """The moves since the reset as this agent saw them, with public rolls and its own draws."""
        if agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        self.game  # noqa: B018 (raises before the first reset)
        for action in self._actions[len(self._history) :]:
            self._history.play(action)
        return self._history.seen_by(self._seats[agent])

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The deciding agent's observation, reward, termination, truncation and info.

        At the game's end, the info has the agent's `score`.
        """
        game, agent = self.game, self.agent_selection
        return (
            game.observe(self._seats[agent], self.hints, self.planes, self.entities)
            if observe
            else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self.game  # noqa: B018 (raises before the first reset)
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        """Make an action, given as its number or its text. After the end, give None.

        :raises IllegalActionError: unless `illegal` is "forfeit". The game does not change.
        """
        game = self.game
        if game.is_over:
            self._retire(action)
            return
        try:
            game.play(action)
        except IllegalActionError as error:
            if self.illegal == "raise" or isinstance(error, NotAnActionError):
                raise
            self._forfeit(error)
        else:  # An array may be written to again, so its number is taken now.
            self._actions.append(action if isinstance(action, _IMMUTABLE) else action.item())
        if game.is_over:
            self._hand_out_results()
        self.agent_selection = self.possible_agents[game.player]
        if self.render_mode == "human":
            self.render()

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("the game is over; call reset()")
        if action is not None:
            raise IllegalActionError("the game is over, so the only legal action is None")
        self._was_dead_step(None)

    def _forfeit(self, error: IllegalActionError) -> None:
        self.game.forfeit()
        self.infos[self.agent_selection]["illegal_action"] = True
        if not self._warned:
            self._warned = True
            warnings.warn(f"the game is forfeited: {error}", stacklevel=3)

    def _hand_out_results(self) -> None:
        game = self.game
        for agent, reward, score in zip(self.agents, game.returns(), game.scores(), strict=True):
            self.rewards[agent] = reward
            self._cumulative_rewards[agent] += reward
            self.truncations[agent] = game.is_truncated
            self.terminations[agent] = not game.is_truncated
            self.infos[agent]["score"] = score

    def state(self) -> NDArray[np.int8]:
        """The full state, hidden parts included, for central critics."""
        return self.game.full_state()

    def render(self) -> Any:
        """Text, pixels of (height, width, 3) or a window, by `render_mode`."""
        return render_game(self.game, self.render_mode)

    def close(self) -> None:
        close_rendering(self.render_mode)


def game_to_resume(setup: Setup, position: Any, seed: int = 0) -> Game:
    game = Game(*read_position(setup.rules, position, seed))
    if game.num_players != setup.num_players:
        raise InputError(
            f"the position has {game.num_players} players, and this environment {setup.num_players}"
        )
    if game.is_over:
        raise InputError("the position is of a game that is over")
    warn_of_other_options("the position", game, setup)
    return game


def _seed_in_series(seed: int, episode: int) -> int:
    return (
        int(episode_seed(np.array([seed], np.uint64), 0, np.array([episode]))[0])
        if episode
        else seed
    )


def _box(layout: Layout) -> spaces.Box:
    return spaces.Box(layout.low, layout.high, dtype=np.int8)
