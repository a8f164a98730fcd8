"""What the page says of each thing on Istanbul's table."""

from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.render import rulebook
from meeplezoo.envs.istanbul.render.rulebook import CARD_NAMES, CARD_RULES, place_title
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.state import Player
from meeplezoo.render.captions import listed


def of_place(state: State, place: int) -> str:
    lines = [f"{place_title(place)}: {rulebook.PLACE_RULES[place]}"]
    if place == pieces.CARAVANSARY and state.discard_count:
        lines.append(f"On the pile is {_card(state.discards[state.discard_count - 1])}")
    here = []
    for seat, player in enumerate(state.players[: state.num_players]):
        own = {
            "merchant": player["merchant"] == place,
            "assistant": player["assistants"] >> place & 1,
            "family member": player["family"] == place,
        }
        if names := [name for name, is_here in own.items() if is_here]:
            here.append(f"seat {seat}'s {listed(names)}")
    if here:
        lines.append(f"Here: {'; '.join(here)}.")
    if place in state.neutrals:
        lines.append(rulebook.NEUTRAL)
    if state.governor == place:
        lines.append(rulebook.GOVERNOR)
    if state.smuggler == place:
        lines.append(rulebook.SMUGGLER)
    return "\n".join(lines)


def of_hand(counts: list[int], unseen: int) -> str:
    lines = [_card(card) for card, count in enumerate(counts) if count]
    if unseen:
        lines.append("Cards drawn from the deck are hidden from the others.")
    return "\n".join(lines) or "Cards come from the Caravansary, the governor and family members."


def of_tiles(player: Player) -> str:
    owned = bits.listed(player["tiles"])
    lines = (
        f"{pieces.GOODS[good].capitalize()} tile: {rulebook.TILE_RULES[good]}" for good in owned
    )
    return "\n".join(lines) or "Tiles come from the two mosques, and each gives a lasting power."


def of_cart(player: Player) -> str:
    goods = (f"{count} {name}" for count, name in zip(player["goods"], pieces.GOODS, strict=True))
    room = f"It holds {player['capacity']} of each, and any more are lost."
    return f"The cart has {listed(list(goods))}. {room} {rulebook.GOOD}"


def _card(card: int) -> str:
    return f"“{CARD_NAMES[card]}”: {CARD_RULES[card]}"
