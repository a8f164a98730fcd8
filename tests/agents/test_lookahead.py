import itertools

import numpy as np
import pytest
import torch

from meeplezoo.agents import make_agent
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.core.batch import Batch, batch_of_one
from meeplezoo.core.errors import InputError
from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import evaluate
from meeplezoo.models import build_network, load_checkpoint
from meeplezoo.models.export import export_onnx, export_sb3
from meeplezoo.models.shipped import shipped_path
from meeplezoo.models.value import sparse
from meeplezoo.models.value.network import ValueNetwork
from tests.envs.basilica.table import table as basilica_table
from tests.envs.istanbul.table import table as istanbul_table


def random_network(rules, kind="value", **options):
    torch.manual_seed(0)
    network = build_network(rules, kind, **options)
    for weight in (network.output, network.first_bias):
        torch.nn.init.normal_(weight, std=0.5)
    return network


def described(setup, network):
    """The compiled values of positions from all stages of a game, and the inputs of those."""
    batch, record = Batch(setup, 150, 0), network.evaluator.record
    for _ in range(150):
        batch.step(batch.random_actions())
    inputs = np.zeros((len(batch), setup.num_players, record.itemsize), np.uint8)
    values = np.full(inputs.shape[:2], np.nan, np.float32)
    LookaheadAgent(network, "random").position_values(batch, np.arange(len(batch)), inputs, values)
    if network.lookahead.zero_sum:
        values, inputs = values[np.arange(len(batch)), batch.player], inputs[:, 0].copy()
    rows, records = np.flatnonzero(np.isfinite(values)), inputs.view(record).ravel()
    return values.ravel()[rows], network.batch_of(records, rows, np.random.default_rng(0))


@pytest.mark.parametrize("kind", ["value", "general"])
@pytest.mark.parametrize("widths", [{}, {"width": 192, "part_width": 128, "mixing_width": 128}])
def test_the_compiled_network_equals_torchs(setup, kind, widths):
    network = random_network(setup.rules, kind, **widths)
    compiled, batch = described(setup, network)
    assert (compiled - batch.records["estimate"][batch.rows]).std() > 0.001
    np.testing.assert_allclose(compiled, network.values(batch).detach(), rtol=1e-4, atol=1e-5)


def test_a_network_that_reads_the_lead_plays_by_what_it_learns_from(setup):
    network = random_network(setup.rules, "general", lead=True)
    compiled, batch = described(setup, network)
    np.testing.assert_allclose(compiled, network.values(batch).detach(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("scores", "read"), [((105, 97), [8, 0]), ((3, 400), [0, 127])])
def test_the_lead_is_read_as_points_ahead_and_behind(scores, read):
    batch = Batch(find_game("basilica").setup(), 1, 0)
    batch.states.view(batch.rules.state)["scores"][0] = scores
    network = random_network(batch.rules, "general", lead=True)
    records, values = np.zeros((1, 2), network.evaluator.record), np.zeros((1, 2), np.float32)
    as_bytes = records.view(np.uint8).reshape(1, 2, -1)
    LookaheadAgent(network, "random").position_values(batch, np.arange(1), as_bytes, values)
    seen = records["seen"][0, :, network.lookahead.whole.slices["lead_in_score"]]
    assert seen.tolist() == [read, read[::-1]]


def test_centring_keeps_the_values_and_spares_the_rows_of_constant_inputs(setup):
    network = random_network(setup.rules, "general")
    batch = described(setup, network)[1]
    before, one = network.values(batch).detach(), batch._replace(rows=batch.rows[:1])
    with network.centred(sparse.mean_inputs(one, len(network.whole), len(network.part))):
        torch.testing.assert_close(network.values(batch), before, rtol=1e-3, atol=1e-4)
        centred, bias = torch.autograd.grad(
            network.values(one), (network.whole, network.first_bias)
        )
    torch.testing.assert_close(network.values(batch), before, rtol=1e-3, atol=1e-4)
    assert centred.abs().max() < 1e-4 * bias.abs().max()


def test_centring_spares_what_all_groups_share():
    setup = find_game("basilica").setup()
    network = random_network(setup.rules, "general")
    batch = described(setup, network)[1]
    shared = network.lookahead.part.slices["piece"].start
    with network.centred(sparse.mean_inputs(batch, len(network.whole), len(network.part))):
        (gradient,) = torch.autograd.grad(network.values(batch).sum(), network.part)
    assert gradient[shared].abs().max() < 1e-3 * gradient.abs().max()


def test_without_cells_the_board_counts_only_through_its_groups():
    setup = find_game("basilica").setup()
    for cells in (False, True):
        network = random_network(setup.rules, "general", cells=cells)
        before, _ = described(setup, network)
        network.whole.data[setup.rules.planes.site_entries.ravel()] += 1
        assert np.array_equal(described(setup, network)[0], before) != cells
    with pytest.raises(InputError, match="no groups in istanbul_v1"):
        build_network(find_game("istanbul"), "general", cells=False)


@pytest.mark.parametrize("kind", ["value", "general"])
def test_the_compiled_gradient_equals_torchs(setup, kind):
    network = random_network(setup.rules, kind)
    batch, weights = described(setup, network)[1], (network.whole, network.part, network.first_bias)
    ours, theirs = (
        torch.autograd.grad(layer(batch, *weights).square().mean(), weights, materialize_grads=True)
        for layer in (sparse.first_layer, sparse.first_layer_in_torch)
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-5)


def test_a_subclass_with_other_layers_is_refused():
    class Doubled(ValueNetwork):
        def values(self, batch):
            return 2 * super().values(batch)

    with pytest.raises(InputError, match="Doubled changes the layers"):
        make_agent(Doubled(find_game("basilica")), "basilica")


def groups_in(game, **options):
    network = random_network(game.rules, "general", **options)
    record, layout = np.zeros(1, network.evaluator.record), network.lookahead.part
    record["seen"][0, : game.rules.observation.size] = game.observe(0)["observation"]
    (inputs,) = network.batch_of(record, np.arange(1), np.random.default_rng(0)).records
    for start, stop in itertools.pairwise(inputs["starts"][: inputs["parts"] + 1]):
        dense = np.zeros(layout.size)
        dense[inputs["indices"][start:stop]] = inputs["amounts"][start:stop]
        yield {name: field.nonzero()[0].tolist() for name, field in layout.split(dense).items()}


def test_the_groups_on_a_board_are_its_connected_pieces():
    """Two reds joined at an edge, with a builder; a lone blue; a lone red with a builder."""
    game = basilica_table("a1 red 0, a2 red, b1 blue, c1 red 1")
    own, rival = map(game.rules.planes.channels.index, ("own builder", "rival builder"))
    groups = [(group["cells"], group["inside"]) for group in groups_in(game)]
    assert groups == [([0, 5], [own]), ([2], [rival])]


def test_without_cells_a_group_tells_what_it_could_join():
    """A vault on b1 would join the first two groups. Nothing reaches the third."""
    game = basilica_table("a1 red 0, a2 red, c1 red 1, d1 blue, e1 red 0")
    own, rival = map(game.rules.planes.channels.index, ("own builder", "rival builder"))
    fields = ("bare", "touching", "across", "on_across")
    assert [[group[name] for name in fields] for group in groups_in(game, cells=False)] == [
        [[1], [own], [0], [rival]],
        [[0], [], [1], [own]],
        [[0], [], [], []],
    ]


def values_by_text(agent, game):
    values, _ = agent.action_values(batch_of_one(game), np.arange(1), np.zeros(1, np.uint64))
    return {game.describe(action): values[0, action] for action in game.legal_actions()}


def test_a_gamble_is_worth_the_mean_over_all_rolls():
    agent = LookaheadAgent(random_network(find_game("istanbul")), "random", 1)
    after = []
    for roll in np.ndindex(6, 6):
        game = istanbul_table("tea house", next_dice=[1 + die for die in roll])
        game.play("call 9")
        while game.player == 0:
            game.play("end turn")
        inputs = np.zeros((1, 5, agent.network.lookahead.inputs.itemsize), np.uint8)
        values = np.empty((1, 5), np.float32)
        agent.position_values(batch_of_one(game), np.arange(1), inputs, values)
        after.append(values[0, 0])
    assert len(set(after)) == 2
    found = values_by_text(agent, istanbul_table("tea house", next_dice=[6, 6]))
    assert found["call 9"] == pytest.approx(np.mean(after), abs=1e-5)


def test_play_is_the_same_on_any_number_of_threads(rules):
    matches = [
        evaluate(rules, "master+search:6", "greedy", games=20, threads=threads).results[0]
        for threads in (1, 2)
    ]
    assert (matches[0].lengths == matches[1].lengths).all()


@pytest.mark.parametrize("export", [export_onnx, export_sb3])
def test_a_value_network_is_not_exported(tmp_path, export):
    with pytest.raises(InputError, match="plays by lookahead"):
        export(load_checkpoint("master", find_game("basilica")), tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["master", "pretrained:2", "pretrained:plain", "pretrained:zero"])
def test_a_shipped_agent_is_small_and_has_its_card(rules, name):
    path = shipped_path(name, rules)
    assert path.stat().st_size < 5e6
    assert f"`{name}`" in path.with_suffix(".md").read_text("utf-8")


def test_the_agent_from_the_rules_alone_beats_greedy(rules):
    assert load_checkpoint("pretrained:zero", rules).network.kind == "general"
    match = evaluate(rules, "pretrained:zero+search:8", "greedy", games=30).results[0]
    assert match.interval[0] > 0.5


@pytest.fixture(scope="module")
def midgames():
    batch = Batch(find_game("istanbul").setup(num_players=2), 240, 3)
    player = make_agent("master+search:1", "istanbul")
    for step in range(70):
        batch.step(player.actions(batch, step))
    return batch, np.flatnonzero(batch.player != batch.read("last_player"))


def searched(midgames, seed=0, **changes):
    (batch, games), master = midgames, make_agent("master", "istanbul")
    master.search = master.search._replace(certainty=1e9, **changes)
    return master.action_values(batch, games, (games + 1000 * seed).astype(np.uint64))


def test_several_trees_depend_less_on_one_guess_than_a_single_tree(midgames):
    def disagreement(**changes):
        first, second = (searched(midgames, seed, **changes)[0] for seed in (0, 1))
        best = np.arange(len(first)), first.argmax(axis=1)
        return np.abs(first[best] - second[best]).mean()

    assert disagreement() < 0.8 * disagreement(spread=0.0)


def test_allowing_for_optimism_leaves_more_thinking_for_other_moves(midgames):
    def share_of_favourite(**changes):
        visits = searched(midgames, spread=0.0, **changes)[1]
        return (visits.max(axis=1) / visits.sum(axis=1)).mean()

    assert share_of_favourite() < share_of_favourite(optimism=0.0) - 0.02
