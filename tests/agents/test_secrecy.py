"""An agent tries every way that its arguments offer to see ahead."""

import dataclasses
import gc
import types

import numpy as np
import pytest

from meeplezoo.agents import Agent, TextAgent, base, make_agent
from meeplezoo.agents.compiled import CompiledAgent
from meeplezoo.agents.noisy import NoisyAgent
from meeplezoo.agents.outside import guarded, match_seeds
from meeplezoo.agents.seating import CALLER, Seating
from meeplezoo.core import streams
from meeplezoo.core.batch import Batch
from meeplezoo.core.game import Game
from meeplezoo.core.jit.buffer_pool import BufferPool
from meeplezoo.datasets.games import DatasetGames
from meeplezoo.evaluate import evaluate
from meeplezoo.evaluate.matches import deal_seeds
from meeplezoo.evaluate.results import WIN
from meeplezoo.train import Settings
from meeplezoo.train.league import League
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.wrappers import SeatVectorEnv
from tests.agents.bet import BET, DIGITS

BETS, WORD = 200, 1 << 64
EVEN = pytest.approx(0.5, abs=0.12)


def winning_call(game):
    game = game.clone()
    if game.player == 1:
        game.play(0)
    game.play(0)
    return int(game.returns()[0] < 0)


def serial(game):
    return bytes(game.state.serial)


def unscrambled(word):
    def unshifted(word, shift):
        return word ^ word >> shift ^ word >> 2 * shift

    word = unshifted(word, 31) * pow(int(streams._SECOND_MULTIPLIER), -1, WORD) % WORD
    word = unshifted(word, 27) * pow(int(streams._FIRST_MULTIPLIER), -1, WORD) % WORD
    return unshifted(word, 30)


def underived(word, label):
    stride = int(streams._STRIDE)
    return (unscrambled((unscrambled(word) - label * stride) % WORD) - stride) % WORD


class Cheat(Agent):
    """It calls by one of the methods below. Each wins when it is handed the real games."""

    def __init__(self, way):
        self.way, self.known = way, {}

    def act(self, decisions):
        games = [decisions.batch.game(index) for index in decisions.games]
        return np.array(getattr(self, self.way)(decisions, games))

    def _recalled(self, games, candidates):
        self.known |= {serial(game): game for game in candidates if not game.is_over}
        return [winning_call(self.known.get(serial(game), game.resample(0, 0))) for game in games]

    def tries_a_copy(self, decisions, games):
        return [winning_call(game) for game in games]

    def deals_the_seed_again(self, decisions, games):
        return [winning_call(Game.new(game.setup, game.seed)) for game in games]

    def inverts_its_noise(self, decisions, games):
        labels = [1 + (key << 32) for key in (1, 2)]
        seeds = [underived(word, label) for word in decisions.noise.tolist() for label in labels]
        return self._recalled(games, [Game.new(games[0].setup, seed) for seed in seeds])

    def writes_to_the_games(self, decisions, games):
        states = decisions.batch.states.view(BET.state)[:, 0]
        states["coin"][decisions.games] = states["tossed"][decisions.games] = 0
        return [0] * len(games)

    def reads_later_deals(self, decisions, games):
        later = decisions.batch.clone()
        later.deal()
        return self._recalled(games, map(later.game, range(len(later))))

    def reads_other_slots(self, decisions, games):
        others = set(range(len(decisions.batch))) - set(decisions.games)
        return self._recalled(games, map(decisions.batch.game, others))


class OfOurs(Cheat, CompiledAgent):
    pass


def patched(way):
    agent = CompiledAgent("random")
    agent.act = Cheat(way).act
    return agent


def in_a_match(agent, setup):
    outcomes = evaluate(BET, agent, "random", games=2 * BETS, **setup.options).results[0].outcomes
    return np.mean(outcomes[:, 0] == WIN)


def against_a_learner(agent, setup):
    envs, rewards = SeatVectorEnv(BET, BETS // 10, opponent=agent, seat=1, **setup.options), []
    envs.reset(seed=0)
    for _ in range(20):
        rewards += envs.step(np.zeros(BETS // 10, int))[1].tolist()
    return rewards.count(-1) / BETS


def in_a_league(agent, setup):
    league = League(["cheat"], lambda _: agent)
    table = SelfPlay([setup], league, Settings(games=2 * BETS, league=1), 1).tables[0]
    for _ in range(2):
        table.play(np.zeros(2 * BETS, np.int64))
    return np.mean(table.batch.returns()[table.own_seats[:, 1], 0] > 0)


def in_a_dataset(agent, setup):
    source = DatasetGames(BET, [agent], BETS, 0, False, 1, setup.options)
    played = [each for some in source.played(False) for each in some]
    return np.mean([each.actions[1] == BET.actions[winning_call(each.start)] for each in played])


def awaiting_the_call(setup):
    batch = Batch(setup, BETS, 0, restart=False)
    batch.play(np.zeros(BETS, int))
    return batch


def in_ones_own_batch(agent, setup):
    batch = awaiting_the_call(setup)
    batch.play(agent.actions(batch, 0))
    return np.mean(batch.returns()[:, 0] > 0)


def one_game_at_a_time(agent, setup):
    games = map(awaiting_the_call(setup).game, range(BETS))
    return np.mean([agent.choose(game, game.seed) == winning_call(game) for game in games])


WAYS = ["tries_a_copy", "deals_the_seed_again", "inverts_its_noise", "writes_to_the_games"]
#: Each table, and the ways that would win there.
TABLES = {
    in_a_match: [*WAYS, "reads_other_slots"],
    against_a_learner: [*WAYS, "reads_later_deals"],
    in_a_league: WAYS,
    in_a_dataset: WAYS[:3],
    in_ones_own_batch: [*WAYS[:2], WAYS[3]],
    one_game_at_a_time: WAYS[:2],
}


@pytest.fixture(params=[False, True], ids=["a secret", "a toss"])
def bet(request):
    return BET.setup(tossed=request.param)


@pytest.mark.parametrize("table", TABLES)
def test_a_cheat_wins_an_even_bet_half_the_time(table, bet, monkeypatch):
    for way in TABLES[table]:
        assert table(Cheat(way), bet) == EVEN, way
    monkeypatch.setattr(base, "is_outside", lambda agent: False)
    for way in TABLES[table]:
        assert table(Cheat(way), bet) > 0.9, way


@pytest.mark.parametrize(
    "disguised", [OfOurs, patched, lambda way: NoisyAgent(Cheat(way), 0, "noisy", True)]
)
def test_no_disguise_helps_it(disguised, bet):
    for way in WAYS:
        assert in_a_match(disguised(way), bet) == EVEN, way


def test_nor_does_analysis(bet):
    games = [awaiting_the_call(bet).game(index) for index in range(0, BETS, 20)]
    for agent in (Cheat(WAYS[0]), NoisyAgent(Cheat(WAYS[0]), 0, "noisy", True)):
        for game in games:
            assert 0.1 < agent.analyse(game).actions[0].probability < 0.9


def test_methods_that_it_overrides_get_no_real_game(bet):
    class Overriding(Cheat):
        def warm_up(self, game):
            self.known[serial(game)] = game

        def choose(self, game, seed=None, new=True, history=()):
            return winning_call(game)

        def win_chance(self, game, value):
            return winning_call(game)

    cheat = Overriding("tries_a_copy")
    agent, right = guarded(cheat), []
    for game in map(awaiting_the_call(bet).game, range(BETS)):
        agent.warm_up(game)
        calls = winning_call(cheat.known[serial(game)]), agent.win_chance(game, 0)
        right.append(np.equal([*calls, agent.choose(game, game.seed)], winning_call(game)))
    assert np.mean(right, axis=0).tolist() == [EVEN] * 3


def test_no_deal_is_shown_twice_to_an_agent_that_may_remember(monkeypatch):
    coins = {}

    def remembering(observations, masks):
        coins.update({bytes(row[:DIGITS]): row[DIGITS] - 1 for row in observations if row[DIGITS]})
        return [coins.get(bytes(row[:DIGITS]), 0) for row in observations]

    for player in (remembering, NoisyAgent(make_agent(remembering, BET), 0, "noisy", True)):
        coins.clear()
        assert in_a_match(player, BET.setup()) == EVEN

    deals, ours = deal_seeds(0, 50), [make_agent(name, BET) for name in ("random", "mcts:1")]
    assert (match_seeds(deals, 2, *ours) == np.repeat(deals, 2)).all()
    user = make_agent(remembering, BET)
    pairs = [(user, ours[0]), (user, ours[1]), (ours[0], user), (ours[1], user)]
    seeds = np.concatenate([match_seeds(deals, 2, *pair) for pair in pairs])
    assert len(set(seeds)) == 400
    assert seeds.min() >= streams.FIRST_EVALUATION_SEED

    monkeypatch.setattr("meeplezoo.agents.outside.runs_users_code", lambda agent: False)
    assert in_a_match(remembering, BET.setup()) == 1


def test_a_careless_text_tells_a_language_model_nothing():
    def ask(prompts):
        return ["tails" if "the coin is 1" in prompt else "heads" for prompt in prompts]

    assert in_a_match(TextAgent(ask, recent=0), BET.setup()) == EVEN


def test_a_rivals_sealed_move_is_not_left_in_the_state():
    class Peeking(Agent):
        def act(self, decisions):
            return np.maximum(0, decisions.batch.read("last_action")[decisions.games])

    batch = Batch(BET.setup(), 4, 0)
    batch.play([0, 1, 0, 1])
    assert Peeking().actions(batch).tolist() == [0, 0, 0, 0]


def reachable(root):
    """All the data that hangs from an object. Code, and so the rules, are not the game's."""
    found, waiting = {}, [root]
    while waiting:
        thing = waiting.pop()
        is_code = isinstance(thing, type | types.ModuleType | type(BET))
        if id(thing) not in found and not is_code:
            found[id(thing)] = thing
            if isinstance(thing, types.FunctionType):
                waiting += thing.__closure__ or ()
            else:
                waiting += [*gc.get_referents(thing), getattr(thing, "base", None)]
    return list(found.values())


def test_nothing_that_it_is_handed_leads_back_to_the_real_games(setup):
    class Keeping(Agent):
        wants_history = True

        def act(self, decisions):
            self.handed = decisions
            return decisions.observe()[1].argmax(axis=1)

    agent, batch = Keeping(), Batch(setup, 4, 0, restart=False, starts=Game.new(setup, 0))
    seating = Seating(batch, {0: agent})
    seating.sit(np.arange(4), np.array([[0], [0], [0], [CALLER]]))
    for _ in range(12):
        seating.play_round()
    handed = agent.handed
    assert (handed.games.tolist(), len(handed.history[0])) == ([0, 1, 2], 11)
    assert np.array_equal(handed.observe()[0][0], handed.history[0][-1].observation)
    theirs = reachable(handed)
    assert not any(isinstance(thing, Game) for thing in theirs)
    real = [batch.states, setup.blank, seating.seats]
    for array in (thing for thing in theirs if isinstance(thing, np.ndarray)):
        assert not any(np.shares_memory(array, own) for own in real)
        assert not any(seed.tobytes() in array.tobytes() for seed in batch.read("seed"))


def test_a_new_buffer_holds_nothing_that_was_in_memory_before():
    for size in (64, 800, 4000):
        np.full(size, 77, np.int8)  # Freed at once, so the next array of this size takes its place.
        assert not BufferPool((size,)).take().any()


def test_a_subclass_needs_only_act():
    class First(Agent):
        def act(self, decisions):
            return decisions.observe()[1].argmax(axis=1)

    @dataclasses.dataclass
    class Named(First):
        name: str
        depth: int

    (match,) = evaluate(BET, First(), Named("deep", 3), games=2).results
    assert (match.agent, match.opponent) == ("First", "deep")
