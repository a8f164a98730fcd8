import numpy as np
import pytest

from meeplezoo import istanbul_v0, istanbul_v1
from meeplezoo.agents.network import infer_games
from meeplezoo.core.errors import InputError
from meeplezoo.core.game import Game
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import as_csv, as_text, evaluate
from meeplezoo.models import Checkpoint, build_network, load_checkpoint, save_checkpoint
from meeplezoo.wrappers import SeatVectorEnv, SingleSeatEnv


def test_the_dealers_first_price():
    def prices(module):
        return [module.new_game(0, num_players=n).position()["gemstone_price"] for n in range(2, 6)]

    assert (prices(istanbul_v0), prices(istanbul_v1)) == ([16, 15, 13, 13], [15, 14, 12, 12])


def test_the_bare_name_is_the_newest_but_old_work_goes_on_as_it_was():
    old = istanbul_v0.new_game(0)
    assert find_game("istanbul") is istanbul_v1.rules
    assert Game.from_position(find_game("istanbul"), old.position()).rules is old.rules
    record = Record(old, [], ["a"] * 4).to_json() | {"game": "istanbul"}
    assert Record.from_json(record).start.rules is old.rules
    env, envs = SingleSeatEnv("istanbul"), SeatVectorEnv("istanbul", 2)
    for each in (env, envs):
        each.reset(options={"position": old.position()})
    assert env.game.position() == envs.game(1).position() == old.position()
    env.reset()
    assert env.game.rules is istanbul_v1.rules
    with pytest.raises(InputError, match="it is of 'istanbul_v0', not istanbul_v1"):
        SingleSeatEnv("istanbul_v1").reset(options={"position": old.position()})


@pytest.mark.parametrize("trained", [istanbul_v0.rules, istanbul_v1.rules], ids=["v0", "v1"])
def test_a_checkpoint_plays_in_both_and_results_say_which(trained, tmp_path):
    path = tmp_path / "net.safetensors"
    save_checkpoint(path, Checkpoint(build_network(trained, "mlp", widths=[2]), {"max_rounds": 1}))
    for named in ("istanbul_v0", "istanbul_v1", "istanbul"):
        result = evaluate(named, path, "random", games=1)
        played = trained.name if named == "istanbul" else named
        assert result.to_json()["game"] == played
        assert played in as_text(result)
        assert played in as_csv(result)


def test_the_shipped_network_gets_the_hints_that_it_learned_in_either_version():
    network = load_checkpoint("pretrained", istanbul_v1.rules).network
    old, new = istanbul_v0.batch(64, 0), istanbul_v1.batch(64, 0)
    for _ in range(30):
        old.step(old.random_actions())
    new.states[:] = old.states
    assert (old.observe(hints=True)[0] != new.observe(hints=True)[0]).any()
    assert np.array_equal(infer_games(network, old)[0], infer_games(network, new)[0])
    assert evaluate("istanbul", "pretrained", games=1, max_rounds=1).setup.rules is new.rules
