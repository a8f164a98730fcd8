"""The peers' Connect Four, each driven in the quickest way that we know."""

import itertools
import statistics

import jax
import jax.numpy as jnp
import pgx
import pyspiel
from pgx.experimental import auto_reset

from meeplezoo.testing.speed import Work

_STEPS_IN_FLIGHT = 16
_PLAYOUTS, _GAMES_FOR_LENGTH = 2_000, 20_000


def pgx_work(games: int, network: tuple[int, int, int] | None = None) -> Work:
    """Choosing, stepping, restarting and observing are one jitted call.

    :param network: the inputs, hidden units and outputs of an MLP that chooses. The observation is
        repeated to fill the inputs, so that the network costs what one of that size does.
    """
    env = pgx.make("connect_four")
    step = jax.vmap(auto_reset(env.step, env.init))
    shapes = itertools.pairwise(network or ())
    layers = [jax.random.normal(jax.random.PRNGKey(0), shape) for shape in shapes]

    def preferences(state: pgx.State, key: jax.Array) -> jax.Array:
        if network is None:
            return jax.random.uniform(key, state.legal_action_mask.shape)
        seen = state.observation.reshape(games, -1)
        inputs = jnp.tile(seen, -(-network[0] // seen.shape[1]))[:, : network[0]]
        logits = jax.nn.relu(inputs @ layers[0]) @ layers[1]
        own = logits[:, : env.num_actions] - logits.max(axis=1, keepdims=True)
        return own + jax.random.gumbel(key, own.shape)  # The best of these is a sample.

    @jax.jit
    def advance(state: pgx.State, key: jax.Array) -> tuple[pgx.State, jax.Array]:
        key, for_moves, for_restarts = jax.random.split(key, 3)
        actions = jnp.where(state.legal_action_mask, preferences(state, for_moves), -1e9).argmax(1)
        return step(state, actions, jax.random.split(for_restarts, games)), key

    key = jax.random.PRNGKey(0)
    carried = jax.jit(jax.vmap(env.init))(jax.random.split(key, games)), key

    def play() -> int:
        nonlocal carried
        for _ in range(_STEPS_IN_FLIGHT):
            carried = advance(*carried)
        jax.block_until_ready(carried)
        return _STEPS_IN_FLIGHT * games

    return play


def open_spiel_work() -> Work:
    """A search of one simulation is all playouts from the start, and never leaves C++.

    It counts no moves, so the mean length of a game is sampled first.
    """
    game = pyspiel.load_game("connect_four")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]

    def length() -> int:
        state = game.new_initial_state()
        pyspiel.evaluate_bots(state, bots, 0)
        return state.move_number()

    moves = round(_PLAYOUTS * statistics.fmean(length() for _ in range(_GAMES_FOR_LENGTH)))
    evaluator, start = pyspiel.RandomRolloutEvaluator(_PLAYOUTS, 0), game.new_initial_state()
    search = pyspiel.MCTSBot(game, evaluator, 2.0, 1, 100, False, 0, False)

    def play() -> int:
        search.mcts_search(start)
        return moves

    return play
