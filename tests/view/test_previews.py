"""Over whole games, every choice on offer is played, and must do what its preview said."""

import collections
import dataclasses
import itertools
import re

import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.game import Game
from meeplezoo.envs.basilica.rules import state as basilica_phases
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES
from meeplezoo.envs.basilica.rules.pieces import RANKS
from meeplezoo.envs.basilica.rules.scoring import all_points
from meeplezoo.envs.istanbul.render.rulebook import place_title
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.pieces import GOODS
from tests.agents.test_house_rules import basilica_with_a_prize
from tests.envs.basilica.table import built, table
from tests.envs.istanbul.table import table as bazaar
from tests.playing import legal, play, positions
from tests.view.test_narration import offered

ASKED = {
    "a cell": basilica_phases.TARGET,
    "where it goes": basilica_phases.DESTINATION,
    "its rank": basilica_phases.RANK,
}
LEAVING = {"end turn", "skip action"}
ROLLS = [list(dice) for dice in itertools.product(range(1, 7), repeat=2)]


class Claims:
    """Reads a preview, and counts the kinds of claim that were met."""

    def __init__(self):
        self.counts = collections.Counter()

    def read(self, game, move):
        choice = offered(game, move)
        self.text = f"{choice.words}. {choice.detail} {choice.warning}"
        return choice

    def __call__(self, pattern):
        found = re.search(pattern, self.text)
        self.counts[pattern] += bool(found)
        return found

    def never_met(self):
        return [pattern for pattern, count in self.counts.items() if not count]


def played(game, *moves):
    return play(game.clone(), *moves)


def test_no_preview_depends_on_what_is_hidden(setup):
    for game in list(positions(setup, 1))[:-1:5]:
        other = game.resample(game.player, 7)
        assert all(offered(game, move) == offered(other, move) for move in legal(game))


def check_basilica(game, move, says):
    says.read(game, move)
    after, seats = played(game, move), (game.player, 1 - game.player)
    old, new = game.state, after.state
    asked = says(r"Then choose (.*?)\.")
    assert (asked and ASKED[asked[1]]) == (new.phase if new.phase in ASKED.values() else None)
    is_offered = new.phase == basilica_phases.OFFER
    assert bool(says("Your opponent may then pay")) == is_offered
    assert bool(says("moves the king")) == (new.king != old.king)
    assert bool(says("a scoring and ends the game")) == after.is_over
    if cell := says(r"steps to (\w+), its only way"):
        assert old.cathedral.builders.sum() >> CELL_NAMES.index(cell[1]) & 1 == 0
        assert "builder" in built(after)[cell[1]]
    if cell := says(r"builder on (\w+) goes home"):
        assert "builder" in built(game)[cell[1]].keys() - built(after)[cell[1]].keys()
    if cell := says(r"only cell for that is (\w+)"):
        changed = built(game).get(cell[1]) != built(after).get(cell[1])
        assert changed or CELL_NAMES[new.chosen_cell] == cell[1]
    if rank := says(r"only rank left is (\w+)"):
        assert new.cathedral.ranks[RANKS.index(rank[1])] > old.cathedral.ranks[RANKS.index(rank[1])]
    if new.phase != basilica_phases.ACTION:
        done = after.clone()
        while done.state.phase != basilica_phases.ACTION:
            done.play(done.legal_actions()[-1])
        assert bool(says("ends the game once the order is done")) == done.is_over

    scoring = says(r"You gain (\d+) and your opponent gains (\d+), .* then (\d+) to (\d+)")
    if scoring or after.scores() != game.scores():
        gains = [after.scores()[seat] - game.scores()[seat] for seat in seats]
        assert list(map(int, scoring.groups())) == gains + [after.scores()[s] for s in seats]
        assert bool(says("You lose")) == (after.returns()[game.player] < 0)
        assert bool(says("You win")) == (after.returns()[game.player] > 0)
        assert bool(says("gives your opponent more")) == (gains[1] > gains[0] and not after.is_over)
        assert not says("ends your turn") or after.player != game.player
    elif not asked and not move.startswith(("decline", "discard")):
        old_points, points = all_points(old.cathedral), all_points(new.cathedral)
        changes = [points[seat] - old_points[seat] for seat in seats]
        assert bool(says("the same as now")) == (changes == [0, 0])
        assert bool(says("helps your opponent")) == (changes[1] > changes[0])
        said = re.findall(r"(\d+) \((?:as now|(\d+) (more|fewer))\)", says.text)
        assert len(said) == 2 * any(changes)
        for (total, change, way), seat, real in zip(said, seats, changes, strict=False):
            assert int(total) == points[seat]
            assert int(change or 0) * (-1 if way == "fewer" else 1) == real


def test_basilicas_previews_say_what_then_happens():
    says = Claims()
    games = [game for seed in range(4) for game in positions(basilica_v0.rules.setup(), seed)]
    # Whole games seldom reach a last tile, a last rank or a builder that is walled in.
    ranked = "a1 red 0 mason, b1 red 0 squire, c1 red 0 architect, d1 red 0, e1 red 1"
    orders = ["promote glass", "confuse", "recall"]
    games += [
        table(ranked, orders=orders, deck=[], discards=1, reshuffled=r) for r in (False, True)
    ]
    for number, game in enumerate(games):
        for move in sorted(legal(game)):
            # Vaults are most of the moves, and differ least.
            if not move.startswith("vault") or number % 4 == 0 or game.state.king % 10 == 9:
                check_basilica(game, move, says)
    assert says.never_met() == []


def test_a_crown_that_brings_a_scoring_says_what_each_side_scores():
    game = table("a1 red 0, d1 blue 1, e1 blue glass", ["green crown"], king=9, scores=[5, 2])
    choice = offered(game, "vault 1 b1")
    assert "You gain 1 and your opponent gains 4, so the score is then 6 to 6." in choice.detail
    assert choice.warning == "The scoring gives your opponent more than you."


def test_a_builder_with_one_way_to_go_is_said_to_go_there():
    game = play(table("a1 red 0, b1 blue, c1 blue, e1 red 0, e2 red", orders=["move"]), "order 1")
    assert offered(game, "a1").detail == (
        "The builder steps to b1, its only way. "
        "A scoring would then give you 4 (1 more) and your opponent 0 (as now)."
    )


def test_an_order_with_one_target_has_the_preview_of_that_target():
    one = offered(table("a1 red 0, b1 red 1, c1 red", orders=["recall"]), "order 1")
    several = play(table("a1 red 0, b1 red 1, c1 red, e1 blue/red 0", orders=["recall"]), "order 1")
    target = offered(several, "a1")
    assert one.detail.endswith(f"The only cell for that is a1. {target.detail}")
    assert one.warning == target.warning == "For now it helps your opponent more than you."


def test_keeping_a_coin_says_so_when_it_ends_the_game():
    game = table("a1 red 0", orders=["recall glass"], deck=[], discards=1, reshuffled=True)
    assert "ends the game" in offered(play(game, "order 1"), "decline").detail


def test_a_preview_follows_a_house_rule():
    house = dataclasses.replace(basilica_v0.rules, play=basilica_with_a_prize)
    game = Game(house.setup(), table(vaults=["", "", "red crown"], king=9).state_bytes)
    assert "You gain 50 and" in offered(game, "vault 3 e1").detail


def holdings(game, seat):
    own = game.state.players[seat]
    return collections.Counter(
        dict(zip(GOODS, own.goods.tolist(), strict=True)),
        lira=int(own.lira),
        ruby=int(own.rubies),
        cart=int(own.capacity),
        tile=int(own.tiles).bit_count(),
        assistant=-int(own.assistants).bit_count(),
    )


def is_card(move):
    return move.startswith(("play", "use")) and move not in (
        "play market card",
        "play card to act again",
    )


def is_acting(game, seat):
    return game.player == seat and game.state.phase in (phases.PAYING, phases.ACTING)


def ways_to_act(game, seat, with_cards):
    """Every position in which the seat has paid, and the place offers it something."""
    if not is_acting(game, seat):
        return
    if game.state.phase == phases.ACTING and place_actions(game, with_cards):
        yield game
    for move in sorted(legal(game)):
        is_helpful = with_cards and re.match("play (good|lira|family card for lira)", move)
        if move == "pay" or is_helpful:
            yield from ways_to_act(played(game, move), seat, with_cards)


def place_actions(game, with_cards=True):
    moves = {move for move in legal(game) - LEAVING if not is_card(move)}
    return moves if with_cards else moves - {"play market card"}


def ends_of(game, move):
    """What the mover may have gained and lost once the action is complete."""
    after, seat = played(game, move), game.player
    if after.player == seat and after.state.phase in (phases.GIVING, phases.SELLING):
        rest = {"sell all"} & legal(after) or legal(after) - {"done"}
        ends = [end for more in sorted(rest)[:1] for end in ends_of(after, more)]
    else:
        ends = [collections.Counter()]
    for end in ends:
        end.update(holdings(after, seat))
        end.subtract(holdings(game, seat))
    return ends


def is_kept(promise, change):
    """Whether a sentence such as "Get 2 spice for 1 fruit" tells the whole of a change."""
    left = change.copy()
    gets, _, costs = promise.partition(" for ")
    for words, sign in ((gets, 1), (costs, -1)):
        words = re.sub(r"a cart that .*? good", "1 cart", words).replace("a ruby", "1 ruby")
        for count, name in re.findall(
            r"(\d+) (\w+?)s?\b", re.sub(r"the \w+ tile", "1 tile", words)
        ):
            left[name] -= sign * int(count)
    if left["of"]:  # Goods "of your choice".
        left["of"] += sum(left.pop(good) for good in GOODS)
    return not any(left.values())


def check_visit(game, seat, says):
    """`game` is the position in which the seat has arrived."""
    without, with_cards = (next(ways_to_act(game, seat, cards), None) for cards in (False, True))
    assert bool(says("Nothing to do there|You cannot pay")) == (with_cards is None)
    assert bool(says("needs your cards")) == (with_cards is not None and without is None)
    for promise in re.findall(r"Get (.*?)\.", says.text):
        ways = [without] if without else ways_to_act(game, seat, True)
        changes = (end for way in ways for move in place_actions(way) for end in ends_of(way, move))
        assert any(is_kept(promise, change) for change in changes), says.text
    if good := says(r"already full of (\w+)"):
        assert ends_of(with_cards, "fill cart")[0][good[1]] == 0


def check_istanbul(game, move, says):
    choice, seat = says.read(game, move), game.player
    after, old = played(game, move), game.state.players[seat]
    new = after.state.players[seat]
    if move in LEAVING:
        could_act = next(ways_to_act(game, seat, True), None)
        assert not says("You give up this place") or could_act
    elif move.endswith("and stop"):
        assert says("turn ends")
        assert after.player != seat
    elif move.startswith(("move", "send")) or (move == "pay" and is_acting(game, seat)):
        assert bool(says("Leave an assistant")) == (new.stack < old.stack)
        assert bool(says("Pick up your assistant")) == (new.stack > old.stack)
        if (fee := says(r"Pay (\d+) lira to the")) and "pay" in legal(after):
            assert new.lira - played(after, "pay").state.players[seat].lira == int(fee[1])
        check_visit(after, seat, says)
        if move.startswith("move") and "skip action" in legal(after):
            meetings = legal(played(after, "skip action"))
            assert bool(says("Then meet .*family member")) == ("catch for lira" in meetings)
            assert bool(says("Then meet .*the governor")) == ("meet governor" in meetings)
            assert bool(says("Then meet .*the smuggler")) == ("smuggle fruit" in meetings)
    elif promise := says(r"Get (.*?)\."):
        assert is_kept(promise[1], ends_of(game, move)[0]), says.text
    elif sale := says(r"sale then (stands|ends) at .* for (\d+) lira"):
        assert (sale[1] == "stands") == (after.state.phase == phases.SELLING)
        closed = played(after, "done") if sale[1] == "stands" else after
        assert closed.state.players[seat].lira - old.lira == int(sale[2])
    elif move == "meet governor" or move.startswith("smuggle"):
        is_paying = after.state.phase in (phases.PAYING_GOVERNOR, phases.PAYING_SMUGGLER)
        ends = [played(after, price) for price in legal(after)] if is_paying else [after]
        hands = [end.state.players[seat] for end in ends]
        gains = any((own.goods > old.goods).any() or (own.cards > old.cards).any() for own in hands)
        # Swapping a card may bring the same kind back, which nobody can know beforehand.
        is_swap = move == "meet governor" and old.hand_size > 0
        assert bool(choice.warning) == (not gains and not is_swap)
        assert not says("too few lira") or not (is_paying and "pay" in legal(after))
    elif move in ("play assistant card", "use fruit tile"):
        assert bool(says("Then choose which")) == (after.state.phase == phases.FETCHING)
        if place := says(r"comes back from the (.*?)\."):
            assert place[1] == place_title(int(old.assistants ^ new.assistants).bit_length() - 1)
    elif move.startswith("draw"):
        has_both = game.state.phase == phases.ACTING and after.state.phase != phases.DRAWING
        assert bool(says("second card comes from the deck")) == has_both
    elif move.startswith(("take", "play good")):
        assert bool(says("you get none")) == (new.goods == old.goods).all()
    elif choice.warning:
        assert not any(count > 0 for count in ends_of(game, move)[0].values()) or "again" in move


def test_istanbuls_previews_say_what_then_happens():
    says = Claims()
    games = [bazaar(phase="meet", governor=7, smuggler=7, spice=1, cards=["stay"])]  # With no lira.
    for players, seed in ((2, 0), (3, 1), (5, 2)):
        games += positions(istanbul_v1.rules.setup(num_players=players, max_rounds=30), seed)
    for game in games:
        for move in sorted(legal(game)):
            if not played(game, move).is_over:  # The end plays everyone's cards.
                check_istanbul(game, move, says)
    assert says.never_met() == []


@pytest.mark.parametrize("tiles", [[], ["fabric"]])
def test_an_average_is_that_of_all_rolls(tiles):
    def prize(game):
        return int(game.state.players[0].lira)

    for move in ("call 5", "call 11"):
        plain = [prize(play(bazaar("tea house", next_dice=dice), move)) for dice in ROLLS]
        prizes = plain
        if tiles:
            rolled = [play(bazaar("tea house", tiles=tiles, next_dice=d), move) for d in ROLLS]
            assert offered(rolled[0], "roll again").detail.startswith(f"{sum(plain) / 36:.1f} lira")
            prizes = [
                max(
                    sum(plain) / 36, *(prize(played(game, m)) for m in legal(game) - {"roll again"})
                )
                for game in rolled
            ]
        said = offered(bazaar("tea house", tiles=tiles), move).detail
        assert said.endswith(f"{sum(prizes) / 36:.1f} on average.")


@pytest.mark.parametrize(
    ("fields", "move", "warning"),
    [
        ({}, "meet governor", "You can pay only with the card that you draw, so you get nothing."),
        ({"lira": 2}, "meet governor", ""),
        ({"cards": ["stay"]}, "meet governor", ""),
        ({}, "smuggle fruit", "You can pay only with fruit, so you get nothing."),
        ({"fruit": 1}, "smuggle fruit", "You can pay only with fruit, so you get nothing."),
        ({"spice": 1}, "smuggle fruit", ""),
        ({"fruit": 2}, "smuggle fruit", "Your cart is full of fruit: you get none, and must pay."),
    ],
)
def test_a_meeting_that_gives_nothing_warns(fields, move, warning):
    assert offered(bazaar(phase="meet", governor=7, smuggler=7, **fields), move).warning == warning


def test_a_place_that_a_house_rule_has_closed_is_said_to_offer_nothing(monkeypatch):
    usual = Game.legal_actions

    def without_mail(game):  # As a house rule's `list_legal`, which would take long to compile.
        return [action for action in usual(game) if game.describe(action) != "collect mail"]

    monkeypatch.setattr(Game, "legal_actions", without_mail)
    choice = offered(bazaar(phase="move"), "move to post office")
    assert choice.warning == "Nothing to do there: a house rule forbids it."
