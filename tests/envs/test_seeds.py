import json
from pathlib import Path

import pytest

from meeplezoo.core.game import Game
from meeplezoo.core.registry import find_game
from seeds import pin


@pytest.mark.parametrize("name", ["basilica_v0", "istanbul_v0", "istanbul_v1"])
def test_the_pinned_games_play_as_they_always_did(name):
    rules = find_game(name)
    lines = Path(pin.__file__).with_name(f"{rules.name}.jsonl").read_text().splitlines()
    finished = set()
    for pinned in map(json.loads, lines):
        game = Game.new(rules.setup(**pinned["options"]), pinned["seed"])
        assert pin.outcome(game, pinned["moves"]) == pinned["outcome"]
        finished |= set() if game.is_truncated else {game.num_players}
    assert finished == set(range(2, rules.state["scores"].shape[0] + 1))
