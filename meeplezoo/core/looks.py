"""The renderer: what a game supplies so that people can watch it and play it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from meeplezoo.core.state import State

if TYPE_CHECKING:
    from meeplezoo.core.game import Game


@dataclass(frozen=True)
class Choice:
    """A legal action, as a page offers it."""

    #: As a player would say it, such as "Buy a ruby for 15 lira".
    words: str
    #: The `data-spot` parts of the drawing to click, in order. With none, it is a button.
    spots: tuple[str, ...] = ()
    #: Seldom wanted, so a page may tuck it away.
    rare: bool = False
    #: What it costs and gives. This and the warning are for the deciding seat's eyes alone.
    detail: str = ""
    #: Why it gives nothing, if so.
    warning: str = ""
    #: It gives up something that could still be done, so a page offers it last.
    passes: bool = False


@dataclass(frozen=True)
class Scene:
    """A moment inside a move that no position holds, such as a board while it is scored."""

    #: What happens in it.
    words: str
    #: The time to take it in. With more than 2, the page to play on waits for a press instead.
    seconds: float
    #: SVG, as from `draw`.
    picture: str
    #: The same, as from `draw_narrow`.
    narrow_picture: str


@dataclass(frozen=True, kw_only=True)
class Looks:
    """A game's drawing and words, for pictures, replays and the page to play on."""

    #: SVG of a fixed size for each player count, as a seat sees it, or all of it for None.
    draw: Callable[[State, int | None], str]
    #: A legal action. Once the action is made, every seat may know these words.
    #: It gets the game, so that it can try the action on a copy, house rules included.
    choice: Callable[["Game", int], Choice]
    #: `consequences(before, action, after)`: what everyone saw follow, such as dice or a scoring.
    consequences: Callable[[State, int, State], list[str]]
    #: What a score counts, such as "points".
    score_unit: str
    #: As `draw`, for a phone: about 380 wide, with no text under 12.
    draw_narrow: Callable[[State, int | None], str] | None = None
    #: `holdings(state, seat)`: its own pieces in a line, which a phone keeps in view for that seat.
    holdings: Callable[[State, int], str] = lambda state, seat: ""
    #: `scenes(before, action, after, viewer)`: what to show before the position that follows.
    scenes: Callable[[State, int, State, int | None], list[Scene]] = lambda *_: []
    #: What all should know about the end: that it is near, or why it came. Often empty.
    announcement: Callable[[State], str] = lambda state: ""
    #: `private_consequences(before, action, after, viewer)`: what only the viewer saw follow, such
    #: as the card that it drew. None sees all.
    private_consequences: Callable[[State, int, State, int | None], list[str]] = lambda *_: []
