import copy
import dataclasses
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.jit.threads import cores
from meeplezoo.core.state import reward
from meeplezoo.core.streams import FIRST_EVALUATION_SEED
from tests.playing import PATIENCE


def played(threads):
    batch = basilica_v0.batch(700, seed=3, threads=threads)
    for _ in range(80):
        step = batch.step(batch.random_actions())
    return step.observation.tobytes()


def test_the_games_are_the_same_on_any_number_of_threads():
    with ThreadPoolExecutor(3) as pool:
        assert len({played(1), *pool.map(played, (2, 2, 5))}) == 1


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_batch_works_in_a_child_process(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    here = played(2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(played, (2,)).get(120) == here


def test_seeds_of_slots_episodes_and_neighbouring_batches_never_meet():
    seeds = []
    for seed in (0, 1):
        batch = basilica_v0.batch(50, seed)
        for _ in range(4):
            batch.reset()
            seeds += batch.read("seed").tolist()
    assert len(set(seeds)) == 400
    assert max(seeds) < FIRST_EVALUATION_SEED


def test_arrays_that_were_handed_out_are_never_overwritten():
    batch, kept = basilica_v0.batch(8, 0), []
    for _ in range(70):
        step = batch.step(batch.random_actions())
        views = (step.observation[2:], step.action_mask, step.rewards, step.final_states)
        kept += [(view, view.copy()) for view in views]
    assert all((view == twin).all() for view, twin in kept)


def test_one_illegal_action_refuses_the_whole_step(rules):
    batch = Batch(rules.setup(), 4, 0)
    before, actions = batch.states.copy(), batch.random_actions()
    for wrong in (len(rules.actions) - 1, -1, 10**9):
        actions[2] = wrong
        with pytest.raises(IllegalActionError, match="game 2: illegal action"):
            batch.step(actions)
    with pytest.raises(InputError, match="vector of 4 integers"):
        batch.step([0.0] * 4)
    assert (batch.states == before).all()


def test_a_forfeit_ends_only_that_game():
    batch = basilica_v0.batch(2, 0, illegal="forfeit")
    step = batch.step([0, 252])
    assert (step.forfeited.tolist(), step.rewards.tolist()) == ([False, True], [[0, 0], [-1, 1]])


def test_without_restarts_a_game_stays_over_and_pays_once():
    batch, paid = basilica_v0.batch(20, 0, restart=False), 0
    for _ in range(150):
        step = batch.step(batch.random_actions())
        paid += step.rewards
    assert step.terminated.all()
    assert not step.action_mask.any()
    assert (paid == batch.returns()).all()


def test_a_truncation_pays_nothing():
    batch = istanbul_v1.batch(1, 0, max_rounds=1)
    while not len((step := batch.step(batch.random_actions())).ended):
        pass
    assert (step.truncated[0], step.terminated[0], step.rewards.any()) == (True, False, False)


def test_cloning_setting_resampling_and_resetting_in_part():
    batch = istanbul_v1.batch(3, 0)
    batch.set_game(1, istanbul_v1.new_game(77))
    twins = batch.clone(), pickle.loads(pickle.dumps(batch))
    redrawn = batch.resample(seed=0)
    assert (redrawn.observe()[0] == batch.observe()[0]).all()
    assert (redrawn.read("deck") != batch.read("deck")).any()
    batch.reset(games=[0])
    for twin in twins:
        assert (batch.read("seed") == twin.read("seed")).tolist() == [False, True, True]
    assert batch.game(1).seed == 77
    with pytest.raises(InputError, match="for 4 players"):
        batch.set_game(0, istanbul_v1.new_game(0, num_players=2))


def test_a_resampled_batch_does_not_know_the_games_to_come():
    batch = basilica_v0.batch(2, 0)
    twin = batch.resample(seed=0)
    for each in (batch, twin):
        each.reset(games=[0, 1])
    assert not set(batch.read("seed")) & set(twin.read("seed"))


def test_a_batch_works_in_a_joblib_worker():
    batch = basilica_v0.batch(2048, 0)
    assert joblib.Parallel(2, timeout=PATIENCE)([joblib.delayed(Batch.play_out)(batch)]) == [
        batch.play_out()
    ]


def test_copies_keep_changed_rules():
    rules = dataclasses.replace(basilica_v0.rules, potential=reward)
    batch = Batch(rules.setup(), 2, 0)
    for twin in (batch.clone(), batch.resample(), copy.deepcopy(batch.game(0))):
        assert twin.rules is rules
    assert pickle.loads(pickle.dumps(batch)).rules.potential is reward
    assert pickle.loads(pickle.dumps(basilica_v0.rules)) is basilica_v0.rules


@pytest.mark.parametrize(
    ("value", "threads"), [("1", 1), ("3,1", 3), ("many", cores()), ("0", cores())]
)
def test_omp_num_threads_is_honoured(monkeypatch, value, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert (basilica_v0.batch(1).threads, basilica_v0.batch(1, threads=5).threads) == (threads, 5)


def test_games_are_copied_by_index_within_and_between_batches():
    source, target = basilica_v0.batch(3, 0), basilica_v0.batch(4, 1)
    seeds, own = source.read("seed").tolist(), target.read("seed").tolist()
    target.copy_games(source, [2, 2, 0], to=[0, 1, 3])
    assert target.read("seed").tolist() == [seeds[2], seeds[2], own[2], seeds[0]]
    assert target.game(3).position() == source.game(0).position()
    source.copy_games(source, [1, 2, 0])
    assert source.read("seed").tolist() == [seeds[1], seeds[2], seeds[0]]
    for arguments, complaint in (
        ((source, [0]), "1 games do not fit 4 slots"),
        ((source, [3], [0]), "from 0 to 2"),
        ((source, [0, 1], [0, 0]), "twice"),
        ((istanbul_v1.batch(1), [0], [0]), "not istanbul_v1"),
    ):
        with pytest.raises(InputError, match=complaint):
            target.copy_games(*arguments)


@pytest.mark.parametrize("form", [{}, {"planes": True}, {"entities": True, "hints": True}], ids=str)
def test_a_scaled_batch_hands_over_what_the_layout_would_scale(form):
    how = {"num_players": 2, "max_rounds": 1, "threads": 2, **form}
    plain, scaled = (istanbul_v1.batch(600, 0, scaled=each, **how) for each in (False, True))
    steps = [(plain.reset(), scaled.reset())]
    for _ in range(6):
        actions = plain.random_actions()
        steps.append((plain.step(actions), scaled.step(actions)))
    assert len(steps[-1][0].ended)
    for whole, floats in steps:
        assert floats.observation.dtype == floats.final_observation.dtype == np.float32
        assert np.array_equal(floats.observation, plain.layout.scaled(whole.observation))
    assert np.array_equal(floats.final_observation, plain.layout.scaled(whole.final_observation))
