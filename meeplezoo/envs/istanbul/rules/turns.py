"""The course of a game of Istanbul: set-up, the steps of a turn, cards, and the end."""

from collections.abc import Callable

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.memory import clear
from meeplezoo.core.state import (
    FINISHED,
    NO_ACTION,
    RUNNING,
    TRUNCATED,
    State,
    count_legal,
    end_game,
    next_legal,
)
from meeplezoo.core.streams import shuffle, shuffle_afresh
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.acting import act
from meeplezoo.envs.istanbul.rules.bazaar import (
    draw_from_deck,
    gain_goods,
    gain_lira,
    mover,
    roll,
    spend_card,
)
from meeplezoo.envs.istanbul.rules.legal import could_reveal_hand, list_legal
from meeplezoo.envs.istanbul.rules.state import Player


def start_of(version: int) -> Callable[[State], None]:
    @kernel
    def start(state: State) -> None:
        state.gemstone_price = pieces.FIRST_GEMSTONE_PRICE[version, state.num_players]
        set_up(state)

    return start


@kernel
def set_up(state: State) -> None:
    if state.random_layout:
        bazaar.draw_layout(state)
    bazaar.locate_places(state)
    bazaar.measure_distances(state)
    state.round_number = 1
    state.sultan_demand = pieces.FIRST_SULTAN_DEMAND[state.num_players]
    state.governor, state.smuggler = roll(state), roll(state)
    if state.num_players == 2:
        for neutral in range(pieces.NEUTRALS):
            state.neutrals[neutral] = pieces.NEUTRAL_STARTS[neutral]
    for market in range(pieces.MARKETS):
        for tile in range(pieces.DEMAND_TILES):
            state.demand_tiles[market, tile] = tile
        shuffle(state.shuffles, state.demand_tiles[market], 0, pieces.DEMAND_TILES)
        state.demands_unseen[market] = pieces.DEMAND_TILES - 1
    for card in range(pieces.CARD_KINDS):
        for _ in range(pieces.CARD_COPIES[card]):
            state.deck[state.deck_size] = card
            state.deck_size += 1
    shuffle(state.shuffles, state.deck, 0, state.deck_size)
    for seat in range(state.num_players):
        player = state.players[seat]
        player.merchant, player.family = pieces.FOUNTAIN, pieces.POLICE_STATION
        player.stack, player.capacity = pieces.ASSISTANTS, pieces.FIRST_CAPACITY
        player.lira = pieces.FIRST_SEAT_LIRA + seat
        draw_from_deck(state, player)
    list_legal(state)


@kernel
def play(state: State, action: int) -> None:
    while True:
        player = mover(state)
        seat = state.player
        state.phase = perform(state, player, action)
        state.scores[seat] = player.rubies
        if state.status != RUNNING:
            return
        list_legal(state)
        if count_legal(state) > 1 or could_reveal_hand(state):
            return
        action = next_legal(state, NO_ACTION)


@inline_kernel
def perform(state: State, player: Player, action: int) -> int:
    """Make one choice, and return the next phase."""
    phase = state.phase
    if action == do.END_TURN:
        return end_turn(state)
    if action == do.SKIP_ACTION:
        return phases.MEETING
    if action == do.ACT_AGAIN:
        spend_card(state, player, places.repeat_card(state.turn.acting_at))
    elif action >= do.PLAY_GOOD_CARD:
        return use_card_or_tile(state, player, action)
    elif phase == phases.MOVING:
        return move(state, player, action)
    elif phase == phases.PAYING:
        return pay_merchants(state, player)
    elif phase == phases.FETCHING:
        bazaar.bring_back(player, action - do.BRING_BACK_FROM)
        resumed, state.turn.after_fetching = state.turn.after_fetching, phases.MOVING
        return resumed
    elif phase == phases.MEETING:
        return meet(state, player, action)
    elif phase == phases.PAYING_GOVERNOR or phase == phases.PAYING_SMUGGLER:
        return pay_for_meeting(state, player, action)
    return act(state, player, action)


@inline_kernel
def move(state: State, player: Player, action: int) -> int:
    stops = action > do.STOP_AT
    place = action - (do.STOP_AT if stops else do.MOVE_TO)
    if place == player.merchant:
        spend_card(state, player, pieces.STAY_CARD)
    elif state.far[player.merchant] >> place & 1:
        spend_card(state, player, pieces.FAR_CARD)
    player.merchant = place
    if stops:
        return end_turn(state)
    if bazaar.has_assistant_at(player, place):
        bazaar.bring_back(player, place)
    elif bazaar.needs_assistant(player, place):
        player.assistants |= 1 << place
        player.stack -= 1
    state.turn.acting_at = place
    return phases.PAYING if bazaar.merchants_to_pay(state, state.player, place) else phases.ACTING


@inline_kernel
def pay_merchants(state: State, player: Player) -> int:
    for seat in range(state.num_players):
        if seat != state.player and state.players[seat].merchant == player.merchant:
            player.lira -= pieces.FEE
            gain_lira(state.players[seat], pieces.FEE)
    for neutral in range(pieces.NEUTRALS):
        if state.neutrals[neutral] == player.merchant:
            player.lira -= pieces.FEE
            state.neutrals[neutral] = roll(state)
    return phases.ACTING


@inline_kernel
def meet(state: State, player: Player, action: int) -> int:
    state.turn.may_repeat = False
    if action == do.MEET_GOVERNOR:
        state.turn.met_governor = True
        draw_from_deck(state, player)
        return phases.PAYING_GOVERNOR
    if action >= do.SMUGGLE:
        state.turn.met_smuggler = True
        gain_goods(player, action - do.SMUGGLE, 1)
        return phases.PAYING_SMUGGLER
    caught = bits.first(bazaar.family_to_catch(state, state.player, player.merchant))
    send_family_back(state, state.players[caught], action == do.CATCH_FOR_CARD)
    return phases.MEETING


@inline_kernel
def pay_for_meeting(state: State, player: Player, action: int) -> int:
    if action == do.PAY:
        player.lira -= pieces.FEE
    elif action >= do.DISCARD:
        spend_card(state, player, action - do.DISCARD)
    else:
        player.goods[action - do.GIVE] -= 1
    if state.phase == phases.PAYING_GOVERNOR:
        state.governor = roll(state)
    else:
        state.smuggler = roll(state)
    return phases.MEETING


@kernel
def send_family_back(state: State, owner: Player, for_a_card: bool) -> None:
    owner.family = pieces.POLICE_STATION
    if for_a_card:
        draw_from_deck(state, mover(state))
    else:
        gain_lira(mover(state), pieces.FAMILY_REWARD)


@kernel
def use_card_or_tile(state: State, player: Player, action: int) -> int:
    if action == do.PLAY_LIRA_CARD:
        play_lira_card(state, player)
    elif action < do.PLAY_LIRA_CARD:
        play_good_card(state, player, action - do.PLAY_GOOD_CARD)
    elif action == do.PLAY_FAMILY_FOR_LIRA or action == do.PLAY_FAMILY_FOR_CARD:
        spend_card(state, player, pieces.FAMILY_CARD)
        send_family_back(state, player, action == do.PLAY_FAMILY_FOR_CARD)
    elif action == do.PLAY_MARKET_CARD:
        spend_card(state, player, pieces.MARKET_CARD)
        state.turn.sells_anything = True
        return phases.SELLING
    else:
        if action == do.PLAY_ASSISTANT_CARD:
            spend_card(state, player, pieces.ASSISTANT_CARD)
        else:
            player.lira -= pieces.FEE
            state.turn.used_fruit_tile = True
        state.turn.after_fetching = state.phase
        return phases.FETCHING
    return state.phase


@inline_kernel
def play_lira_card(state: State, player: Player) -> None:
    spend_card(state, player, pieces.LIRA_CARD)
    gain_lira(player, pieces.LIRA_ON_CARD)


@inline_kernel
def play_good_card(state: State, player: Player, good: int) -> None:
    spend_card(state, player, pieces.GOOD_CARD)
    gain_goods(player, good, 1)


@kernel
def end_turn(state: State) -> int:
    turn = state.turn
    turn.acting_at = turn.call = turn.roll[0] = turn.roll[1] = 0
    turn.may_repeat = turn.met_governor = turn.met_smuggler = turn.used_fruit_tile = False
    if state.player + 1 < state.num_players:
        state.player = state.turn_owner = state.player + 1
    elif is_last_round(state):
        finish(state)
    elif state.round_number == state.max_rounds:
        end_game(state, TRUNCATED, 0)
    else:
        state.round_number += 1
        state.player = state.turn_owner = 0
    return phases.MOVING


@inline_kernel
def is_last_round(state: State) -> bool:
    for seat in range(state.num_players):
        if bazaar.rubies_to_go(state, state.players[seat]) == 0:
            return True
    return False


@kernel
def finish(state: State) -> None:
    best, winners = (-1, 0, 0, 0), 0
    for seat in range(state.num_players):
        player = state.players[seat]
        while player.cards[pieces.LIRA_CARD]:
            play_lira_card(state, player)
        for good in range(pieces.NUM_GOODS):
            while player.cards[pieces.GOOD_CARD] and player.goods[good] < player.capacity:
                play_good_card(state, player, good)
        standing = (player.rubies, player.lira, bazaar.count_goods(player), player.hand_size)
        if standing > best:
            best, winners = standing, 0
        if standing == best:
            winners |= 1 << seat
    end_game(state, FINISHED, winners)


@kernel
def redraw(state: State, seat: int) -> None:
    """Hidden from a seat: the others' unseen cards, the deck, unseen demand tiles, the dice."""
    state.loaded_count = 0
    clear(state.loaded_dice)
    for other in range(state.num_players):
        player = state.players[other]
        for card in range(pieces.CARD_KINDS):
            while other != seat and player.cards[card] > player.known_cards[card]:
                player.cards[card] -= 1
                state.deck[state.deck_size] = card
                state.deck_size += 1
    shuffle_afresh(state.shuffles, state.deck, 0, state.deck_size)
    for other in range(state.num_players):
        player = state.players[other]
        missing = player.hand_size
        for card in range(pieces.CARD_KINDS):
            missing -= player.cards[card]
        player.hand_size -= missing
        for _ in range(missing):
            draw_from_deck(state, player)
    clear(state.deck[state.deck_size :])  # Cards that were drawn leave their bytes behind.
    for market in range(pieces.MARKETS):
        unseen = state.demands_unseen[market]
        shuffle_afresh(state.shuffles, state.demand_tiles[market], 1, 1 + unseen)


RUBY_SOURCES = ("wainwright", "mosque", "sultan", "gemstone dealer")
_FROM_WAINWRIGHT, _FROM_MOSQUE, _FROM_SULTAN, _FROM_DEALER = range(len(RUBY_SOURCES))
_NO_RUBY = -1


@kernel
def habit(state: State, action: int) -> int:
    """The source of the ruby that an action brings, as an index of RUBY_SOURCES."""
    player = mover(state)
    again_at = state.turn.acting_at if action == do.ACT_AGAIN else pieces.NOWHERE
    if action == do.EXTEND_CART and places.completes_cart(player):
        return _FROM_WAINWRIGHT
    if do.TAKE_TILE <= action < do.TAKE and places.completes_mosque(player, action - do.TAKE_TILE):
        return _FROM_MOSQUE
    if action == do.DELIVER_GOODS or again_at == pieces.SULTANS_PALACE:
        return _FROM_SULTAN
    if action == do.BUY_RUBY or again_at == pieces.GEMSTONE_DEALER:
        return _FROM_DEALER
    return _NO_RUBY
