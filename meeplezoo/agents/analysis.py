"""What an agent thinks of a position."""

from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.game import Game
from meeplezoo.core.system.terminal import aligned


class Weighing(NamedTuple):
    """An agent's own figures. Arrays are by action, and NaN stands for no value."""

    probabilities: Any
    value: float | None = None
    visits: Any = None
    values: Any = None
    #: The action that it plays, where the figures alone do not settle that.
    favourite: int | None = None


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


@dataclass(frozen=True)
class ActionAnalysis:
    """One row of an `Analysis`."""

    #: Its number.
    action: int
    #: Its text.
    text: str
    #: A policy's own; a tree search's share of visits; otherwise how often the agent picks it.
    probability: float
    #: A search's visits to it.
    visits: int | None = None
    #: A search's value for it, unless the search never tried it.
    value: float | None = None


@dataclass(frozen=True)
class Analysis:
    """How an agent judges a position. It prints as a table."""

    agent: str
    #: The deciding seat, whose values these are.
    player: int
    #: The reward that it expects, or for lookahead its own measure. Rule-based agents have none.
    value: float | None
    #: Every legal action. The first is what `choose` plays with the same seed, unless the agent
    #: strays from its favourite on purpose, by sampling or by `+noise`.
    actions: list[ActionAnalysis]

    @classmethod
    def of(cls, agent: str, game: Game, weighing: Weighing) -> "Analysis":
        probabilities, value, visits, values, favourite = weighing
        actions = [
            ActionAnalysis(
                action,
                game.describe(action),
                float(probabilities[action]),
                None if visits is None else int(visits[action]),
                None if values is None else _finite(values[action]),
            )
            for action in game.legal_actions()
        ]
        actions.sort(key=lambda a: (-a.probability, np.inf if a.value is None else -a.value))
        actions.sort(key=lambda a: a.action != favourite)
        return cls(agent, game.player, value, actions)

    def _table(self) -> tuple[str, list[list[str]]]:
        valued = "" if self.value is None else f", value {self.value:+.3f}"
        rows = [["action", "number", "probability", "visits", "value"]]
        for each in self.actions:
            value = "" if each.value is None else f"{each.value:+.3f}"
            rows.append(
                [each.text, str(each.action), f"{each.probability:.1%}", str(each.visits), value]
            )
        columns = 3 if self.actions[0].visits is None else 5
        return f"{self.agent} in seat {self.player}{valued}", [row[:columns] for row in rows]

    def __str__(self) -> str:
        title, rows = self._table()
        return f"{aligned([[title]])}\n{aligned(rows)}"

    __repr__ = __str__

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        title, (header, *rows) = self._table()
        body = row(header, "th") + "".join(row(cells, "td") for cells in rows)
        return f"<table><caption>{escape(title)}</caption>{body}</table>"
