"""A position of Istanbul as a picture. A viewer sees only those cards that it may know."""

import textwrap
from typing import NamedTuple

from meeplezoo.core.jit import bits
from meeplezoo.core.looks import Scene
from meeplezoo.core.state import NO_ACTION, State
from meeplezoo.envs.istanbul.render import artwork, narration, rulebook, tips
from meeplezoo.envs.istanbul.render.labels import label
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.pieces import GOODS, SIDE
from meeplezoo.envs.istanbul.rules.state import Player
from meeplezoo.render import svg
from meeplezoo.render.captions import counted, heading, legend, now_in_words, seat_panel
from meeplezoo.render.svg import CARD, EDGE, FAINT, NARROW


class _Form(NamedTuple):
    width: int
    margin: int
    place_width: int
    place_height: int
    gap: int
    player_step: int
    legend_height: int

    @property
    def is_narrow(self) -> bool:
        return self.width == NARROW


_WIDE = _Form(
    width=776, margin=12, place_width=182, place_height=106, gap=8, player_step=56, legend_height=36
)
_NARROW = _Form(
    width=NARROW,
    margin=2,
    place_width=91,
    place_height=126,
    gap=4,
    player_step=96,
    legend_height=92,
)
_TOP = 68
_HAND_ROOM = 1150  # Characters times font size.
_SECONDS_FOR_DICE = 1.2
_TRADE, _MONEY, _RUBIES, _SERVICE = "#e3ecd2", "#f7e6b8", "#f5d5d0", "#d8e6ee"
_TINTS = {
    pieces.WAINWRIGHT: _RUBIES,
    pieces.FABRIC_WAREHOUSE: _TRADE,
    pieces.SPICE_WAREHOUSE: _TRADE,
    pieces.FRUIT_WAREHOUSE: _TRADE,
    pieces.POST_OFFICE: _TRADE,
    pieces.CARAVANSARY: _SERVICE,
    pieces.FOUNTAIN: _SERVICE,
    pieces.BLACK_MARKET: _TRADE,
    pieces.TEA_HOUSE: _MONEY,
    pieces.LARGE_MARKET: _MONEY,
    pieces.SMALL_MARKET: _MONEY,
    pieces.POLICE_STATION: _SERVICE,
    pieces.SULTANS_PALACE: _RUBIES,
    pieces.SMALL_MOSQUE: _RUBIES,
    pieces.GREAT_MOSQUE: _RUBIES,
    pieces.GEMSTONE_DEALER: _RUBIES,
}
_LEGEND = (
    *((artwork.good(good), name, rulebook.GOOD) for good, name in enumerate(GOODS)),
    (artwork.merchant(None), "neutral", rulebook.NEUTRAL),
    (artwork.assistant(0), "assistant", rulebook.ASSISTANT),
    (artwork.family(0), "family", rulebook.FAMILY),
    (artwork.visitor("G"), "governor", rulebook.GOVERNOR),
    (artwork.visitor("S"), "smuggler", rulebook.SMUGGLER),
)


def draw(state: State, viewer: int | None, form: _Form = _WIDE) -> str:
    title = (
        f"Round {state.round_number}" if form.is_narrow else f"Istanbul, round {state.round_number}"
    )
    now = now_in_words(state, narration.asked)
    parts = heading(state, title, now, narration.last_move(state), form.width)
    moved = state.last_action != NO_ACTION
    width, height = form.place_width, form.place_height
    for index, place in enumerate(state.layout.tolist()):
        x = form.margin + index % SIDE * (width + form.gap)
        y = _TOP + index // SIDE * (height + form.gap)
        parts += [svg.at(x, y, part(state, place, form)) for part in (_place, _visitors)]
        if moved and state.players[state.last_player]["merchant"] == place:
            parts.append(svg.last_move_frame(x - 1, y - 1, width + 2, height + 2))
            parts.append(svg.changed(x, y, width, height))
        if state.turn.acting_at == place:
            parts.append(svg.changed(x, y, width, height))
        tip = tips.of_place(state, place)
        parts.append(svg.spot(f"place {place}", x + 1, y + 1, width - 2, height - 2, tip))
    y = _TOP + SIDE * (height + form.gap)
    for seat in range(state.num_players):
        parts.append(svg.at(form.margin, y, _player(state, seat, viewer, form)))
        y += form.player_step
    parts.append(svg.at(form.margin, y + 16, legend(_LEGEND, form.width - form.margin)))
    y += form.legend_height
    piles = f"Deck {state.deck_size}, pile {state.discard_count}"
    parts.append(
        svg.text(form.width - 16, y - 15 if form.is_narrow else 55, piles, 14, FAINT, "end")
    )
    return svg.picture(form.width, y, "A position of Istanbul", parts)


def draw_narrow(state: State, viewer: int | None) -> str:
    return draw(state, viewer, _NARROW)


def holdings(state: State, seat: int) -> str:
    player = state.players[seat]
    goods = [f"{count} {name}" for count, name in zip(player["goods"], GOODS, strict=True) if count]
    parts = (
        counted(player["rubies"], "ruby", "rubies"),
        f"{player['lira']} lira",
        counted(player["stack"], "assistant"),
        f"Cart of {player['capacity']}: {', '.join(goods) or 'empty'}",
        _hand(player["cards"].tolist(), unseen=0),
    )
    return " · ".join(parts)


def scenes(before: State, action: int, after: State, viewer: int | None) -> list[Scene]:
    """The dice of a roll that ended the turn, and so left the table at once."""
    if not narration.is_gamble(action) or after.turn.roll[0]:
        return []
    held, (roll,) = after.copy(), narration.rolls_between(before, after)
    call = before.turn.call
    if not call and action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
    held.turn.acting_at, held.turn.roll, held.turn.call = before.turn.acting_at, roll, call
    words = "The dice show {} and {}.".format(*roll)
    return [Scene(words, _SECONDS_FOR_DICE, draw(held, viewer), draw_narrow(held, viewer))]


def _place(state: State, place: int, form: _Form) -> str:
    width, title = form.place_width, rulebook.place_title(place)
    pictures, note = label(state, place)
    parts = [
        svg.rect(0, 0, width, form.place_height, CARD, stroke=EDGE),
        svg.rect(1, 1, width - 2, 31 if form.is_narrow else 24, _TINTS[place], 5),
        svg.text(width - 4, 14 if form.is_narrow else 18, place, 12, FAINT, "end"),
    ]
    if form.is_narrow:
        words = enumerate(title.split())
        parts += [svg.text(4, 14 + 14 * row, word, 12, bold=True) for row, word in words]
        parts += _in_a_row(pictures, 14, 47, 24, width - 28)
        parts += svg.paragraph(4, 72 if pictures else 47, note, 12, width - 2, FAINT)
    else:
        parts += [svg.text(8, 19, title, 16, bold=True), *_in_a_row(pictures, 19, 40, 25, width)]
        x = 10 + 25 * len(pictures) if pictures else 8
        parts.append(svg.text(x, 45, note, 14, FAINT))
    return "".join(parts)


def _in_a_row(pictures: list[str], x: float, y: float, step: float, room: float) -> list[str]:
    """They overlap where they must."""
    step *= min(1, room / (abs(step) * max(1, len(pictures) - 1)))
    return [svg.at(x + step * index, y, picture) for index, picture in enumerate(pictures)]


def _visitors(state: State, place: int, form: _Form) -> str:
    """Merchants and officials stand in one row, and assistants and families below them."""
    players = list(enumerate(state.players[: state.num_players]))
    large = [artwork.merchant(seat) for seat, player in players if player["merchant"] == place]
    large += [artwork.merchant(None)] * state.neutrals.tolist().count(place)
    if state.governor == place:
        large.append(artwork.visitor("G"))
    if state.smuggler == place:
        large.append(artwork.visitor("S"))
    small = [
        artwork.assistant(seat) for seat, player in players if player["assistants"] >> place & 1
    ]
    small += [artwork.family(seat) for seat, player in players if player["family"] == place]
    width, height = form.place_width, form.place_height
    return "".join(
        _in_a_row(large, 16, height - 33, 25, width - 32)
        + _in_a_row(small, width - 11, height - 11, -18, width - 22)
    )


def _player(state: State, seat: int, viewer: int | None, form: _Form) -> str:
    player, width = state.players[seat], form.width - 2 * form.margin
    counts = player["cards" if viewer in (None, seat) else "known_cards"].tolist()
    unseen = int(player["hand_size"]) - sum(counts)
    hand, goal = _hand(counts, unseen), pieces.RUBIES_TO_END[state.num_players]
    # Where each part begins: rubies, cart, tiles and hand.
    rubies, cart, tiles, cards = (
        ((174, 0), (6, 44), (232, 44), (8, 84))
        if form.is_narrow
        else ((174, 0), (372, 0), (582, 0), (176, 42))
    )
    if not form.is_narrow:
        written = svg.text(*cards, hand, min(14.0, _HAND_ROOM / len(hand)), FAINT)
    else:
        written = svg.text(*cards, textwrap.shorten(hand, 62, placeholder=" …"), 12, FAINT)
    return "".join(
        [
            seat_panel(state, seat, width, form.player_step - 6),
            svg.at(22, 27, artwork.merchant(seat), scale=1.2),
            svg.text(44, 22, f"Seat {seat}", 17, bold=True),
            svg.text(44, 41, f"{counted(player['stack'], 'assistant')} along", 14, FAINT),
            svg.tip(
                f"Seat {seat}'s merchant. {rulebook.MERCHANT}\n{rulebook.ASSISTANT}", 0, 0, 168, 44
            ),
            svg.at(*rubies, _wealth(player, goal)),
            svg.at(*cart, _cart(player)),
            svg.at(*tiles, _tiles(player)),
            written,
            svg.tip(tips.of_hand(counts, unseen), cards[0], cards[1] - 13, width - cards[0], 19),
        ]
    )


def _wealth(player: Player, goal: int) -> str:
    meaning = f"Rubies and lira. The round in which someone has {goal} rubies is the last."
    return (
        svg.at(12, 16, artwork.ruby())
        + svg.text(28, 22, f"{player['rubies']} of {goal}", 17, bold=True)
        + svg.text(100, 22, f"{player['lira']} lira", 17, bold=True)
        + svg.tip(f"{meaning} {rulebook.RUBIES}", 0, 2, 190, 27)
    )


def _cart(player: Player) -> str:
    goods = [
        svg.element("g", artwork.good(good, count), opacity=None if count else 0.25)
        for good, count in enumerate(player["goods"])
    ]
    parts = [svg.text(0, 21, f"Cart of {player['capacity']}", 14, FAINT)]
    return "".join(
        [*parts, *_in_a_row(goods, 76, 16, 27, 81), svg.tip(tips.of_cart(player), 0, 2, 176, 27)]
    )


def _tiles(player: Player) -> str:
    frame = svg.rect(-11, -11, 22, 22, "#efe6d2", 3, stroke=FAINT)
    tiles = [frame + svg.at(0, 0, artwork.good(g), scale=0.7) for g in bits.listed(player["tiles"])]
    parts = [svg.text(0, 21, "Tiles" if tiles else "No tiles", 14, FAINT)]
    return "".join(
        [*parts, *_in_a_row(tiles, 48, 16, 25, 75), svg.tip(tips.of_tiles(player), 0, 2, 138, 27)]
    )


def _hand(counts: list[int], unseen: int) -> str:
    names = []
    for name, count in zip(rulebook.CARD_NAMES, counts, strict=True):
        if count:
            names.append(f"{name} ×{count}" if count > 1 else name)
    if unseen:
        names.append(f"{unseen} unseen")
    return f"Cards: {', '.join(names) or 'none'}"
