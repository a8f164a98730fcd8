"""A position of Istanbul as a picture. A viewer sees only those cards that it may know."""

from meeplezoo.core.jit import bits
from meeplezoo.core.state import NO_ACTION, State
from meeplezoo.envs.istanbul.render import artwork, narration
from meeplezoo.envs.istanbul.render.labels import label
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.pieces import GOODS, SIDE
from meeplezoo.envs.istanbul.rules.state import Player
from meeplezoo.render import svg
from meeplezoo.render.captions import counted, heading, seat_panel
from meeplezoo.render.svg import CARD, EDGE, FAINT

_WIDTH, _MARGIN, _TOP = 776, 12, 68
_PLACE_WIDTH, _PLACE_HEIGHT, _GAP = 182, 106, 8
_PLAYER_STEP = 56
_PLAYERS_TOP = _TOP + SIDE * (_PLACE_HEIGHT + _GAP)
_HAND_ROOM = 1150  # Characters times font size.
_TRADE, _MONEY, _RUBIES, _SERVICE = "#e3ecd2", "#f7e6b8", "#f5d5d0", "#d8e6ee"
_TINTS = {
    **dict.fromkeys((1, 13, 14, 15, 16), _RUBIES),
    **dict.fromkeys((2, 3, 4, 5, 8), _TRADE),
    **dict.fromkeys((9, 10, 11), _MONEY),
    **dict.fromkeys((6, 7, 12), _SERVICE),
}


def draw(state: State, viewer: int | None) -> str:
    title = f"Istanbul, round {state.round_number}"
    parts = heading(state, title, narration.asked(state), narration.last_move(state), _WIDTH)
    piles = f"Deck {state.deck_size}, pile {state.discard_count}"
    parts.append(svg.text(_WIDTH - 16, 57, piles, 14, FAINT, "end"))
    moved = state.last_action != NO_ACTION
    for index, place in enumerate(state.layout.tolist()):
        x = _MARGIN + index % SIDE * (_PLACE_WIDTH + _GAP)
        y = _TOP + index // SIDE * (_PLACE_HEIGHT + _GAP)
        parts += [svg.at(x, y, _place(state, place)), svg.at(x, y, _visitors(state, place))]
        if moved and state.players[state.last_player]["merchant"] == place:
            parts.append(svg.last_move_frame(x - 2, y - 2, _PLACE_WIDTH + 4, _PLACE_HEIGHT + 4))
        parts.append(svg.spot(f"place {place}", x + 1, y + 1, _PLACE_WIDTH - 2, _PLACE_HEIGHT - 2))
    for seat in range(state.num_players):
        parts.append(
            svg.at(_MARGIN, _PLAYERS_TOP + seat * _PLAYER_STEP, _player(state, seat, viewer))
        )
    bottom = _PLAYERS_TOP + int(state.num_players) * _PLAYER_STEP
    parts.append(svg.at(_MARGIN, bottom + 16, _legend()))
    return svg.picture(_WIDTH, bottom + 36, "A position of Istanbul", parts)


def _place(state: State, place: int) -> str:
    return (
        svg.rect(0, 0, _PLACE_WIDTH, _PLACE_HEIGHT, CARD, stroke=EDGE)
        + svg.rect(1, 1, _PLACE_WIDTH - 2, 24, _TINTS[place], 5)
        + svg.text(8, 19, narration.place_title(place), 16, bold=True)
        + svg.text(_PLACE_WIDTH - 7, 18, place, 13, FAINT, "end")
        + svg.at(8, 40, label(state, place))
    )


def _visitors(state: State, place: int) -> str:
    """Merchants and officials stand in one row, and assistants and families below them."""
    players = list(enumerate(state.players[: state.num_players]))
    large = [artwork.merchant(seat) for seat, player in players if player["merchant"] == place]
    large += [artwork.merchant(None)] * state.neutrals.tolist().count(place)
    large += [artwork.visitor("G")] * int(state.governor == place)
    large += [artwork.visitor("S")] * int(state.smuggler == place)
    small = [
        artwork.assistant(seat) for seat, player in players if player["assistants"] >> place & 1
    ]
    small += [artwork.family(seat) for seat, player in players if player["family"] == place]
    return "".join(
        [svg.at(18 + 24.5 * index, 71, piece, scale=0.95) for index, piece in enumerate(large)]
        + [svg.at(169 - 17.4 * index, 95, piece, scale=0.95) for index, piece in enumerate(small)]
    )


def _player(state: State, seat: int, viewer: int | None) -> str:
    player = state.players[seat]

    hand = _hand(player, viewer in (None, seat))
    rubies = f"{player['rubies']} of {pieces.RUBIES_TO_END[state.num_players]}"
    parts = [
        seat_panel(state, seat, _WIDTH - 2 * _MARGIN, _PLAYER_STEP - 6),
        svg.at(22, 27, artwork.merchant(seat), scale=1.2),
        svg.text(44, 22, f"Seat {seat}", 17, bold=True),
        svg.text(44, 41, f"{counted(player['stack'], 'assistant')} along", 14, FAINT),
        svg.at(186, 16, artwork.ruby()) + svg.text(202, 22, rubies, 17, bold=True),
        svg.text(274, 22, f"{player['lira']} lira", 17, bold=True),
        svg.text(372, 21, f"Cart of {player['capacity']}", 14, FAINT),
        svg.text(176, 42, hand, min(14.0, _HAND_ROOM / len(hand)), FAINT),
    ]
    for good, count in enumerate(player["goods"]):
        picture = svg.element("g", artwork.good(good, count), opacity=None if count else 0.25)
        parts.append(svg.at(448 + 27 * good, 16, picture))
    parts.append(svg.text(582, 21, "Tiles" if player["tiles"] else "No tiles", 14, FAINT))
    for index, good in enumerate(bits.listed(player["tiles"])):
        frame = svg.rect(-12, -12, 24, 24, "#efe6d2", 3, stroke=FAINT)
        parts.append(
            svg.at(634 + 28 * index, 16, frame, svg.at(0, 0, artwork.good(good), scale=0.7))
        )
    return "".join(parts)


def _hand(player: Player, open_to_viewer: bool) -> str:
    counts = player["cards" if open_to_viewer else "known_cards"].tolist()
    names = [
        name + f" ×{count}" * (count > 1)
        for name, count in zip(narration.CARD_NAMES, counts, strict=True)
        if count
    ]
    if unseen := player["hand_size"] - sum(counts):
        names.append(f"{unseen} unseen")
    return f"Cards: {', '.join(names) or 'none'}"


def _legend() -> str:
    entries = [
        *((artwork.good(good), name, 80) for good, name in enumerate(GOODS)),
        (artwork.merchant(None), "neutral", 84),
        (artwork.assistant(0), "assistant", 94),
        (artwork.family(0), "family", 78),
        (artwork.visitor("G"), "governor", 94),
        (artwork.visitor("S"), "smuggler", 0),
    ]
    parts, x = [], 14
    for picture, name, width in entries:
        parts.append(
            svg.at(x, 0, svg.at(0, 0, picture, scale=0.85), svg.text(15, 5, name, 14, FAINT))
        )
        x += width
    return "".join(parts)
