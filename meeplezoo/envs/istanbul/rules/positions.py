"""Istanbul's positions, to and from JSON."""

from collections import Counter
from typing import Any

import numpy as np

from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.core.system.documents import Document
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import merchants_to_pay
from meeplezoo.envs.istanbul.rules.pieces import CARDS, DECK_SIZE, DEMAND_TILES, GOODS, PLACES
from meeplezoo.envs.istanbul.rules.places import cart_can_grow, demand, sultan_has_rubies
from meeplezoo.envs.istanbul.rules.state import MOST_LOADED_DICE, PHASES, Player

_MARKETS = ("large_market", "small_market")
_FLAGS = ("may_repeat", "met_governor", "met_smuggler", "used_fruit_tile", "sells_anything")
_DICE_PLACES = (pieces.BLACK_MARKET, pieces.TEA_HOUSE)
_PLACES_OF_PHASE = {
    phases.DRAWING: (pieces.CARAVANSARY,),
    phases.DISCARDING: (pieces.CARAVANSARY,),
    phases.GATHERING: (pieces.FOUNTAIN,),
    phases.ADJUSTING_DICE: _DICE_PLACES,
    phases.CHOOSING_GOOD: (pieces.BLACK_MARKET,),
    phases.BUYING_EXTRA: (pieces.FABRIC_WAREHOUSE, pieces.SPICE_WAREHOUSE, pieces.FRUIT_WAREHOUSE),
    phases.SELLING: (pieces.LARGE_MARKET, pieces.SMALL_MARKET),
    phases.GIVING: (pieces.SULTANS_PALACE,),
}


def write_position(state: State) -> dict[str, Any]:
    turn = state.turn
    return {
        "round": int(state.round_number),
        "max_rounds": int(state.max_rounds),
        "layout": state.layout.tolist(),
        "governor": int(state.governor),
        "smuggler": int(state.smuggler),
        "neutrals": [place for place in state.neutrals.tolist() if place],
        "mail": int(state.mail),
        "sultan_demand": int(state.sultan_demand),
        "gemstone_price": int(state.gemstone_price),
        **{
            name: {"tiles": tiles.tolist(), "unseen": int(unseen)}
            for name, tiles, unseen in zip(
                _MARKETS, state.demand_tiles, state.demands_unseen, strict=True
            )
        },
        "deck": [CARDS[card] for card in state.deck[: state.deck_size][::-1]],
        "discards": [CARDS[card] for card in state.discards[: state.discard_count][::-1]],
        "players": [write_player(state.players[seat]) for seat in range(state.num_players)],
        "phase": PHASES[state.phase],
        "turn": {
            "acting_at": int(turn.acting_at) or None,
            **{flag: bool(turn[flag]) for flag in _FLAGS},
            "call": int(turn.call) or None,
            "roll": turn.roll.tolist() if turn.roll[0] else None,
            "sold": dict(zip(GOODS, turn.sold.tolist(), strict=True)),
            "owed": int(turn.owed),
            "after_fetching": PHASES[turn.after_fetching],
        },
        "next_dice": state.loaded_dice[: state.loaded_count].tolist()[::-1],
    }


def write_player(player: Player) -> dict[str, Any]:
    def named(counts: Any) -> list[str]:
        return [
            name for name, count in zip(CARDS, counts.tolist(), strict=True) for _ in range(count)
        ]

    return {
        "merchant": int(player["merchant"]),
        "family": int(player["family"]),
        "stack": int(player["stack"]),
        "assistants": bits.listed(player["assistants"]),
        "lira": int(player["lira"]),
        "rubies": int(player["rubies"]),
        "capacity": int(player["capacity"]),
        "goods": dict(zip(GOODS, player["goods"].tolist(), strict=True)),
        "cards": named(player["cards"]),
        "known_cards": named(player["known_cards"]),
        "tiles": [GOODS[good] for good in bits.listed(player["tiles"])],
    }


def read_position(position: Document, state: State) -> None:
    count = int(state.num_players)
    position.require(state.player == state.turn_owner, "nobody decides out of turn in Istanbul")
    state.round_number = position.integer("round", 1, int(state.max_rounds), 1)
    state.governor = position.integer("governor", 1, PLACES, int(state.governor))
    state.smuggler = position.integer("smuggler", 1, PLACES, int(state.smuggler))
    starts = list(pieces.NEUTRAL_STARTS) if count == 2 else []
    state.neutrals[: len(starts)] = position.integers(
        "neutrals", (len(starts),) * 2, 1, PLACES, starts
    )
    state.mail = position.integer("mail", 0, pieces.MAIL_OFFERS - 1, 0)
    for key, last in (
        ("sultan_demand", pieces.LAST_SULTAN_DEMAND),
        ("gemstone_price", pieces.LAST_GEMSTONE_PRICE),
    ):
        state[key] = position.integer(key, int(state[key]), last + 1, int(state[key]))
    for market, name in enumerate(_MARKETS):
        _read_market(position.part(name), state, market)

    shuffled = state.deck[::-1].tolist()
    for seat, fields in enumerate(position.entries("players", count, count)):
        player = state.players.view(np.recarray)[seat]
        _read_player(Document(fields, f"position.players[{seat}]"), player)
        state.scores[seat] = player.rubies
        position.require(
            int(player.rubies) + _rubies_to_be_had(state, player) <= pieces.MOST_RUBIES,
            f"seat {seat} could come to hold more than {pieces.MOST_RUBIES} rubies",
        )
    for good, name in enumerate(GOODS):
        state.tiles_taken[good] = (state.players["tiles"] >> good & 1).sum()
        supply = np.count_nonzero(pieces.MOSQUE_STACKS[count])
        position.require(state.tiles_taken[good] <= supply, f"there are only {supply} {name} tiles")
    _read_piles(position, state, shuffled)

    dice = position.integers("next_dice", (0, MOST_LOADED_DICE), 1, 6, [])
    state.loaded_count, state.loaded_dice[: len(dice)] = len(dice), dice[::-1]
    state.phase = position.choice("phase", PHASES, "move")
    _read_turn(position.part("turn"), state)
    _check_turn(position, state)


def _rubies_to_be_had(state: State, player: Player) -> int:
    on_sale = pieces.LAST_SULTAN_DEMAND + 1 - int(state.sultan_demand)
    on_sale += pieces.LAST_GEMSTONE_PRICE + 1 - int(state.gemstone_price)
    mosques = sum(int(player.tiles) & pair != pair for pair in (0b0011, 0b1100))
    return on_sale + mosques + int(cart_can_grow(player))


def _read_market(fields: Document, state: State, market: int) -> None:
    dealt = state.demand_tiles[market].tolist()
    tiles = fields.integers("tiles", (DEMAND_TILES,) * 2, 0, DEMAND_TILES - 1, dealt)
    fields.require(len(set(tiles)) == DEMAND_TILES, "a demand tile is listed twice")
    state.demand_tiles[market] = tiles
    state.demands_unseen[market] = fields.integer("unseen", 0, DEMAND_TILES - 1, DEMAND_TILES - 1)
    fields.refuse_other_fields()


def _read_goods(fields: Document, most: int) -> list[int]:
    counts = [fields.integer(good, 0, most, 0) for good in GOODS]
    fields.refuse_other_fields()
    return counts


def _read_player(fields: Document, player: Player) -> None:
    player.merchant = fields.integer("merchant", 1, PLACES, pieces.FOUNTAIN)
    player.family = fields.integer("family", 1, PLACES, pieces.POLICE_STATION)
    player.lira = fields.integer("lira", 0, pieces.MOST_LIRA, int(player.lira))
    player.rubies = fields.integer("rubies", 0, pieces.MOST_RUBIES, 0)
    player.capacity = fields.integer("capacity", pieces.FIRST_CAPACITY, pieces.FULL_CAPACITY, 2)
    player.goods = _read_goods(fields.part("goods"), int(player.capacity))

    tiles = fields.choices("tiles", GOODS, len(GOODS))
    fields.require(len(set(tiles)) == len(tiles), "a player holds one tile of each colour at most")
    player.tiles = sum(1 << good for good in tiles)

    total = pieces.ASSISTANTS + (pieces.JEWELRY in tiles)
    left = fields.integers("assistants", (0, total), 1, PLACES, [])
    fields.require(len(set(left)) == len(left), "two of its assistants are on one place")
    fields.require(pieces.FOUNTAIN not in left, "no assistant is ever left at the Fountain")
    player.assistants = sum(1 << place for place in left)
    player.stack = fields.integer("stack", 0, pieces.ASSISTANTS + 1, total - len(left))
    fields.require(
        player.stack + len(left) == total, f"stack and assistants must add up to {total}"
    )

    for key in ("cards", "known_cards"):
        player[key] = np.bincount(
            np.array(fields.choices(key, CARDS, DECK_SIZE), int), minlength=len(CARDS)
        )
    player.hand_size = player.cards.sum()
    fields.require(
        (player.known_cards <= player.cards).all(), "known_cards must be among its cards"
    )
    fields.refuse_other_fields()


def _read_piles(position: Document, state: State, shuffled: list[int]) -> None:
    """Cards that are not named fill the deck, or the pile, if the position omits one."""
    piles = {key: position.choices(key, CARDS, DECK_SIZE) for key in ("deck", "discards")}
    named = Counter(dict(enumerate(state.players["cards"].sum(axis=0).tolist())))
    named.update(piles["deck"] + piles["discards"])
    omitted = [key for key in piles if not position.has(key)]
    for card in shuffled if omitted else ():
        if named[card] < pieces.CARD_COPIES[card]:
            named[card] += 1
            piles[omitted[0]].append(card)
    for card, copies in enumerate(pieces.CARD_COPIES):
        position.require(
            named[card] == copies, f"the game has {copies} {CARDS[card]} cards, not {named[card]}"
        )
    state.deck_size, state.discard_count = len(piles["deck"]), len(piles["discards"])
    state.deck[: state.deck_size] = piles["deck"][::-1]
    state.discards[: state.discard_count] = piles["discards"][::-1]


def _read_turn(fields: Document, state: State) -> None:
    turn = state.turn
    turn.after_fetching = fields.choice("after_fetching", PHASES[: phases.MEETING + 1], "move")
    if fields.has("acting_at") or _step(state) != phases.MOVING:
        merchant = int(state.players["merchant"][state.player])
        turn.acting_at = fields.integer("acting_at", 1, PLACES, merchant)
    for flag in _FLAGS:
        turn[flag] = fields.flag(flag)
    if fields.has("call"):
        turn.call = fields.integer("call", pieces.LOWEST_CALL, pieces.HIGHEST_CALL)
    if fields.has("roll"):
        turn.roll = fields.integers("roll", (2, 2), 1, 6)
    turn.sold = _read_goods(fields.part("sold"), pieces.MOST_SOLD)
    turn.owed = fields.integer("owed", 0, 2, 0)
    fields.refuse_other_fields()


def _step(state: State) -> int:
    return state.turn.after_fetching if state.phase == phases.FETCHING else state.phase


def _check_turn(position: Document, state: State) -> None:
    """Compiled code trusts that the phase, the place and the turn's notes agree."""
    turn, phase, place = state.turn, int(state.phase), int(state.turn.acting_at)
    player = state.players.view(np.recarray)[state.player]
    repeatable = (pieces.POST_OFFICE, pieces.SULTANS_PALACE, pieces.GEMSTONE_DEALER)
    if _step(state) == phases.MOVING:
        could_act_there = place == pieces.NOWHERE
    else:
        sent_family = player.merchant == pieces.POLICE_STATION and phase != phases.PAYING
        could_act_there = place == player.merchant or sent_family
    agreements = {
        "acting_at": could_act_there and place in _PLACES_OF_PHASE.get(phase, (place,)),
        "after_fetching": turn.after_fetching == phases.MOVING
        or (phase == phases.FETCHING and turn.after_fetching != phases.PAYING),
        "may_repeat": not turn.may_repeat
        or (place in repeatable and _step(state) in (phases.MEETING, phases.GIVING)),
        "owed": (turn.owed > 0) == (phase == phases.GIVING)
        and turn.owed <= player.goods.sum()
        and (not turn.owed or sultan_has_rubies(state)),
        "sold": _sale_is_possible(state),
        "roll": phase != phases.ADJUSTING_DICE or 0 < turn.roll[0] <= turn.roll[1],
        "call": phase != phases.ADJUSTING_DICE or (turn.call > 0) == (place == pieces.TEA_HOUSE),
        "met_governor": turn.met_governor or phase != phases.PAYING_GOVERNOR,
        "met_smuggler": turn.met_smuggler or phase != phases.PAYING_SMUGGLER,
    }
    for key, agrees in agreements.items():
        position.require(agrees, f"turn.{key} does not fit the phase {PHASES[phase]!r}")
    if phase == phases.DRAWING:
        position.require(state.deck_size + state.discard_count > 0, "there is no card to draw")
    if phase == phases.PAYING:
        position.require(merchants_to_pay(state, state.player, place), "there is nobody to pay")


def _sale_is_possible(state: State) -> bool:
    turn = state.turn
    if state.phase != phases.SELLING:
        return not turn.sold.any() and not turn.sells_anything
    if turn.acting_at not in _PLACES_OF_PHASE[phases.SELLING]:
        return False
    if turn.sells_anything:
        return turn.acting_at == pieces.SMALL_MARKET and turn.sold.sum() <= pieces.MOST_SOLD
    return all(sold <= demand(state, turn.acting_at, good) for good, sold in enumerate(turn.sold))
