import dataclasses
import pickle

import pytest
from connect_four import CONNECT_FOUR
from liars_dice import LIARS_DICE
from pig import PIG

from meeplezoo import authoring as mz
from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.testing import GameError, check_game
from tests.playing import play
from tests.testing.broken import BROKEN, MISTAKES

FINDINGS = {
    "writes_past_the_state": "play reads or writes out of bounds",
    "writes_past_the_observation": "observe reads or writes out of bounds",
    "observes_too_much": "observe shows seat . the value 4 in card, outside its range of 0 to 3",
    "observes_by_chance": "observe gives two results from one state",
    "observing_changes_the_state": "observe changes the state",
    "no_legal_action": "play leaves a running game with no legal action",
    "unknown_action": "play allows action 2, and there are only 2",
    "asks_nobody": "play asks seat 3 of 2 to decide",
    "no_winner": "play ends the game with status 1 and winners 0",
    "never_ends": "play has not ended the game after 50,000 decisions",
    "own_chance": "play gives two results from one state",
    "own_chance_in_start": "start gives two results from one state",
    "counts_too_far": "play leaves 2 in the state's field spare",
    "lists_otherwise": "list_legal and play disagree on the action 'swap'",
    "redraws_own_card": "redraw changes what seat . sees: card",
    "redraws_nothing": "redraw depends on what seat . may not see.* differ in cards",
    "redraws_near_the_truth": "redraw depends on what seat . may not see.* differ in cards",
    "position_omits_a_field": "write_position or read_position loses something.* swaps",
    "position_is_refused": "read_position refuses a position .*swaps must be",
    "text_omits_a_field": "as_text gives seat . the same text .* apart by swaps",
    "text_tells_a_secret": "as_text tells seat . of something that redraw deals afresh",
    "policy_cheats": r"the policy greedy chooses an illegal action 0 \(swap\)",
    "potential_is_nan": "potential is not a finite number",
    "only_with_three": r"play leaves a running game with no legal action\n.*num_players=3",
}


@pytest.mark.parametrize("mistake", MISTAKES[1:])
def test_each_mistake_is_found_and_blamed_on_its_function(mistake):
    with pytest.raises(GameError, match="^" + FINDINGS[mistake]):
        check_game(BROKEN, positions=200, mistake=mistake)


@pytest.mark.parametrize("rules", [BROKEN, PIG, CONNECT_FOUR, LIARS_DICE], ids=lambda r: r.name)
def test_a_sound_game_passes(rules):
    assert check_game(rules, positions=100) is None


def test_the_seed_and_the_moves_lead_to_the_fault():
    with pytest.raises(GameError) as caught:
        check_game(BROKEN, seed=7, mistake="only_with_three")
    error = pickle.loads(pickle.dumps(caught.value))
    game = play(mz.GameModule(BROKEN).new_game(error.seed, **error.options), *error.moves)
    assert (error.function, game.is_over, game.legal_actions()) == ("play", False, [])
    assert f"new_game(seed={error.seed}, " in str(error)
    assert "moves: ['swap', 'swap']" in str(error)


def test_a_secret_that_was_never_declared_is_found():
    with pytest.raises(GameError, match=r"may not see.*faces.*Declare that as Hidden"):
        check_game(dataclasses.replace(LIARS_DICE, hidden=()))


@pytest.mark.parametrize("wrong", [{"positions": 0}, {"seed": -1}, {"num_players": 9}, {"x": 1}])
def test_bad_arguments_are_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        check_game(PIG, **wrong)


def test_the_command_fails_only_for_a_broken_game(capsys):
    words = ["check", "broken", "--load", "tests.testing.broken", "--positions", "20"]
    assert main(words) == 0
    assert capsys.readouterr().out == "No fault found in broken_v0.\n"
    assert main([*words, "--option", "mistake=no_winner"]) == 1
    assert capsys.readouterr().err.startswith("meeplezoo: in broken_v0, play ends the game with")
