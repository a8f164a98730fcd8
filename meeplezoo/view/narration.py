"""A move in words."""

from typing import TypedDict

from meeplezoo.core.game import Game


class Told(TypedDict):
    seat: int
    words: str
    #: What followed from it, such as dice or a scoring.
    notes: list[str]


def tell(before: Game, action: int, after: Game) -> Told:
    looks = before.rules.view()
    return {
        "seat": before.player,
        "words": looks.choice(before.state, action).words,
        "notes": looks.consequences(before.state, action, after.state),
    }
