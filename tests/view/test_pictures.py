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
from meeplezoo.view.narration import tell
from meeplezoo.view.replay import replay_gif, replay_page
from tests.envs.basilica.table import table
from tests.playing import play, positions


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


def test_a_scoring_is_explained_area_by_area():
    before = table(
        "a1 red 0 architect, b1 red 1, c1 red 0 glass, e1 blue 1", vaults=["red crown"], king=9
    )
    assert tell(before, 3, play(before.clone(), "vault 1 d1"))["notes"] == [
        "The king reaches 10.",
        "Blue at e1 (1 vault), strength 0 to 1: seat 1 scores 1.",
        "Red at a1 (4 vaults, 1 window, architect), strength 2 to 1: "
        "seat 0 scores 12, seat 1 scores 1.",
    ]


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
