import dataclasses
import pickle

import numpy as np
import pytest
from connect_four import CONNECT_FOUR
from liars_dice import LIARS_DICE
from pig import PIG

from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.testing import GameError, check_game
from meeplezoo.wrappers.sb3 import SeatVecEnv
from tests.testing.broken import BROKEN, MISTAKES

FINDINGS = {
    "writes_past_the_state": "play reads or writes out of bounds, in swap",
    "writes_past_the_observation": "observe reads or writes out of bounds",
    "observes_too_much": "observe shows the field card outside its range of 0 to 3",
    "observes_by_chance": "observe gives two results from one state",
    "observing_changes_the_state": "observe changes the state",
    "no_legal_action": "play leaves a running game with no legal action",
    "unknown_action": "play allows an action whose number is not among the game's actions",
    "asks_nobody": "play gives the turn to a seat that does not exist",
    "no_winner": "play ends the game with the wrong status or winners",
    "never_ends": "play has not ended the game after 50,000 decisions",
    "own_chance": "play gives two results from one state",
    "own_chance_in_start": "start gives two results from one state",
    "counts_too_far": "play leaves the state's field spare outside its range of 0 to 1",
    "lists_otherwise": "list_legal and play disagree on the action 'swap'",
    "redraws_own_card": "redraw changes what seat . sees: card",
    "redraws_nothing": "redraw depends on what seat . may not see.* differ in cards",
    "redraws_near_the_truth": "redraw depends on what seat . may not see.* differ in cards",
    "position_omits_a_field": "write_position or read_position loses something.* swaps",
    "position_is_refused": "read_position refuses a position .*swaps must be",
    "text_omits_a_field": "as_text gives seat . the same text .* apart by swaps",
    "text_tells_a_secret": "as_text tells seat . of something that redraw deals afresh",
    "policy_cheats": r"policy greedy chooses an illegal action 0 \(swap\)",
    "potential_is_nan": "potential is not a finite number",
    "stores_too_much": "play stores a number in a field that holds only -128 to 127, in swap",
    "loops_for_ever": "play has a while loop that does not end",
    "only_with_three": r"play leaves a running game with no legal action\n.*num_players=3",
}


@pytest.mark.parametrize("mistake", MISTAKES[1:])
def test_each_mistake_is_found_and_blamed_on_its_function(mistake):
    with pytest.raises(GameError, match="^" + FINDINGS[mistake]):
        check_game(BROKEN, positions=200, mistake=mistake)


@pytest.mark.parametrize(
    "mistake", sorted(FINDINGS.keys() - {"text_omits_a_field", "policy_cheats"})
)
def test_so_it_is_when_the_game_is_first_used(mistake):
    finding = FINDINGS[mistake].replace("num_players=3", "")
    if mistake == "redraws_nothing":
        finding = "observe does not show seat . all of the state's field cards"
    with pytest.raises(GameError, match="^" + finding):
        BROKEN.setup(mistake=mistake, num_players=2 + (mistake == "only_with_three"))


@pytest.mark.parametrize("rules", [BROKEN, PIG, CONNECT_FOUR, LIARS_DICE], ids=lambda r: r.name)
def test_a_sound_game_passes(rules):
    assert check_game(rules, positions=100) is None


def test_an_illegal_move_of_a_games_policy_is_an_error_and_no_win():
    envs = SeatVecEnv(BROKEN, 1, opponent="greedy", seat=0, mistake="policy_cheats")
    envs.reset()
    for _ in range(2):
        envs.step(np.array([0]))
    with pytest.raises(GameError, match="policy greedy chooses an illegal action"):
        envs.step(np.array([0]))


def test_the_seed_and_the_moves_lead_to_the_fault():
    with pytest.raises(GameError) as caught:
        check_game(BROKEN, seed=7, mistake="only_with_three")
    error, game = pickle.loads(pickle.dumps(caught.value)), caught.value.game
    assert (error.function, game.seed, game.state.decisions) == ("play", error.seed, 1)
    with pytest.raises(GameError, match="the game's play leaves a running game with no legal"):
        game.play(error.moves[-1])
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
