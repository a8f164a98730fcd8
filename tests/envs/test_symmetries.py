import numpy as np
import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.envs.basilica.rules.pieces import COLOURS
from meeplezoo.envs.basilica.rules.tiles import default_tiles
from tests.playing import positions

SYMMETRIES = basilica_v0.symmetries()


def assert_twins(game, twin, symmetry, moves):
    """They look alike and go on alike."""
    chance = np.random.default_rng(0)
    for _ in range(moves):
        seen, twin_sees = game.observe(game.player), twin.observe(twin.player)
        assert (twin_sees["observation"] == seen["observation"][symmetry.observation]).all()
        assert (twin_sees["action_mask"] == seen["action_mask"][symmetry.actions]).all()
        if game.is_over:
            break
        action = chance.choice(twin.legal_actions())
        twin.play(action)
        game.play(symmetry.actions[action])


@pytest.mark.parametrize("symmetry", SYMMETRIES, ids=lambda symmetry: symmetry.name)
def test_basilica(symmetry):
    """The twin is built from the symmetry's name, and from where it says each tile goes."""
    parts = {part.split()[0]: part.split()[1:] for part in symmetry.name.split(", ")}
    slots = [int(slot) - 1 for slot in parts.get("slots", "123")]
    whereabouts = basilica_v0.rules.observation.slices["whereabouts"]
    becomes = np.argsort(symmetry.observation[whereabouts]).tolist()
    recoloured = dict(zip(parts.get("colours", COLOURS), COLOURS, strict=True))
    game = next(g for g in positions(basilica_v0.rules.setup(), 0) if g.position()["king"] == 8)
    old, columns = game.position(), "edcba" if "mirror" in parts else "abcde"

    def cell(name):
        return name and columns["abcde".index(name[0])] + name[1:]

    def vault(contents):
        if "vault" not in contents:
            return contents
        colours = "/".join(recoloured[colour] for colour in contents["vault"].split("/"))
        return contents | {"vault": colours, "tile": becomes[contents["tile"]]}

    new = old | {key: [becomes[old[key][slot]] for slot in slots] for key in ("vaults", "orders")}
    new |= {key: [becomes[tile] for tile in old[key]] for key in ("deck", "discards")}
    new |= {"cathedral": {cell(name): vault(held) for name, held in old["cathedral"].items()}}
    new |= {"fresh_vault": cell(old["fresh_vault"])}
    assert_twins(game, basilica_v0.from_position(new), symmetry, len(old["deck"]))


def test_colours_are_interchangeable_only_where_the_tile_set_allows():
    assert len({symmetry.name for symmetry in SYMMETRIES}) == 2 * 6 * 4
    lopsided = [face.as_row() for face in default_tiles()][1:]
    assert len(basilica_v0.symmetries(tiles=lopsided)) == 2 * 6


def test_istanbul():
    game = istanbul_v1.new_game(0)
    layout = np.reshape(game.position()["layout"], (4, 4)).T.ravel().tolist()
    twin = istanbul_v1.from_position(game.position() | {"layout": layout})
    assert_twins(game, twin, istanbul_v1.symmetries()[1], 300)
