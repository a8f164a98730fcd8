"""How a value network is searched in Basilica."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.lookahead import Lookahead, Search
from meeplezoo.core.state import State, reward
from meeplezoo.envs.basilica.bots.win_chance import win_chance
from meeplezoo.envs.basilica.defaults import LOOKAHEAD_TRAINING
from meeplezoo.envs.basilica.features import value_inputs
from meeplezoo.envs.basilica.rules.state import ACTION, OFFER

_WIN_BONUS = 0.3


@kernel
def payoff(state: State, seat: int) -> float:
    margin = state.scores[seat] - state.scores[1 - seat]
    return margin / value_inputs.POINTS_PER_VALUE + _WIN_BONUS * reward(state, seat)


@inline_kernel
def is_settled(state: State) -> bool:
    return state.phase == ACTION or state.phase == OFFER


@inline_kernel
def narrow(state: State, is_root: bool) -> None:
    """Every legal action is tried."""


@inline_kernel
def force(state: State, action: int, outcome: int, is_root: bool) -> float:
    """The only chance is the deck, which a search guesses once."""
    return 1.0


LOOKAHEAD = Lookahead(
    whole=value_inputs.WHOLE,
    part=value_inputs.PART,
    inputs=value_inputs.INPUTS,
    describe=value_inputs.describe,
    payoff=payoff,
    is_settled=is_settled,
    narrow=narrow,
    force=force,
    zero_sum=True,
    search=Search(expansions=104, exploration=0.1, trust=0.7, spread=0.2, optimism=0.02),
    training=LOOKAHEAD_TRAINING,
    win_chance=win_chance,
)
