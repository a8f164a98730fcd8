import pytest
from hypothesis import given
from hypothesis import strategies as st

from meeplezoo import istanbul_v1
from meeplezoo.core.errors import InputError
from meeplezoo.core.starts import Starts
from meeplezoo.train import train
from meeplezoo.train.settings.layers import layered, read_config
from tests.train.test_studies import TINY

CONFIG = 'minutes = 2\nlearning_rate = 1e-3\nopponents = ["greedy"]\n[options]\nnum_players = 3\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_win_over_the_file(tmp_path, encoding):
    (tmp_path / "run.toml").write_text(CONFIG, encoding, newline="\r\n")
    settings = layered(
        read_config(tmp_path / "run.toml"), {"steps": 9e0, "options": {"layout": "long"}}
    )
    assert (settings.minutes, settings.steps, settings.learning_rate) == (None, 9, 1e-3)
    assert settings.options == {"num_players": 3, "layout": "long"}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"learning_rat": 1}, "did you mean 'learning_rate'"),
        ({"ent_coef": 1}, "ours is 'entropy'"),
        ({"network_options": {"widths": {3}}}, "saved as JSON"),
        ({"callback": 3}, "a callback is"),
        ({"minutes": 1, "steps": 1}, "not both"),
        ({"minutes": float("nan")}, "minutes must be a number"),
        ({"games": 0}, "games must be a whole number"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"optimizer": "sope"}, "unknown optimizer"),
        ({"start_from": "nowhere"}, "there is no checkpoint at nowhere"),
        ({"start_from": 3}, "start_from must be a str"),
        ({"start_from": "pretrained", "network": "mlp"}, "another network"),
        ({"network": "cnn"}, "unknown network"),
        ({"network_options": {"width": 3}}, "did you mean 'widths'"),
        ({"opponents": ["gredy"]}, "did you mean 'greedy'"),
        ({"teaching": 0.9}, "teaching has no effect without teacher"),
        ({"teacher_temperature": 0.1}, "no effect without teacher"),
        ({"start_share": 0.5}, "start_share has no effect without starts"),
        ({"teacher": ""}, "teacher is empty"),
        ({"starts": ""}, "starts is empty"),
        ({"start_from": ""}, "start_from is empty"),
        ({"algorithm": "lookahead", "opponents": ["expert"]}, "no effect with league=0"),
        ({"league": 0.5, "opponents": [], "past_selves": False}, "league has no effect"),
        ({"resume": "always"}, "True, False or 'auto'"),
        ({"variants": [{"num_players": 3}]}, "unknown option"),
    ],
)
def test_a_bad_setting_leaves_no_folder(tmp_path, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        train("basilica", tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@given(st.integers(0, len(CONFIG)), st.integers(0, 9), st.text('[]{}"=.-e09a\n', max_size=4))
def test_a_damaged_file_is_refused_or_sound(tmp_path, start, cut, junk):
    (tmp_path / "run.toml").write_text(CONFIG[:start] + junk + CONFIG[start + cut :])
    try:
        settings = layered(read_config(tmp_path / "run.toml"))
    except InputError:
        return
    assert settings.minutes > 0
    assert 0 < settings.learning_rate <= 1


@pytest.mark.parametrize(
    ("settings", "remark"),
    [
        ({"league": 0, "opponents": ["random"]}, "opponents has no effect with league=0"),
        ({"evaluation_games": 0}, "evaluate_against has no effect"),
        ({"schedule": "constant", "shaping_fade": 0.5}, "shaping_fade has no effect"),
        ({"league": 0, "past_selves": False}, ""),
    ],
)
def test_a_setting_that_another_switches_off_gets_a_warning(tmp_path, capsys, settings, remark):
    train("basilica", tmp_path, **TINY | {"steps": 1} | settings)
    printed = capsys.readouterr().err
    assert remark in printed
    assert printed.count("\n") == bool(remark)


def test_starts_with_other_options_than_those_given_get_a_warning(tmp_path):
    Starts([istanbul_v1.new_game(0, num_players=2, max_rounds=3)]).save(tmp_path / "short.json")
    brief = TINY | {"steps": 1, "evaluation_games": 0, "starts": tmp_path / "short.json"}
    with pytest.warns(UserWarning, match="max_rounds=3"):
        train("istanbul", tmp_path / "run", options={"max_rounds": 9}, **brief)
