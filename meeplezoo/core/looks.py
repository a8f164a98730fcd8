"""The renderer: what a game supplies so that people can watch it and play it."""

from collections.abc import Callable
from dataclasses import dataclass

from meeplezoo.core.state import State


@dataclass(frozen=True)
class Choice:
    #: As a player would say it, such as "Buy a ruby for 15 lira".
    words: str
    #: The `data-spot` parts of the drawing to click, in order. With none, it is a button.
    spots: tuple[str, ...] = ()
    #: Seldom wanted, so a page may tuck it away.
    rare: bool = False


@dataclass(frozen=True)
class Looks:
    #: SVG of a fixed size for each player count, as a seat sees it, or all of it for None.
    draw: Callable[[State, int | None], str]
    #: A legal action. Once the action is made, every seat may know these words.
    choice: Callable[[State, int], Choice]
    #: `consequences(before, action, after)`: what everyone saw follow, such as dice or a scoring.
    consequences: Callable[[State, int, State], list[str]]
    #: The rules in a few paragraphs.
    summary: tuple[str, ...]
    #: What a score counts, such as "points".
    score_unit: str
