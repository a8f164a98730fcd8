"""`gumbel_search` beside `mctx` with Pgx, on Connect Four and with the same network.

    pip install ".[peers]" && python benchmarks/search.py

Run it on an idle machine. It prints the speeds, a match between the two, and our memory.
"""

import importlib
import itertools
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx
import torch
from speed import print_table, thousands

from meeplezoo.agents import gumbel_search
from meeplezoo.core.batch import Batch
from meeplezoo.core.registry import find_game
from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.testing.speed import measure

GAMES, SIMULATIONS, WIDTHS = 256, 32, (84, 128, 128, 8)
MATCH_ROUNDS, OPENING_MOVES = 8, 4
PGX = pgx.make("connect_four")
pgx_step = jax.jit(jax.vmap(PGX.step))


def new_batch(seed: int, games: int = GAMES) -> Batch:
    return Batch(find_game("connect_four").setup(), games, seed, restart=False, planes=True)


def forward(layers: list[Any], planes: Any, library: Any) -> tuple[Any, Any]:
    """The same arithmetic in JAX, and in torch while it is fitted."""
    units = planes.reshape(len(planes), -1)
    for weights, bias in layers[:-1]:
        units = library.clip(units @ weights + bias, 0, None)
    outputs = units @ layers[-1][0] + layers[-1][1]
    return outputs[:, 1:], library.tanh(outputs[:, 0])


def fitted_layers() -> list[Any]:
    """Its values predict the results of random play, so neither search has taught it."""
    torch.manual_seed(0)
    modules = [torch.nn.Linear(*shape) for shape in itertools.pairwise(WIDTHS)]
    layers = [(module.weight.T, module.bias) for module in modules]
    optimizer = torch.optim.Adam(torch.nn.ModuleList(modules).parameters(), 3e-3)
    for seed in range(300):
        batch = new_batch(seed, 1024)
        for _ in range(4 + seed % 16):
            batch.step(batch.random_actions())
        running, seats = ~batch.is_over, batch.player.copy()
        planes = torch.from_numpy(batch.observe()[0][running]).float()
        batch.play_out()
        results = torch.from_numpy(batch.returns()[np.arange(len(batch)), seats][running])
        optimizer.zero_grad()
        (forward(layers, planes, torch)[1] - results).square().mean().backward()
        optimizer.step()
    return [[part.detach().numpy().copy() for part in layer] for layer in layers]


def torch_model(layers: list[Any]) -> Callable[..., Any]:
    """`forward` once more, as a torch user would write it."""
    *hidden, last = ([torch.from_numpy(w.T.copy()), torch.from_numpy(b)] for w, b in layers)

    @torch.inference_mode()
    def model(planes: np.ndarray, masks: np.ndarray) -> tuple[Any, Any]:
        units = torch.from_numpy(planes).flatten(1).float()
        for layer in hidden:
            units = torch.nn.functional.linear(units, *layer).relu_()
        outputs = torch.nn.functional.linear(units, *last)
        return outputs[:, 1:], outputs[:, 0].tanh()

    return model


def network_alone(model: Callable[..., Any], batch: Batch) -> int:
    """As many calls as a search makes: the rate of a tree that costs nothing."""
    seen = batch.observe()
    for _ in range(SIMULATIONS + 1):
        model(*seen)
    return GAMES * SIMULATIONS


def our_search(model: Callable[..., Any]) -> Callable[..., np.ndarray]:
    def search(batch: Batch, seed: int, simulations: int = SIMULATIONS) -> np.ndarray:
        return gumbel_search(batch, model, simulations, seed).actions

    return search


def mctx_search(layers: list[Any]) -> Callable[[pgx.State, int], np.ndarray]:
    """The whole search is one jitted call, as in Pgx's own AlphaZero."""

    def evaluate(state: pgx.State) -> tuple[Any, Any]:
        logits, values = forward(layers, state.observation.astype(jnp.float32), jnp)
        return jnp.where(state.legal_action_mask, logits, -1e9), values

    def recur(_: Any, key: Any, actions: Any, state: pgx.State) -> tuple[Any, pgx.State]:
        after = jax.vmap(PGX.step)(state, actions)
        logits, values = evaluate(after)
        output = mctx.RecurrentFnOutput(
            reward=after.rewards[jnp.arange(GAMES), state.current_player],
            discount=jnp.where(after.terminated, 0.0, -1.0),
            prior_logits=logits,
            value=jnp.where(after.terminated, 0.0, values),
        )
        return output, after

    @jax.jit
    def search(state: pgx.State, key: Any) -> Any:
        logits, values = evaluate(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=state)
        found = mctx.gumbel_muzero_policy(
            None, key, root, recur, SIMULATIONS, invalid_actions=~state.legal_action_mask
        )
        return found.action, found.action_weights

    return lambda state, seed: np.asarray(search(state, jax.random.PRNGKey(seed))[0])


def opened(seed: int) -> tuple[Batch, pgx.State]:
    """The same games in both libraries, after some random moves."""
    batch = new_batch(seed)
    state = jax.vmap(PGX.init)(jax.random.split(jax.random.PRNGKey(seed), GAMES))
    for _ in range(OPENING_MOVES):
        actions = batch.random_actions()
        batch.step(actions)
        state = pgx_step(state, actions)
    return batch, state


def play(ours: Any, theirs: Any, seed: int, our_seat: int) -> np.ndarray:
    """Our reward in each game."""
    batch, state = opened(seed)
    for move in itertools.count():
        if batch.is_over.all():
            break
        noise = 100 * seed + move
        actions = ours(batch, noise) if move % 2 == our_seat else theirs(state, noise)
        batch.step(actions)
        state = pgx_step(state, actions)
    return batch.returns()[:, our_seat]


def peak_bytes(ours: Any, games: int, simulations: int) -> int:
    batch = new_batch(0, games)
    tracemalloc.start()
    ours(batch, 0, simulations)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    importlib.import_module("connect_four")
    layers = fitted_layers()
    model, (batch, state) = torch_model(layers), opened(0)
    ours, theirs = our_search(model), mctx_search(layers)
    works = {
        "gumbel_search": lambda: len(ours(batch, 0)) * SIMULATIONS,
        "mctx": lambda: len(theirs(state, 0)) * SIMULATIONS,
        "the network alone": lambda: network_alone(model, batch),
    }
    rates = measure(works, rounds=31, seconds=0.3)
    print_table(
        ["Search", "Thousand simulations a second", "Ratio"],
        ([n, thousands(r), f"{r.median / rates['mctx'].median:.1f}"] for n, r in rates.items()),
    )
    rounds = [[play(ours, theirs, seed, seat) for seat in (0, 1)] for seed in range(MATCH_ROUNDS)]
    scores = (np.concatenate(rounds, axis=1).mean(axis=0) + 1) / 2
    low, high = share_interval(scores)
    print(f"Ours scores {scores.mean():.1%} ({low:.1%}–{high:.1%}) in {2 * len(scores):,} games.\n")
    sizes = [(256, 32), (4096, 32), (256, 512)]
    print_table(
        ["Games", "Simulations", "Bytes for each game and simulation"],
        ([str(g), str(s), f"{peak_bytes(ours, g, s) / (g * s):.0f}"] for g, s in sizes),
    )


if __name__ == "__main__":
    main()
