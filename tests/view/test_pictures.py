import io
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import pytest
from PIL import Image

from meeplezoo import basilica_v0
from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError, MissingExtraError
from meeplezoo.core.records import Record
from meeplezoo.models.shipped import shipped_path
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
        choices = [looks.choice(game, action) for action in game.legal_actions()]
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


def test_a_gif_shortens_long_names_and_keeps_their_seats(monkeypatch):
    monkeypatch.setattr("meeplezoo.view.replay.to_gif", lambda frames: frames[0][0])
    names = [f"runs/{'long-' * 40}/seed-{seed}/best.safetensors" for seed in (7, 8)]
    drawing = replay_gif(Record(basilica_v0.new_game(0), [], names))
    caption = " ".join(part.text for part in ElementTree.fromstring(drawing) if part.text)
    assert re.search(r"Seat 0: runs/\S{,20}/seed-7/best.*Seat 1: runs/\S{,20}/seed-8/best", caption)


def test_a_reviewers_path_is_never_read_as_an_agents_name(tmp_path):
    path = shutil.copy(shipped_path("pretrained", basilica_v0.rules), tmp_path / "a+search:4")
    record = Record(basilica_v0.new_game(0), ["vault 1 a1"], ["py:no:such", "master+search:x"])
    page = replay_page(record, Path(path))
    assert ('"by_search": false' in page, "a+search:4." in page) == (True, True)


def test_a_forfeit_is_called_one():
    record = Record(basilica_v0.new_game(0), ["vault 1 a1"], ["a", "b"], forfeited=True)
    assert "Seat 0 forfeits: seat 1 wins" in replay_page(record)


def test_a_seat_that_the_game_lacks_is_refused_by_its_flag(tmp_path, capsys):
    record = Record(basilica_v0.new_game(0), [], ["a", "b"])
    record.save(tmp_path / "game.json")
    for command in (["replay", str(tmp_path / "game.json")], ["play", "basilica"]):
        assert main([*command, "--seat", "2"]) == 2
        assert "--seat must be a whole number from 0 to 1" in capsys.readouterr().err
    for replay in (replay_gif, replay_page):
        with pytest.raises(InputError, match=r"^seat must be"):
            replay(record, seat=-1)


def test_a_gif_holds_each_scoring_names_the_agents_and_is_small():
    before = table("a1 red 0, e1 blue 1", vaults=["red crown"], king=9)
    record = Record(before, ["vault 1 b1"], ["one", "two"])
    assert Image.open(io.BytesIO(gif := replay_gif(record))).n_frames == 5
    assert gif != replay_gif(Record(before, record.actions, ["one", "three"]))
    games = list(positions(basilica_v0.rules.setup(), 0))[:30]
    actions = [game.describe(int(game.state.last_action)) for game in games[1:]]
    assert len(replay_gif(Record(games[0], actions, ["a", "b"]))) < 15_000 * len(games)
