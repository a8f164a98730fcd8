import numpy as np
import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.batch import Batch
from meeplezoo.core.compiling import entry
from meeplezoo.core.errors import InputError
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.planes import Planes
from tests.envs.basilica.table import table as basilica_table


def test_planes_hold_all_that_the_flat_observation_does(setup):
    batch, layout = Batch(setup, 16, 0), setup.rules.planes
    for _ in range(300):
        flat, (planes, _) = batch.step(batch.random_actions()), batch.observe(planes=True)
        assert (layout.flatten(planes) == flat.observation).all()
        assert ((layout.low <= planes) & (planes <= layout.high)).all()
    assert len(set(layout.channels)) == layout.shape[-1]


def test_basilicas_channels_and_cells():
    planes, game = basilica_v0.rules.planes, basilica_table("c1 red 1, c2 blue", king=7)
    seen = game.observe(0, planes=True)["observation"]
    channels = planes.split(seen)
    assert seen.shape[:2] == (12, 5)
    assert np.argwhere(channels["blue"]).tolist() == [[1, 2]]
    assert np.argwhere(channels["rival builder"]).tolist() == [[0, 2]]
    assert (channels["king"] == 7).all()
    cells = dict(zip(game.rules.actions, planes.action_cells(seen), strict=True))
    assert [cells[text] for text in ("vault 3 c2", "e12", "order 1", "mason")] == [7, 59, -1, -1]


def test_in_istanbul_a_move_leads_to_its_cell_on_every_layout():
    batch = istanbul_v1.batch(50, 0, planes=True, layout="random")
    seen, masks = batch.observe()
    moves, planes = masks[:, :16].argmax(axis=1), batch.layout
    cells = planes.action_cells(seen)[np.arange(50), moves]
    batch.play(moves)
    merchants = planes.split(batch.observe(players=0)[0])["merchant 0"]
    assert merchants.reshape(50, 16).argmax(axis=1).tolist() == cells.tolist()
    assert len(set(cells)) > 8
    assert (planes.action_sites >= 0).sum() == 4 * 16 - 3


def test_planes_have_no_hints():
    with pytest.raises(InputError, match="hints or planes"):
        basilica_v0.env(planes=True, hints=True)


def test_each_column_of_the_hints_has_a_name(rules):
    tables = [field for field in rules.hints.layout.fields if len(field.shape) == 2]
    assert tables
    assert all(len(set(field.columns)) == field.shape[1] for field in tables)


def test_a_board_too_small_for_vector_registers_is_written_too():
    flat = Layout([Field("marks", (2, 9), ""), Field("turn", (1,), ""), Field("rest", (11,), "")])
    planes = Planes(flat, (3, 3), {"marks": ["x", "o"]}, {"turn": ["turn"]}, range(9))
    write, seen, out = planes.writer(), np.arange(46, dtype=np.int8), np.empty(45, np.int8)
    entry(lambda seen, out: write(seen, out))(seen, out)
    assert planes.flatten(out.reshape(3, 3, 5)).tolist() == list(range(30))
    assert out.reshape(3, 3, 5)[2, 2].tolist() == [8, 17, 18, 27, 0]
