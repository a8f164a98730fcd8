"""The observation as sets of things."""

import dataclasses

import gymnasium
import numpy as np
import pytest
from scipy import ndimage

from meeplezoo import authoring as mz
from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.testing import GameError, check_game
from meeplezoo.wrappers.sb3 import SeatVecEnv
from tests.agents.small_games import WAGER


def parts(game, seat=None):
    """Each field, by the names of its columns."""
    seen = game.observe(game.player if seat is None else seat, entities=True)["observation"]
    return seen.view(game.rules.entities.record)[0]


def linked(seen, game, action, role):
    links = seen["links"][game.rules.action_numbers[action]][role]
    return seen[game.rules.entities.roles[role][0]][links[links > 0] - 1]


def test_they_are_in_range_linked_to_what_is_present_and_tell_no_secret(setup):
    batch, layout = Batch(setup, 64, 0, entities=True), setup.rules.entities
    for step in range(150):
        batch.step(batch.random_actions())
        seats = np.full(len(batch), step % setup.num_players)
        seen, masks = batch.observe(players=seats)
        assert (layout.low <= seen).all()
        assert (seen <= layout.high).all()
        assert (batch.resample(seats, step).observe(players=seats)[0] == seen).all()
        fields = layout.split(seen)
        assert (fields["actions"].any(axis=2) == masks).all()
        for role, links in layout.columns["links"].split(fields["links"]).items():
            games, _, _ = where = links.nonzero()
            assert fields[f"{layout.roles[role][0]}_present"][games, links[where] - 1].all()


def test_basilicas_areas_are_those_of_the_cathedral():
    batch = basilica_v0.batch(8, 1)
    for _ in range(80):
        batch.step(batch.random_actions())
        game = batch.game(0)
        flat = game.rules.observation.split(game.observe(game.player)["observation"])
        areas, found = parts(game)["areas"], []
        for colour in flat["vaults"]:
            labels, count = ndimage.label(colour)
            for cells in (labels == number for number in range(1, count + 1)):
                own, rivals = (flat["builders"] * cells).sum(axis=(1, 2))
                found.append((cells.sum(), (flat["windows"] * cells).sum(), own, rivals))
        listed = areas[["vaults", "windows", "own_builders", "rival_builders"]].tolist()
        assert sorted(area for area in listed if area[0]) == sorted(found)


def test_a_vault_joins_the_areas_of_its_colour_and_a_builder_goes_into_one():
    tiles = [{"vault": "red", "crown": False, "order": "glass"}] * 20
    game = basilica_v0.new_game(0, tiles=tiles)
    for move in ("vault 1 a1", "vault 1 a2", "vault 1 c1", "vault 1 e1"):
        game.play(move)
    seen = parts(game)
    assert sorted(linked(seen, game, "vault 2 b1", "joins")["vaults"]) == [1, 2]
    assert len(linked(seen, game, "vault 2 b1", "beside")) == 0
    assert linked(seen, game, "builder", "holds")[["vaults", "has_focus"]].tolist() == [(1, 1)]
    assert linked(seen, game, "order 3", "tile")[["place", "order"]].tolist() == [(1, 6)]
    assert not parts(game, 1 - game.player)["links"].view(np.int8).any()


def test_istanbuls_actions_are_linked_to_what_they_name():
    batch, things = istanbul_v1.batch(1, 0, num_players=3, layout="random"), set()
    layout = istanbul_v1.rules.entities
    columns = {"place": ("places", "name"), "good": ("goods", "name"), "card": ("cards", "kind")}
    for _ in range(1500):
        game = batch.game(0)
        seen = parts(game)
        for action in map(game.describe, game.legal_actions()):
            for role, (kind, feature) in columns.items():
                for thing in linked(seen, game, action, role):
                    name = layout.columns[kind][feature].columns[thing[feature].argmax()]
                    assert name in action
                    things.add(name)
        assert seen["players_present"].tolist() == [1, 1, 1, 0, 0]
        batch.step(batch.random_actions())
    assert len(things) > 16 + 4


def test_they_work_wherever_planes_do():
    layout, env = basilica_v0.rules.entities, basilica_v0.env(entities=True)
    env.reset(seed=0)
    assert env.observation_space("player_0").contains(env.observe("player_0"))
    single = gymnasium.make("meeplezoo/Basilica-v0", entities=True)
    assert single.observation_space.contains(single.reset(seed=0)[0])
    assert (
        gymnasium.make_vec("meeplezoo/Basilica-v0", 2, entities=True).reset()[0].shape[1]
        == layout.size
    )
    assert SeatVecEnv("basilica", 2, entities=True).reset().shape == (2, layout.size)

    def player(observations, masks):
        return layout.split(observations)["actions"][:, :, 0].argmax(axis=1)  # The highest kind.

    player.entities = True
    assert evaluate("basilica", player, "random", games=2).results[0].games == 2
    with pytest.raises(InputError, match="entities or planes"):
        basilica_v0.batch(1, planes=True, entities=True)
    with pytest.raises(InputError, match="wager_v0 has no entities"):
        Batch(WAGER.setup(), 1, entities=True)


SOUND, TELLING, DANGLING, ILLEGAL, TOO_LARGE = range(5)


@mz.kernel
def write_wager(state, seat, out):
    mistake = state.needed  # So that one compiled game has them all.
    out.table.needed, out.cards_present[0] = state.needed, 1
    out.cards[0].number = state.deck[0] if mistake == TELLING else 9 * (mistake == TOO_LARGE)
    for action in range(2):
        if mistake == ILLEGAL or (seat == state.player and mz.is_legal(state, action)):
            out.actions[action].bets = action
            out.links[action].top[0] = 1 + (mistake == DANGLING)


WITH_ENTITIES = dataclasses.replace(
    WAGER,
    entities=mz.Entities(
        table=[mz.Field("needed", high=30)],
        sets={"cards": (2, [mz.Field("number", high=4)])},
        actions=2,
        action_features=[mz.Field("bets")],
        roles={"top": ("cards", 1)},
        write=write_wager,
    ),
)


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        (TELLING, "entities tell seat 0 of a secret, in cards"),
        (DANGLING, "entities link, as top, to one of cards that is not present"),
        (ILLEGAL, "entities describe an action that the seat may not make"),
        (TOO_LARGE, "entities shows the field cards outside its range"),
    ],
)
def test_a_mistake_in_a_users_entities_is_named(mistake, complaint):
    assert parts(mz.GameModule(WITH_ENTITIES).new_game(needed=SOUND))["actions"]["bets"][1] == 1
    with pytest.raises(GameError, match=complaint):
        check_game(WITH_ENTITIES, positions=20, needed=mistake)
