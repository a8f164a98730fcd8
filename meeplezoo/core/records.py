"""A game as a file that replays exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.authoring.guards import MOST_ACTIONS_IN_A_GAME
from meeplezoo.core.errors import IllegalActionError, InputError, shown
from meeplezoo.core.game import Game
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_json, write_json

RECORD_FORMAT = 2
MAX_RECORD_BYTES = 64 << 20  # Room for the longest game, so that whatever is saved loads.


@dataclass(frozen=True)
class Record:
    """A whole game: its first position and its actions. `evaluate(record=...)` writes these."""

    #: The game before the first action.
    start: Game
    #: The text of each action.
    actions: list[str]
    #: The name of the agent in each seat.
    agents: list[str]
    #: After the last action, the deciding seat forfeited.
    forfeited: bool = False
    #: What a match needs in order to go on from its records. It has a format of its own.
    match: dict[str, Any] | None = None

    def __repr__(self) -> str:
        players = shown(self.agents)
        return f"<record of {self.start.rules.name}: {players}, {len(self.actions):,} actions>"

    def replay(self) -> Iterator[Game]:
        """The game at the start and after each action.

        :raises InputError: at an action that is not legal.
        """
        game = self.start.clone()
        for number, action in enumerate(self.actions, 1):
            yield game.clone()
            try:
                game.play(action)
            except IllegalActionError as error:
                raise InputError(
                    f"the record does not replay at action {number}: {error}"
                ) from None
        if self.forfeited:
            game.forfeit()
        yield game

    def final(self) -> Game:
        """The game after the last action."""
        for game in self.replay():  # noqa: B007
            pass
        return game

    def to_json(self) -> dict[str, Any]:
        final = self.final()
        later_fields = {"forfeited": self.forfeited, "match": self.match}
        later_fields = {key: value for key, value in later_fields.items() if value}
        return {
            "format": RECORD_FORMAT,
            "game": self.start.rules.name,
            "agents": self.agents,
            "scores": final.scores(),
            "returns": final.returns(),
            "start": self.start.position(),
            "actions": self.actions,
            **later_fields,
        }

    @classmethod
    def from_json(cls, fields: Any, name: str = "record") -> "Record":
        document = Document(fields, name)
        document.check_format(RECORD_FORMAT)
        start = Game.from_position(find_game(document.text("game")), document.get("start"))
        seats = start.num_players
        actions = document.entries("actions", 0, MOST_ACTIONS_IN_A_GAME)
        agents = document.entries("agents", seats, seats)
        document.require(
            all(isinstance(text, str) for text in actions + agents),
            "actions and agents must be text",
        )
        document.part("match")
        match = document.get("match", None)
        record = cls(start, actions, agents, document.flag("forfeited"), match)
        final = record.final()
        for key, replayed in (("scores", final.scores()), ("returns", final.returns())):
            document.require(
                document.get(key) == replayed, f"its actions lead to the {key} {replayed}"
            )
        document.refuse_other_fields()
        return record

    def save(self, path: PathLike) -> None:
        """Write it as JSON."""
        write_json(path, self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> "Record":
        """Read a record's file.

        :raises InputError: if it is damaged, too large, or of a newer format.
        """
        return cls.from_json(read_json(path, "record", MAX_RECORD_BYTES), f"record {path}")
