"""A move in words and pictures."""

from typing import NamedTuple, TypedDict

from meeplezoo.core.game import Game
from meeplezoo.core.looks import Scene


class Told(TypedDict):
    seat: int
    words: str
    #: What followed from it, such as dice or a scoring.
    notes: list[str]


class Pictures(NamedTuple):
    wide: str
    narrow: str


def tell(before: Game, action: int, after: Game) -> Told:
    looks = before.rules.view()
    notes, news = (
        looks.consequences(before.state, action, after.state),
        looks.announcement(after.state),
    )
    return {
        "seat": before.player,
        "words": looks.choice(before.state, action).words,
        "notes": notes + [news] * (news not in ("", looks.announcement(before.state))),
    }


def scenes_between(before: Game, after: Game, viewer: int | None) -> list[Scene]:
    return before.rules.view().scenes(
        before.state, int(after.state.last_action), after.state, viewer
    )


def pictures_of(game: Game, viewer: int | None) -> Pictures:
    wide, draw_narrow = game.svg(viewer), game.rules.view().draw_narrow
    return Pictures(wide, draw_narrow(game.state, viewer) if draw_narrow else wide)
