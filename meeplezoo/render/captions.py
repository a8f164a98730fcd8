"""The words and frames that every game's drawing has."""

from collections.abc import Callable, Sequence

from meeplezoo.core.jit import bits
from meeplezoo.core.state import FORFEITED, NO_ACTION, RUNNING, TRUNCATED, State
from meeplezoo.render import svg


def result_in_words(state: State) -> str:
    winners = bits.listed(state.winners)
    if state.status == TRUNCATED:
        return "Out of rounds: nobody wins"
    if state.status == FORFEITED:
        outcome = f"seat {winners[0]} wins" if len(winners) == 1 else "the others win"
        return f"Seat {state.player} forfeits: {outcome}"
    if len(winners) == state.num_players:
        return "The game is a draw"
    if len(winners) == 1:
        return f"Seat {winners[0]} wins"
    return f"Seats {', '.join(map(str, winners))} share the win"


def seat_name(seat: int, viewer: int | None) -> str:
    return f"Seat {seat} (you)" if seat == viewer else f"Seat {seat}"


def now_in_words(state: State, asked: Callable[[State], str]) -> str:
    """`asked` gives what follows the deciding seat's name."""
    if state.status == RUNNING:
        return f"Seat {state.player} {asked(state)}"
    return result_in_words(state)


def heading(state: State, title: str, now: str, last_move: str, width: int) -> list[str]:
    """It is 62 high."""
    large, middle, small = (23, 17, 16) if width > svg.NARROW else (16, 12.5, 12)
    edge = 16 if width > svg.NARROW else 4
    parts = [
        svg.text(edge, 30, title, large, bold=True),
        svg.text(width - edge, 30, now, middle, anchor="end"),
    ]
    if state.last_action != NO_ACTION:
        frame = svg.last_move_frame(edge + 2, 43, 14, 14)
        words = f"Seat {state.last_player} {last_move}"
        explained = svg.tip("This frame marks where the last move was made.", edge, 40, 20, 20)
        parts.append(frame + svg.text(edge + 24, 55, words, small, svg.FAINT) + explained)
    return parts


def legend(entries: Sequence[tuple[str, str, str]], width: int) -> str:
    """Each entry is a picture, its name and its meaning. Rows are 28 apart."""
    parts, x, y = [], 0.0, 0
    for picture, name, meaning in entries:
        room = 36 + 7.2 * len(name)
        if x + room > width + 8:
            x, y = 0, y + 28
        label = svg.text(15, 5, name, 14, svg.FAINT)
        parts.append(svg.at(x + 13, y, picture, label, svg.tip(meaning, -13, -13, room - 4, 26)))
        x += room
    return "".join(parts)


def seat_panel(state: State, seat: int, width: int, height: int) -> str:
    """The deciding seat's has a heavy outline."""
    deciding = state.status == RUNNING and state.player == seat
    paint, weight = (svg.INK, 2.5) if deciding else (svg.EDGE, 1)
    return svg.rect(0, 0, width, height, svg.CARD, stroke=paint, stroke_width=weight)


def counted(count: int, thing: str, things: str | None = None) -> str:
    return f"{count} {thing if count == 1 else things or thing + 's'}"


def listed(things: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(things[:-1]), *things[-1:])))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
