"""Istanbul's engineered features: what each seat lacks, and a preview of each legal action."""

from collections.abc import Callable
from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Hints
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.envs.istanbul.features.observation import seat_after
from meeplezoo.envs.istanbul.features.previews import FEATURES, PREVIEWS
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.pieces import MAX_PLAYERS, PLACES
from meeplezoo.envs.istanbul.rules.state import Player

_NEEDS = 6

LAYOUT = Layout(
    [
        Field(
            "needs",
            (MAX_PLAYERS, _NEEDS),
            "By seat: rubies to go, lira short of the dealer's price, goods short for the Sultan, "
            "tiles within reach, and goods that the Large and Small Market would buy",
            high=24,
            typical=(4, 12, 4, 1, 4, 4),
            columns=(
                "rubies_to_go",
                "lira_short",
                "goods_short",
                "tiles_in_reach",
                "large_market",
                "small_market",
            ),
        ),
        Field("places_near", (PLACES,), "The places one move from the observer's merchant"),
        PREVIEWS,
    ]
)
AT = LAYOUT.starts()
_NETWORK_FIELDS = (
    "seats",
    "seat_number",
    "merchants",
    "families",
    "assistants",
    "stacks",
    "lira",
    "rubies",
    "capacities",
    "goods",
    "tiles",
    "hand_sizes",
    "hand",
    "governor",
    "smuggler",
    "neutrals",
    "mail",
    "demands",
    "sultan_demand",
    "gemstone_price",
    "mosque_tiles",
    "top_discards",
    "phase",
    "acting_at",
    "turn_flags",
    "sold",
    "needs",
    "places_near",
)


def hints_with(preview: Callable[[State, Player, int, Any], None]) -> Hints:
    @kernel
    def write_hints(state: State, seat: int, out: Any) -> None:
        for row in range(state.num_players):
            other = state.players[seat_after(state, seat, row)]
            _write_needs(state, other, out[AT.needs + row * _NEEDS :])
        player = state.players[seat]
        bits.write_flags(out, AT.places_near, state.near[player.merchant] >> 1, PLACES)
        action = next_legal(state, NO_ACTION) if seat == state.player else NO_ACTION
        while action != NO_ACTION:
            preview(state, player, action, out[AT.previews + action * FEATURES :])
            action = next_legal(state, action)

    return Hints(LAYOUT, write_hints, _NETWORK_FIELDS)


@inline_kernel
def _tiles_within_reach(state: State, player: Player) -> int:
    small = places.tiles_within_reach(state, player, pieces.SMALL_MOSQUE)
    return small | places.tiles_within_reach(state, player, pieces.GREAT_MOSQUE)


@inline_kernel
def _write_needs(state: State, player: Player, out: Any) -> None:
    """One row of the field `needs`, in the order of its columns."""
    out[0] = bazaar.rubies_to_go(state, player)
    out[1] = max(0, state.gemstone_price - player.lira)
    out[2] = places.goods_short_for_sultan(state, player)
    out[3] = bits.count(_tiles_within_reach(state, player))
    out[4] = places.count_in_demand(state, player, pieces.LARGE_MARKET)
    out[5] = places.count_in_demand(state, player, pieces.SMALL_MARKET)
