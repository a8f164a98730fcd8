"""A position of Istanbul as plain text."""

from collections.abc import Iterable

from meeplezoo.core.state import RUNNING, STATUSES, State
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.pieces import CARDS, GOODS, PLACE_NAMES, SIDE
from meeplezoo.envs.istanbul.rules.places import demand, tile_on_top
from meeplezoo.envs.istanbul.rules.positions import write_player
from meeplezoo.envs.istanbul.rules.state import ADJUSTING_DICE, PHASES

_PLACE_WIDTH = 22
_LEGEND = "M merchant, a assistant, f family member, N neutral, G governor, S smuggler"


def as_text(state: State, viewer: int | None) -> str:
    players = [write_player(state.players[seat]) for seat in range(state.num_players)]
    lines = [f"Istanbul: round {state.round_number}; {_decision(state)}"]
    for row in state.layout.reshape(SIDE, SIDE).tolist():
        lines.append("".join(f"{p:>2} {PLACE_NAMES[p]}".ljust(_PLACE_WIDTH) for p in row))
        lines.append(
            "".join(f"   {_pieces_on(state, players, p)}".ljust(_PLACE_WIDTH) for p in row)
        )
    lines += [_LEGEND, *_offers(state)]
    for seat, player in enumerate(players):
        cards = player["cards" if viewer in (None, seat) else "known_cards"]
        cards = cards + ["?"] * (len(player["cards"]) - len(cards))
        lines.append(
            f"seat {seat}: {player['rubies']} rubies, {player['lira']} lira, "
            f"goods {_counts(player['goods'].values())} of {player['capacity']}, "
            f"stack {player['stack']}, tiles [{', '.join(player['tiles'])}], "
            f"cards [{', '.join(cards)}]"
        )
    return "\n".join(line.rstrip() for line in lines)


def _decision(state: State) -> str:
    if state.status != RUNNING:
        return STATUSES[state.status]
    dice = f" {_counts(state.turn.roll)}" if state.phase == ADJUSTING_DICE else ""
    return f"seat {state.player} decides: {PHASES[state.phase]}{dice}"


def _counts(counts: Iterable[object]) -> str:
    return " ".join(str(count) for count in counts)


def _pieces_on(state: State, players: list[dict], place: int) -> str:
    marks = []
    for letter, seats in (
        ("M", [player["merchant"] == place for player in players]),
        ("a", [place in player["assistants"] for player in players]),
        ("f", [player["family"] == place for player in players]),
    ):
        if any(seats):
            marks.append(letter + "".join(str(seat) for seat, here in enumerate(seats) if here))
    others = "N" * state.neutrals.tolist().count(place)
    others += "G" * int(state.governor == place) + "S" * int(state.smuggler == place)
    return " ".join([*marks, others])


def _offers(state: State) -> list[str]:
    goods, mail = range(len(GOODS)), pieces.MAIL[state.mail]
    large, small = (
        _counts(demand(state, market, good) for good in goods)
        for market in (pieces.LARGE_MARKET, pieces.SMALL_MARKET)
    )
    sultan = state.sultan_demand if state.sultan_demand <= pieces.LAST_SULTAN_DEMAND else "sold out"
    price = (
        state.gemstone_price if state.gemstone_price <= pieces.LAST_GEMSTONE_PRICE else "sold out"
    )
    top = CARDS[state.discards[state.discard_count - 1]] if state.discard_count else "none"
    return [
        f"goods are {', '.join(GOODS)}; large market {large}; small market {small}",
        f"mail {_counts(mail[:-1])} and {mail[-1]} lira; "
        f"mosque tiles {_counts(tile_on_top(state, good) or '-' for good in goods)}; "
        f"sultan {sultan}; gemstone dealer {price}",
        f"deck {state.deck_size}; pile {state.discard_count}, top {top}",
    ]
