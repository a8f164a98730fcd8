"""The words and frames that every game's drawing has."""

from meeplezoo.core.jit import bits
from meeplezoo.core.state import NO_ACTION, RUNNING, TRUNCATED, State
from meeplezoo.render import svg


def result_in_words(state: State) -> str:
    winners = bits.listed(state.winners)
    if state.status == TRUNCATED:
        return "Out of rounds: nobody wins"
    if len(winners) == state.num_players:
        return "The game is a draw"
    if len(winners) == 1:
        return f"Seat {winners[0]} wins"
    return f"Seats {', '.join(map(str, winners))} share the win"


def heading(state: State, title: str, asked: str, last_move: str, width: int) -> list[str]:
    """`asked` and `last_move` follow a seat's name."""
    now = f"Seat {state.player} {asked}" if state.status == RUNNING else result_in_words(state)
    parts = [
        svg.text(16, 32, title, 23, bold=True),
        svg.text(width - 16, 31, now, 17, anchor="end"),
    ]
    if state.last_action != NO_ACTION:
        last = f"Last move, seat {state.last_player}: {last_move}"
        parts.append(svg.last_move_frame(18, 44, 14, 14) + svg.text(41, 57, last, 16, svg.FAINT))
    return parts


def seat_panel(state: State, seat: int, width: int, height: int) -> str:
    """The deciding seat's has a heavy outline."""
    deciding = state.status == RUNNING and state.player == seat
    paint, weight = (svg.INK, 2.5) if deciding else (svg.EDGE, 1)
    return svg.rect(0, 0, width, height, svg.CARD, stroke=paint, stroke_width=weight)


def counted(count: int, thing: str, things: str | None = None) -> str:
    return f"{count} {thing if count == 1 else things or thing + 's'}"
