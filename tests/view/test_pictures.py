import io
import re
import sys
from xml.etree import ElementTree

import gymnasium
import pytest
from PIL import Image

from meeplezoo import basilica_v0
from meeplezoo.core.errors import InputError, MissingExtraError
from meeplezoo.core.records import Record
from meeplezoo.render.pixels import to_pixels
from meeplezoo.view.narration import pictures_of
from meeplezoo.view.replay import replay_gif, replay_page
from tests.envs.basilica.table import table
from tests.playing import positions


def test_every_position_is_drawn_at_one_size_and_every_choice_has_words_and_spots(setup):
    sizes, looks = set(), setup.rules.view()
    for game in positions(setup, 0):
        drawing = ElementTree.fromstring(game._repr_svg_())
        sizes.add(drawing.get("viewBox"))
        choices = [looks.choice(game.state, action) for action in game.legal_actions()]
        assert len({choice.words for choice in choices}) >= len(choices) - 1  # Two equal dice.
        clicks = [choice.spots for choice in choices if choice.spots]
        assert len(set(clicks)) == len(clicks)
        assert {spot for spots in clicks for spot in spots} <= {
            part.get("data-spot") for part in drawing.iter()
        }
    assert len(sizes) == 1


def test_a_phones_picture_has_no_small_text_and_everything_explains_itself(setup):
    def sizes(part, scale=1.0):
        scale *= float((re.findall(r"scale\((.*)\)", part.get("transform", "")) or [1])[0])
        yield from (
            [scale * float(part.get("font-size"))] if part.text and part.get("font-size") else []
        )
        for inner in part:
            yield from sizes(inner, scale)

    for game in list(positions(setup, 0))[::9]:
        wide, narrow = map(ElementTree.fromstring, pictures_of(game, 0))
        assert (narrow.get("width"), min(sizes(narrow)) >= 12) == ("380", True)
        for drawing in (wide, narrow):
            assert all(part.get("data-tip") for part in drawing.iter() if part.get("data-spot"))


def test_text_is_drawn_with_the_font_that_comes_along():
    drawing = basilica_v0.new_game(0).svg()
    assert (to_pixels(drawing) != to_pixels(re.sub("<text.*?</text>", "", drawing))).any()


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    env = basilica_v0.env(render_mode="rgb_array")
    env.reset()
    with pytest.raises(MissingExtraError, match=r"meeplezoo\[draw\]"):
        env.render()


def test_gymnasium_records_a_video(tmp_path):
    env = gymnasium.make("meeplezoo/Istanbul-v1", render_mode="rgb_array", num_players=3)
    env = gymnasium.wrappers.RecordVideo(env, tmp_path / "videos")
    info = env.reset(seed=0)[1]
    env.step(info["action_mask"].argmax())
    env.close()
    assert next((tmp_path / "videos").glob("*.mp4")).stat().st_size > 10_000


def test_a_gif_has_a_frame_for_each_position_and_a_page_keeps_names_as_text():
    record = Record(basilica_v0.new_game(0), ["vault 1 a1", "builder"], ["</script><b>", "x"])
    assert Image.open(io.BytesIO(replay_gif(record))).n_frames == 3
    assert "</script><b>" not in replay_page(record)
    with pytest.raises(InputError, match="only a network"):
        replay_page(record, "greedy")


def test_a_gif_holds_each_scoring_names_the_agents_and_is_small():
    before = table("a1 red 0, e1 blue 1", vaults=["red crown"], king=9)
    record = Record(before, ["vault 1 b1"], ["one", "two"])
    assert Image.open(io.BytesIO(gif := replay_gif(record))).n_frames == 5
    assert gif != replay_gif(Record(before, record.actions, ["one", "three"]))
    games = list(positions(basilica_v0.rules.setup(), 0))[:30]
    actions = [game.describe(int(game.state.last_action)) for game in games[1:]]
    assert len(replay_gif(Record(games[0], actions, ["a", "b"]))) < 15_000 * len(games)
