import pytest

from meeplezoo import basilica_v0
from meeplezoo.envs.basilica.rules.state import ACTION, OFFER
from tests.playing import legal, play, positions

GAIN, WITH_BUILDER, CROWN = 1, 2, 4


def lead(game, seat):
    """If the cathedral were scored now."""
    points = (0, 0) if game.is_over else basilica_v0.score(game.position()["cathedral"])
    return game.scores()[seat] + points[seat] - game.scores()[1 - seat] - points[1 - seat]


def best_lead(game, seat):
    """Once the seat has made the rest of its order's choices."""
    if game.is_over or game.state.phase in (ACTION, OFFER):
        return lead(game, seat)
    return max(best_lead(play(game.clone(), action), seat) for action in game.legal_actions())


@pytest.mark.parametrize(("seed", "agent"), [(0, "random"), (1, "greedy")])
def test_a_preview_promises_what_playing_gives(seed, agent):
    kinds, layout = set(), basilica_v0.rules.layout(hints=True)
    for game in positions(basilica_v0.rules.setup(), seed, agent):
        seat, before = game.player, lead(game, game.player)
        previews = layout.split(game.observe(seat, hints=True)["observation"])["previews"]
        for action in game.legal_actions()[::-2]:
            after, preview = play(game.clone(), action), previews[action]
            kinds.add(preview[0])
            assert preview[GAIN] == best_lead(after, seat) - before
            if game.describe(action).startswith("vault") and not after.is_over:
                assert preview[CROWN] == after.state.king - game.state.king
                if "builder" in legal(after):
                    assert preview[WITH_BUILDER] == lead(play(after, "builder"), seat) - before
    assert len(kinds) > 10
