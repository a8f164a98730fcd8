"""What an agent is."""

import abc
import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meeplezoo.agents.analysis import Analysis, Weighing
from meeplezoo.agents.decisions import Decisions, redrawn
from meeplezoo.core.batch import Batch, Indices, batch_of_one, first_illegal
from meeplezoo.core.errors import IllegalActionError, InputError, printable, real_number, shown
from meeplezoo.core.game import Game
from meeplezoo.core.history import Move
from meeplezoo.core.streams import checked_seed, derive_all

_TRIALS = 32
_METHODS = frozenset(
    ("act", "weigh", "choose", "analyse", "actions", "warm_up", "win_chance", "search")
)


class _NameOfClass:
    """A default that an instance or a subclass may replace by plain assignment."""

    def __get__(self, agent: Any, kind: type) -> str:
        if agent is None:  # Or a dataclass would take it for the default of its field `name`.
            raise AttributeError("name")
        return kind.__name__


class Agent(abc.ABC):
    """A player. A subclass needs only `act`."""

    #: What results call it. By default it is the name of its class.
    name: str = _NameOfClass()  # type: ignore[assignment]
    #: For a checkpoint: the game's options in training, and the decisions it was trained on.
    trained_with: dict[str, Any] = {}  # noqa: RUF012
    trained_for: int | None = None
    #: For a user's network: the version of the game that it was trained on.
    trained_on: str | None = None
    #: Whether to fill `decisions.history`, which takes time.
    wants_history: bool = False

    # For those of our agents that pass decisions on to a user's function.
    _calls_user: bool = False
    _skips_forced: bool = False
    _has_memory: bool = False
    _why_illegal: str = ""

    def __repr__(self) -> str:
        return printable(f"<agent {self.name}>")

    @abc.abstractmethod
    def act(self, decisions: Decisions) -> Indices:
        """(decisions): one legal action for each of `decisions.games`."""

    def warm_up(self, game: Game) -> None:  # noqa: B027
        """Compile now, where that would hold up the first decision for long."""

    def choose(
        self, game: Game, seed: int | None = None, new: bool = True, history: Sequence[Move] = ()
    ) -> int:
        """The action for one game.

        :param new: tells an agent with a memory to start afresh.
        :param history: the moves so far as the deciding seat saw them, as from `env.history`.
        :raises IllegalActionError: if the agent answers with an illegal action.
        """
        decision = _one_decision(game, seed, new, history, "choose")
        return int(legal_answers(self, decision)[0])

    def analyse(self, game: Game, seed: int | None = 0, history: Sequence[Move] = ()) -> Analysis:
        """Each legal action's figures, from what the deciding seat sees."""
        decision = _one_decision(game, seed, True, history, "analyse")
        return Analysis.of(self.name, game, self.weigh(handed_to(self, decision)))

    def win_chance(self, game: Game, value: float) -> float:
        """The deciding seat's, for a value from `analyse`."""
        value = checked_value(game, value)
        return min(1.0, max(0.0, (1 + value * (game.num_players - 1)) / game.num_players))

    def weigh(self, decision: Decisions) -> Weighing:
        """The figures behind `analyse`, for one decision: a policy, and values if it has any.

        By default the agent is asked many times, and its policy is the share of each answer.
        This is not `Rules.weigh`, which is a game's prior for tree search.
        """
        trials, games = Batch(decision.batch.setup, _TRIALS, 0), np.arange(_TRIALS)
        trials.states[:] = decision.batch.states[decision.games]
        noise, new = derive_all(decision.noise, games), np.ones(_TRIALS, np.bool_)
        trials = trials.resample(seed=int(noise[0]))
        # The first trial is the decision itself, so that it is answered as `choose` answers it.
        trials.states[0], noise[0] = decision.batch.states[decision.games[0]], decision.noise[0]
        history = None if decision.history is None else [decision.history[0]] * _TRIALS
        asked = Decisions(trials, games, noise, new, history)
        picks = as_actions(
            self, self.act(dataclasses.replace(asked, batch=trials.clone())), _TRIALS
        )
        require_legal(self, asked, picks)
        shares = np.bincount(picks, minlength=len(trials.rules.actions)) / _TRIALS
        return Weighing(shares, favourite=int(picks[0]))

    def actions(self, batch: Batch, seed: int | None = None, new: ArrayLike = False) -> Indices:
        """The action for each game of a batch, ready for `step`. It is 0 where the game is over.

        :param seed: of the agent's own chance. Give another at each step, or none.
        :param new: where an agent with a memory is to start afresh, for all games or for each.
        """
        if np.shape(new) not in ((), (len(batch),)):
            raise InputError(f"new must be one truth value, or one for each of {len(batch)} games")
        games, actions = np.flatnonzero(~batch.is_over), np.zeros(len(batch), np.int64)
        if len(games):
            noise = derive_all(checked_seed(seed), games)
            afresh = np.broadcast_to(np.asarray(new, np.bool_), len(batch))[games]
            history = [()] * len(games) if self.wants_history else None
            actions[games] = legal_answers(self, Decisions(batch, games, noise, afresh, history))
        return actions


def is_outside(agent: Agent) -> bool:
    """Whether a user wrote any of its methods: in a subclass, or on the object itself."""
    is_ours = type(agent).__module__.startswith("meeplezoo.")
    return not is_ours or any(callable(vars(agent).get(name)) for name in _METHODS)


def runs_users_code(agent: Agent) -> bool:
    return is_outside(agent) or agent._calls_user


def handed_to(agent: Agent, decisions: Decisions) -> Decisions:
    """Our own agents redraw a game before they read it, so they are spared the copy."""
    return redrawn(decisions) if is_outside(agent) else decisions


def answers(agent: Agent, decisions: Decisions) -> Indices:
    """The one way to ask an agent about real games. Its actions may be illegal."""
    if not runs_users_code(agent):
        return agent.act(decisions)
    try:
        return as_actions(agent, agent.act(handed_to(agent, decisions)), len(decisions.games))
    except SystemExit as error:  # Or the program would seem to have ended well.
        raise InputError(f"agent {agent.name} called sys.exit") from error


def legal_answers(agent: Agent, decisions: Decisions) -> Indices:
    actions = answers(agent, decisions)
    if runs_users_code(agent):
        require_legal(agent, decisions, actions)
    return actions


def require_legal(agent: Agent, decisions: Decisions, actions: Indices) -> None:
    batch, games = decisions.batch, decisions.games
    if (row := first_illegal(batch, games, actions)) is not None:
        refusal = batch.game(games[row]).refusal(int(actions[row]))
        complaint = agent._why_illegal or f"chose an {refusal}"
        raise IllegalActionError(f"agent {agent.name} {complaint}")


def as_actions(agent: Agent, answer: Any, count: int) -> Indices:
    actions = np.asarray(answer)
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise InputError(
            f"agent {agent.name} must return one integer for each of the {count} games "
            f"it was given, not {shown(answer)}"
        )
    return actions.astype(np.int64)


def checked_value(game: Game, value: Any) -> float:
    _require_game(game)
    if value is None:
        raise InputError(
            "there is no chance of winning without a value; an analysis has none if its agent is "
            "rule-based, or if a search had only one legal action"
        )
    return real_number("value", value, -math.inf, math.inf)


def _require_game(game: Game) -> None:
    if not isinstance(game, Game):
        raise InputError(f"give a Game, such as env.unwrapped.game, not {shown(game)}")


def _one_decision(
    game: Game, seed: int | None, new: bool, history: Sequence[Move], verb: str
) -> Decisions:
    _require_game(game)
    if game.is_over:
        raise InputError(f"the game is over, so there is nothing to {verb}")
    noise = derive_all(checked_seed(seed), 0)
    return Decisions(batch_of_one(game), np.zeros(1, np.int64), noise, np.full(1, new), [history])
