"""A move in words and pictures."""

from typing import TypedDict

from meeplezoo.core.game import Game
from meeplezoo.core.history import move_as_seen
from meeplezoo.core.looks import Scene
from meeplezoo.view.plain_looks import looks_of

#: The words for a part of a secret choice of which the viewer saw nothing.
UNSEEN = "(nothing to see)"


class Told(TypedDict):
    seat: int
    words: str
    #: What followed from it, such as dice or a scoring.
    notes: list[str]


def tell(before: Game, after: Game, viewer: int | None = None) -> Told:
    """As the viewer saw it, or with everyone's secrets for None."""
    if before.rules.looks is None and viewer is not None:
        move = move_as_seen(before, after, viewer)
        if move is None:
            return {"seat": before.player, "words": UNSEEN, "notes": []}
        return {"seat": move.seat, "words": move.text, "notes": list(move.notes)}
    looks, action = looks_of(before.rules), int(after.state.last_action)
    notes = [
        *looks.consequences(before.state, action, after.state),
        *looks.private_consequences(before.state, action, after.state, viewer),
    ]
    news = looks.announcement(after.state)
    if news and news != looks.announcement(before.state):
        notes.append(news)
    words = looks.choice(before, action).words
    return {"seat": before.player, "words": words, "notes": notes}


def scenes_between(before: Game, after: Game, viewer: int | None) -> list[Scene]:
    action = int(after.state.last_action)
    return looks_of(before.rules).scenes(before.state, action, after.state, viewer)


def pictures_of(game: Game, viewer: int | None) -> tuple[str, str]:
    """The wide one and the narrow one."""
    looks = looks_of(game.rules)
    wide = looks.draw(game.state, viewer)
    return wide, looks.draw_narrow(game.state, viewer) if looks.draw_narrow else wide
