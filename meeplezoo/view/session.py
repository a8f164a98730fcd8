"""A game between one person and some agents, as the page or a terminal sees and changes it."""

import dataclasses
import random
from collections.abc import Sequence
from typing import Any

from meeplezoo.agents import Agent, make_agent
from meeplezoo.agents.lookup import shipped_agents, version_for
from meeplezoo.agents.outside import guarded
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import IllegalActionError, InputError, one_of, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.history import History
from meeplezoo.core.looks import Scene
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game
from meeplezoo.render.captions import result_in_words
from meeplezoo.view.narration import Told, pictures_of, scenes_between, tell
from meeplezoo.view.plain_looks import looks_of
from meeplezoo.view.replay import replay_of
from meeplezoo.view.review import review

PERSON = "person"
_SEARCH = "mcts:1000"


class Session:
    """
    :param against: the agents on offer. In the first game they take the other seats in turn.
        By default the game's own are on offer, and the strongest takes every seat.
    """

    def __init__(
        self,
        game: str | Rules,
        against: Sequence[str] | None = None,
        hint: str | None = None,
        seat: int = 0,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        rules = find_game(game)
        self.looks, self.setup = looks_of(rules), rules.setup(**options)
        shipped = shipped_agents(rules) if not against else {}
        offered = list(against or [*shipped, *_built_in(rules)])
        self.agents = {name: shipped.get(name) or _guest(name, rules) for name in offered}
        self._adviser = _guest(hint, rules) if hint else _usual_adviser(rules)
        self.setup = version_for(game, self.agents.values()).setup(**self.setup.options)
        #: Rises with every change, so that a request made before one can be told from a new one.
        self.version = 0
        self._hints: dict[int, int] = {}
        self._games: list[Game] = []
        #: The last game that was finished before this one. No page can tell that it was saved.
        self._earlier: Record | None = None
        seated = (offered if against else offered[:1]) * self.setup.num_players
        self.begin(seat, seated[: self.setup.num_players - 1], seed)

    @property
    def game(self) -> Game:
        return self._games[-1]

    def warm_up(self) -> None:
        """On a deal of its own, because in the real one the hand on view may be the person's."""
        unrelated = Game.new(self.setup, None)
        for agent in (self._adviser, *self.agents.values()):
            agent.warm_up(unrelated)

    def begin(self, seat: int, opponents: Sequence[str], seed: int | None = None) -> None:
        """`opponents` take the other seats, lowest first."""
        seat = whole_number("seat", seat, 0, self.setup.num_players - 1)
        names = [one_of("opponent", name, self.agents) for name in opponents]
        if self._games and self.game.is_over:
            self._earlier = self.record()
        self._games = [Game.new(self.setup, seed)]
        self.seat, self.names = seat, [*names[:seat], PERSON, *names[seat:]]
        #: The moves so far, as the person saw them.
        self.log: list[Told] = []
        self._chosen_at: list[int] = []
        self._scenes: list[Scene] = []
        self.version += 1

    def play(self, action: int) -> None:
        self._require_turn(of_person=True)
        moves_before = len(self.log)
        self._make(action)
        self._chosen_at.append(moves_before)

    def advance(self) -> None:
        """One decision of an agent, so that the page can show each."""
        self._require_turn(of_person=False)
        seat = self.game.player
        is_new = all(told["seat"] != seat for told in self.log)
        # Hashed, so that the game's seed repeats the agents' moves and tells them nothing.
        seed = random.Random(f"{self._games[0].seed} {len(self.log)}").getrandbits(63)
        try:
            self._make(self._ask(self.agents[self.names[seat]], seed, is_new))
        except IllegalActionError as error:  # Its message lists the agent's moves, and so its hand.
            raise IllegalActionError(
                f"agent {self.names[seat]} gave no legal move; meeplezoo evaluate shows why"
            ) from error

    def undo(self) -> None:
        """Back to the person's last choice."""
        if not self._chosen_at:
            raise InputError("there is no move to undo")
        moves = self._chosen_at.pop()
        del self._games[moves + 1 :], self.log[moves:]
        self._scenes = []
        self.version += 1

    def hint(self) -> int:
        """The same for as long as the position is, even from an adviser with chance of its own."""
        self._require_turn(of_person=True)
        if self.version not in self._hints:
            self._hints = {self.version: self._ask(self._adviser, seed=0, is_new=True)}
        return self._hints[self.version]

    def record(self) -> Record:
        """The last finished game."""
        if not self.game.is_over:
            if self._earlier:
                return self._earlier
            raise InputError("a record shows hidden cards and the seed, so finish the game first")
        actions = [self.game.describe(int(game.state.last_action)) for game in self._games[1:]]
        return Record(self._games[0], actions, self.names)

    def review(self) -> dict[str, Any]:
        """The finished game as the person saw it, judged by the agent that gives the hints."""
        if not self.game.is_over:
            raise InputError("a game is reviewed once it is over")
        judged = review(self._adviser, self._games, self.seat)
        return replay_of(self._games, self.seat) | {"review": judged}

    def view(self) -> dict[str, Any]:
        """All that the page is told: only what the person's seat may know."""
        game = self.game
        choices = [
            {"action": action, **dataclasses.asdict(self.looks.choice(game, action))}
            for action in (game.legal_actions() if game.player == self.seat else ())
        ]
        return {
            "version": self.version,
            **dict(zip(("svg", "narrow_svg"), pictures_of(game, self.seat), strict=True)),
            "announcement": self.looks.announcement(game.state),
            "holdings": self.looks.holdings(game.state, self.seat),
            "seat": self.seat,
            "names": self.names,
            "player": game.player,
            "result": result_in_words(game.state) if game.is_over else None,
            "choices": choices,
            "log": self.log,
            "undoes": self._chosen_at[-1] if self._chosen_at else None,
            "has_earlier_game": self._earlier is not None,
            "scenes": [dataclasses.asdict(scene) for scene in self._scenes],
        }

    def _require_turn(self, of_person: bool) -> None:
        if self.game.is_over:
            raise InputError("the game is over")
        if (self.game.player == self.seat) != of_person:
            raise InputError("it is not your turn" if of_person else "it is your turn")

    def _ask(self, agent: Agent, seed: int, is_new: bool) -> int:
        seen = History(*self._games).seen_by(self.game.player) if agent.wants_history else ()
        return agent.choose(self.game, seed, is_new, seen)

    def _make(self, action: int) -> None:
        """The action, and after it those of the person's that leave no choice."""
        scenes = []
        while True:
            before, game = self.game, self.game.after(action)
            self.log.append(tell(before, game, self.seat))
            scenes += scenes_between(before, game, self.seat)
            self._games.append(game)
            if game.player != self.seat or len(game.legal_actions()) != 1:
                break
            (action,) = game.legal_actions()
        self._scenes = scenes
        self.version += 1


def _guest(name: str, rules: Rules) -> Agent:
    """It may be a user's own, which must never be handed the real game."""
    return guarded(make_agent(name, rules, best_move=True))


def _built_in(rules: Rules) -> list[str]:
    return [_SEARCH, *reversed(list(rules.policies)), "random"]


def _usual_adviser(rules: Rules) -> Agent:
    """The strongest shipped agent. A game that has none gets a search."""
    return next(iter(shipped_agents(rules).values()), None) or make_agent(_SEARCH, rules)
