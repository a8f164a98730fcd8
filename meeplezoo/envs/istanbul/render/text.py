"""A position of Istanbul as plain text. It holds all that the viewer's observation holds."""

from collections.abc import Iterable, Sequence

from meeplezoo.core.jit import bits
from meeplezoo.core.state import RUNNING, State
from meeplezoo.envs.istanbul.render.narration import asked
from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules.pieces import CARDS, GOODS, PLACE_NAMES, SIDE
from meeplezoo.envs.istanbul.rules.state import FETCHING, MOVING, PHASES, Player
from meeplezoo.render.captions import counted, result_in_words, seat_name

_PLACE_WIDTH = 20
_TURN_FLAGS = {
    "may_repeat": "a card may repeat the action",
    "met_governor": "met the governor",
    "met_smuggler": "met the smuggler",
    "used_fruit_tile": "used the fruit tile",
    "sells_anything": "may sell any goods",
}


def as_text(state: State, viewer: int | None) -> str:
    goal = pieces.RUBIES_TO_END[state.num_players]
    lines = [f"Istanbul, round {state.round_number} of {state.max_rounds}. {goal} rubies end it."]
    for row in state.layout.reshape(SIDE, SIDE).tolist():
        lines.append("".join(f"{p:>2} {PLACE_NAMES[p]}".ljust(_PLACE_WIDTH) for p in row))
    lines += [*_figures(state), *_offers(state)]
    for seat in range(state.num_players):
        lines += _player(state.players[seat], seat, viewer)
    if state.status == RUNNING:
        lines.append(_turn(state))
    elif (state.player, state.phase) == (state.num_players - 1, MOVING):
        lines.append(f"{result_in_words(state)}.")
    else:  # A forfeit, in the middle of a round.
        lines.append(f"{result_in_words(state)}. At the end: {_turn(state)}")
    return "\n".join(line.rstrip() for line in lines)


def _places(numbers: Iterable[int]) -> str:
    return ", ".join(PLACE_NAMES[place] for place in sorted(numbers))


def _goods(counts: Iterable[int], names: Sequence[str] = GOODS) -> str:
    named = [f"{count} {name}" for count, name in zip(counts, names, strict=True) if count]
    return ", ".join(named) or "nothing"


def _figures(state: State) -> list[str]:
    governor, smuggler = PLACE_NAMES[state.governor], PLACE_NAMES[state.smuggler]
    lines = [f"Governor at {governor}, smuggler at {smuggler}"]
    if state.num_players == 2:
        lines.append(f"Neutral merchants at {_places(state.neutrals.tolist())}")
    return lines


def _offers(state: State) -> list[str]:
    sultan = dealer = "is sold out"
    if places.sultan_has_rubies(state):
        sultan = f"wants {_goods(pieces.SULTAN_DEMANDS[state.sultan_demand], (*GOODS, 'of any'))}"
    if places.dealer_has_rubies(state):
        dealer = f"wants {state.gemstone_price} lira"
    tiles = (
        f"{name} {places.tile_on_top(state, good) or 'gone'}" for good, name in enumerate(GOODS)
    )
    pile = [CARDS[card] for card in reversed(state.discards[: state.discard_count].tolist())]
    return [
        f"Post office gives {_goods(pieces.MAIL[state.mail], (*GOODS, 'lira'))}",
        *_market(state, pieces.LARGE_MARKET),
        *_market(state, pieces.SMALL_MARKET),
        f"Mosque tiles show {', '.join(tiles)}",
        f"Sultan {sultan}",
        f"Gemstone dealer {dealer}",
        f"Deck: {counted(state.deck_size, 'card')}. Pile, top first: {', '.join(pile) or 'empty'}",
    ]


def _market(state: State, place: int) -> list[str]:
    """Tiles that went under the stack have been seen, and come up again in their order."""
    market = place - pieces.LARGE_MARKET
    top, *later = pieces.DEMANDS[market, state.demand_tiles[market]].tolist()
    unseen = int(state.demands_unseen[market])
    lines = [f"{PLACE_NAMES[place].capitalize()} buys {_goods(top)}"]
    if seen := ["/".join(map(str, tile)) for tile in later[unseen:]]:
        lines.append(f"  later, as {'/'.join(GOODS)}: {', '.join(['?'] * unseen + seen)}")
    return lines


def _player(player: Player, seat: int, viewer: int | None) -> list[str]:
    tiles = ", ".join(GOODS[good] for good in bits.listed(player["tiles"]))
    wealth = f"{counted(player['rubies'], 'ruby', 'rubies')}, {player['lira']} lira"
    lines = [
        f"{seat_name(seat, viewer)}: {wealth}, at {PLACE_NAMES[player['merchant']]} "
        f"with {counted(player['stack'], 'assistant')}",
        f"  cart ({player['capacity']} of each fit): {_goods(player['goods'])}",
        f"  family at {PLACE_NAMES[player['family']]}",
    ]
    if player["assistants"]:
        lines[-1] += f"; assistants at {_places(bits.listed(player['assistants']))}"
    lines.append(f"  cards: {_hand(player, is_open=viewer in (None, seat))}")
    if tiles:
        lines[-1] += f"; tiles: {tiles}"
    return lines


def _hand(player: Player, is_open: bool) -> str:
    cards = []
    for name, held, known in zip(CARDS, player["cards"], player["known_cards"], strict=True):
        cards += [f"{name} (seen by all)"] * int(known)
        if is_open:
            cards += [name] * int(held - known)
    if unseen := int(player["hand_size"]) - len(cards):
        cards.append(f"{unseen} unseen")
    return ", ".join(cards) or "none"


def _turn(state: State) -> str:
    turn, facts = state.turn, []
    if turn.acting_at:
        facts.append(f"the action is at {PLACE_NAMES[turn.acting_at]}")
    if turn.call:
        facts.append(f"called {turn.call}")
    if turn.roll[0]:
        facts.append(f"the dice show {turn.roll[0]} and {turn.roll[1]}")
    if turn.sold.any():
        facts.append(f"sold {_goods(turn.sold)}")
    if turn.owed:
        facts.append(f"owes the Sultan {counted(turn.owed, 'good')} of any kind")
    facts += [words for flag, words in _TURN_FLAGS.items() if turn[flag]]
    if state.phase == FETCHING:
        facts.append(f"then back to the step '{PHASES[turn.after_fetching]}'")
    decision = f"Seat {state.player} {asked(state)}."
    return f"{decision} This turn: {'; '.join(facts)}." if facts else decision
