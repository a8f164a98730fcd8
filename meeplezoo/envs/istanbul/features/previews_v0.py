"""Where the previews of `istanbul_v0` differ from what playing gives. Its agents learned these."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import offers, previews
from meeplezoo.envs.istanbul.features.previews import GOODS, KIND, POSSIBLE, RUBY
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.state import Player


@kernel
def preview(state: State, player: Player, action: int, out: Any) -> None:
    previews.preview(state, player, action, out)
    kind, place = out[KIND], previews.place_of(action)
    if kind == previews.SEND_FAMILY:
        _overpromise(state, player, place, out)
        if place == pieces.WAINWRIGHT or place == pieces.GEMSTONE_DEALER:
            offer = offers.offer_at(state, player, place, offers.without_cards(player))
            out[POSSIBLE], out[RUBY] = offer.possible, offer.ruby
    elif kind == previews.BRING_BACK:
        out[previews.COSTS_CARD] = not bazaar.is_near(state, player.merchant, place)
    elif kind >= previews.GAIN_GOOD:
        gives = kind == previews.GIVE_GOOD
        previews.preview_good(state, player, previews.good_of(action), gives, False, out)
    elif kind == place:
        if offers.with_cards(player, out[previews.FEES]).lira >= 0:
            _overpromise(state, player, place, out)
        if bazaar.is_near(state, place, pieces.SULTANS_PALACE):
            short = places.goods_short_for_sultan(state, player)
            out[previews.NEAR_SULTAN] = short <= min(out[GOODS], 1)
    elif do.CALL <= action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        out[RUBY] = player.lira + pieces.FEE < state.gemstone_price <= player.lira + call


@inline_kernel
def _overpromise(state: State, player: Player, place: int, out: Any) -> None:
    if place == pieces.CARAVANSARY or place == pieces.FOUNTAIN:
        out[POSSIBLE] = 1
    elif place == pieces.BLACK_MARKET:
        out[GOODS] = 1 + min(1 + offers.luck(player), bazaar.room_for(player, pieces.JEWELRY))
    elif place == pieces.SULTANS_PALACE and places.sultan_has_rubies(state):
        short = places.goods_short_for_sultan(state, player)
        out[POSSIBLE] = out[RUBY] = short <= player.cards[pieces.GOOD_CARD]
