"""`gumbel_search`: Gumbel AlphaZero's search, for every game of a batch and with any model."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.search import gumbel_tree
from meeplezoo.agents.search.ismcts import checked_simulations
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.errors import InputError, real_number, shown, truth, whole_number
from meeplezoo.core.forms import Form
from meeplezoo.core.streams import checked_seed, derive_all
from meeplezoo.core.system.limits import require_memory

CONSIDERED, _MOST_CONSIDERED = 16, 256

Model = Callable[[NDArray[np.int8], NDArray[np.int8]], Any]


class SearchResult(NamedTuple):
    """What `gumbel_search` found, with one row for each game. A game that is over has zeros."""

    #: (games): the actions to play.
    actions: Indices
    #: (games, actions): the improved policy, which is the target to train on.
    policy: NDArray[np.float32]
    #: (games): the deciding seat's expected reward under that policy.
    values: NDArray[np.float32]
    #: (games, actions): the simulations that began with each action.
    visits: NDArray[np.int32]

    def __repr__(self) -> str:
        games, actions = self.policy.shape
        return f"<actions, policy, values and visits of {games:,} games with {actions:,} actions>"


def gumbel_search(
    batch: Batch,
    model: Model,
    simulations: int,
    seed: int | None = None,
    *,
    planes: bool | None = None,
    gumbel_scale: float = 1.0,
    considered: int = CONSIDERED,
) -> SearchResult:
    """Search each game for its deciding seat, from what that seat sees. The batch does not change.

    :param model: a `Network`, or any function from int8 observations and masks to logits (games,
        actions) and values. Values are (games,) for the deciding seat, or (games, seats) in turn
        order from the deciding seat on. It is called for the roots, and once for each simulation.
    :param simulations: for each game.
    :param seed: of the Gumbel noise and the redrawn games. Give another at each step, or none.
    :param planes: whether the model reads planes. By default it gets the batch's own observations.
    :param gumbel_scale: 1 explores, for training. 0 plays the best action, for matches.
    :param considered: the most actions that the root tries. With fewer it searches each deeper.
    :raises InputError: if the model's outputs have other shapes.
    """
    if not isinstance(batch, Batch):
        raise InputError(f"gumbel_search takes a batch of games, not {shown(batch)}")
    simulations, seed = checked_simulations(simulations), checked_seed(seed)
    gumbel_scale = real_number("gumbel_scale", gumbel_scale, 0, 100)
    considered = whole_number("considered", considered, 1, _MOST_CONSIDERED)
    model, form = model_and_form(model, batch, planes)
    games, actions = len(batch), len(batch.rules.actions)
    gumbels = np.random.default_rng(seed).gumbel(scale=gumbel_scale, size=(games, actions))
    roots = gumbel_tree.Roots(
        states=batch.states,
        seeds=derive_all(seed, np.arange(games)),
        gumbels=gumbels.astype(np.float32),
        schedule=gumbel_tree.halving_schedule(simulations, considered),
    )
    return search_roots(batch, roots, model, form, simulations)


def search_roots(
    batch: Batch, roots: gumbel_tree.Roots, model: Model, form: Form, simulations: int
) -> SearchResult:
    rules, games, actions = batch.rules, len(batch), len(batch.rules.actions)
    layout, kernels = rules.layout(*form), gumbel_tree.kernels_of(rules, form)
    setting = f"a search of {games:,} games with simulations={simulations:,}"
    require_memory(games * gumbel_tree.tree_bytes(rules, simulations), setting)
    trees = gumbel_tree.allocate_trees(rules, games, simulations)
    faults = np.zeros(games, np.bool_)
    for simulation in range(-1, simulations):  # The first call of the model makes the roots.
        observations = np.empty((games, layout.size), np.int8)
        masks = np.empty((games, actions), np.int8)
        kernels.descend(batch.threads, games, roots, trees, simulation, observations, masks)
        answer = model(observations.reshape(games, *layout.shape), masks)
        logits, values = _checked(answer, batch)
        kernels.back_up(batch.threads, games, trees, logits, values, faults)
        if faults.any():
            raise InputError(
                f"the model gave NaN or an infinity in row {faults.argmax()}, as a value or as the "
                "logit of a legal action"
            )

    result = SearchResult(
        actions=np.zeros(games, np.int64),
        policy=np.zeros((games, actions), np.float32),
        values=np.zeros(games, np.float32),
        visits=np.zeros((games, actions), np.int32),
    )
    gumbel_tree.read_roots(batch.threads, games, roots, trees, tuple(result))
    return result


def model_and_form(model: Any, batch: Batch, planes: bool | None) -> tuple[Model, Form]:
    """The model as a function of arrays, and the form of the observations that it reads."""
    if not callable(model):
        raise InputError(f"a model is a function of observations and masks, not {shown(model)}")
    if "torch" in sys.modules:  # Without it there can be no network, and it is slow to load.
        from meeplezoo.agents.network import infer, inference_mode
        from meeplezoo.models.networks import Network, require_fit

        if isinstance(model, Network):
            require_fit(model, batch.rules, "the model")
            if planes:
                raise InputError("a Network reads flat observations, so leave out planes")

            def run_network(observations: Any, masks: Any) -> Any:
                with inference_mode(model):
                    return infer(model, observations, masks)

            return run_network, model.form
    if planes is None:
        return model, Form.of(batch)
    if truth("planes", planes):
        return model, Form(planes=True)
    return model, Form.of(batch)._replace(planes=False)


def _checked(answer: Any, batch: Batch) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The logits, and the values as a matrix."""
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(f"the model must return logits and values, not {shown(answer)}")
    logits, values = map(_as_floats, answer)
    games, actions, seats = len(batch), len(batch.rules.actions), batch.num_players
    if logits.shape != (games, actions):
        raise InputError(
            f"the model's logits must have the shape {(games, actions)}, not {logits.shape}"
        )
    if values.shape not in ((games,), (games, 1), (games, seats)):
        raise InputError(
            f"the model's values must have the shape {(games,)} or {(games, seats)}, "
            f"not {values.shape}"
        )
    return logits, values.reshape(games, -1)


def _as_floats(numbers: Any) -> NDArray[np.float32]:
    if hasattr(numbers, "detach"):
        numbers = numbers.detach().float().cpu().numpy()
    try:
        return np.array(numbers, np.float32, order="C")  # A copy, as JAX's are read-only.
    except (TypeError, ValueError):
        raise InputError(f"the model must return arrays of numbers, not {shown(numbers)}") from None
