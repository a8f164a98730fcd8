"""The things on the table: the grid, the dice, the cards, the carts and who stands where."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.state import State
from meeplezoo.core.streams import below, shuffle
from meeplezoo.envs.istanbul.rules.pieces import (
    BLACK_MARKET,
    FAMILY_CARD,
    FEE,
    FOUNTAIN,
    MOST_LIRA,
    NEUTRALS,
    NUM_GOODS,
    PLACES,
    POLICE_STATION,
    RUBIES_TO_END,
    SIDE,
    TEA_HOUSE,
)
from meeplezoo.envs.istanbul.rules.state import Player


@inline_kernel
def steps_between(state: State, place: int, other: int) -> int:
    rows, columns = state.rows, state.columns
    return abs(rows[place] - rows[other]) + abs(columns[place] - columns[other])


@inline_kernel
def is_near(state: State, place: int, other: int) -> bool:
    """Whether a merchant gets from one to the other in one move, without a card."""
    return state.near[place] >> other & 1 != 0


@kernel
def locate_places(state: State) -> None:
    for spot in range(PLACES):
        state.rows[state.layout[spot]] = spot // SIDE
        state.columns[state.layout[spot]] = spot % SIDE


@kernel
def measure_distances(state: State) -> None:
    for place in range(1, PLACES + 1):
        near = far = 0
        for other in range(1, PLACES + 1):
            steps = steps_between(state, place, other)
            near |= int(1 <= steps <= 2) << other
            far |= int(3 <= steps <= 4) << other
        state.near[place], state.far[place] = near, far


@kernel
def draw_layout(state: State) -> None:
    """The Fountain in the middle four, the Black Market and Tea House at least 3 steps apart."""
    while True:
        shuffle(state.shuffles, state.layout, 0, PLACES)
        locate_places(state)
        central = 1 <= state.rows[FOUNTAIN] <= 2 and 1 <= state.columns[FOUNTAIN] <= 2
        if central and steps_between(state, BLACK_MARKET, TEA_HOUSE) >= 3:
            return


@kernel
def roll_die(state: State) -> int:
    if state.loaded_count > 0:
        state.loaded_count -= 1
        return state.loaded_dice[state.loaded_count]
    return 1 + below(state.dice, 6)


@inline_kernel
def roll(state: State) -> int:
    return roll_die(state) + roll_die(state)


@inline_kernel
def mover(state: State) -> Player:
    return state.players[state.player]


@inline_kernel
def has_tile(player: Player, good: int) -> bool:
    return player.tiles >> good & 1 != 0


@inline_kernel
def rubies_to_go(state: State, player: Player) -> int:
    return max(0, RUBIES_TO_END[state.num_players] - player.rubies)


@inline_kernel
def room_for(player: Player, good: int) -> int:
    return player.capacity - player.goods[good]


@inline_kernel
def gain_goods(player: Player, good: int, count: int) -> None:
    player.goods[good] = min(player.goods[good] + count, player.capacity)


@inline_kernel
def gain_lira(player: Player, lira: int) -> None:
    player.lira = min(player.lira + lira, MOST_LIRA)


@inline_kernel
def count_goods(player: Player) -> int:
    total = 0
    for good in range(NUM_GOODS):
        total += player.goods[good]
    return total


@inline_kernel
def goods_held(player: Player) -> int:
    """A set of goods."""
    held = 0
    for good in range(NUM_GOODS):
        held |= (player.goods[good] > 0) << good
    return held


@inline_kernel
def has_assistant_at(player: Player, place: int) -> bool:
    return player.assistants >> place & 1 != 0


@inline_kernel
def places_needing_no_assistant(player: Player) -> int:
    """The set of places where the merchant can act without leaving an assistant."""
    return player.assistants | 1 << FOUNTAIN


@inline_kernel
def needs_assistant(player: Player, place: int) -> bool:
    return places_needing_no_assistant(player) >> place & 1 == 0


@inline_kernel
def bring_back(player: Player, place: int) -> None:
    player.assistants &= ~(1 << place)
    player.stack += 1


@inline_kernel
def cards_on_table(state: State) -> int:
    return state.deck_size + state.discard_count


@kernel
def draw_from_deck(state: State, player: Player) -> None:
    if state.deck_size == 0:
        for index in range(state.discard_count):
            state.deck[index] = state.discards[index]
        state.deck_size, state.discard_count = state.discard_count, 0
        shuffle(state.shuffles, state.deck, 0, state.deck_size)
    state.deck_size -= 1
    player.cards[state.deck[state.deck_size]] += 1
    player.hand_size += 1


@kernel
def draw_from_pile(state: State, player: Player) -> None:
    state.discard_count -= 1
    card = state.discards[state.discard_count]
    player.cards[card] += 1
    player.known_cards[card] += 1
    player.hand_size += 1


@kernel
def spend_card(state: State, player: Player, card: int) -> None:
    """Play or discard a card: it goes face up on the pile."""
    player.cards[card] -= 1
    player.known_cards[card] = max(0, player.known_cards[card] - 1)
    player.hand_size -= 1
    state.discards[state.discard_count] = card
    state.discard_count += 1


@inline_kernel
def can_play_family_card(player: Player) -> bool:
    return player.cards[FAMILY_CARD] > 0 and player.family != POLICE_STATION


@kernel
def merchants_to_pay(state: State, seat: int, place: int) -> int:
    if place == FOUNTAIN:
        return 0
    count = 0
    for other in range(state.num_players):
        count += other != seat and state.players[other].merchant == place
    for neutral in range(NEUTRALS):
        count += state.neutrals[neutral] == place
    return count


@inline_kernel
def fees_at(state: State, place: int) -> int:
    """The lira that the deciding seat must pay to other merchants before it acts at a place."""
    return FEE * merchants_to_pay(state, state.player, place)


@inline_kernel
def governor_waits(state: State, player: Player) -> bool:
    """He stands with the merchant, and has not been met in this turn."""
    return state.governor == player.merchant and not state.turn.met_governor


@inline_kernel
def smuggler_waits(state: State, player: Player) -> bool:
    return state.smuggler == player.merchant and not state.turn.met_smuggler


@kernel
def family_to_catch(state: State, seat: int, place: int) -> int:
    """The seats whose family members a merchant at this place must send back."""
    seats = 0
    if place != POLICE_STATION:
        for other in range(state.num_players):
            seats |= (other != seat and state.players[other].family == place) << other
    return seats
