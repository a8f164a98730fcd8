import json
from pathlib import Path

from meeplezoo.core.game import Game
from seeds import pin


def test_the_pinned_games_play_as_they_always_did(rules):
    lines = Path(pin.__file__).with_name(f"{rules.name}.jsonl").read_text().splitlines()
    finished = set()
    for pinned in map(json.loads, lines):
        game = Game.new(rules.setup(**pinned["options"]), pinned["seed"])
        assert pin.outcome(game, pinned["moves"]) == pinned["outcome"]
        finished |= set() if game.is_truncated else {game.num_players}
    assert finished == set(range(2, rules.state["scores"].shape[0] + 1))
