"""`evaluate`: one agent against some opponents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import make_agents, version_for
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, printable
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.evaluate.arena import Arena, MatchSettings
from meeplezoo.evaluate.matches import deals_for
from meeplezoo.evaluate.results import Match, answers_of

RESULTS_FORMAT = 1


@dataclass(frozen=True, repr=False)
class Evaluation:
    setup: Setup
    seed: int
    results: list[Match]
    #: True if Ctrl-C or SIGTERM cut it short.
    partial: bool
    #: False if networks sampled their moves.
    best_move: bool = field(default=True, kw_only=True)
    #: What an illegal answer led to: "raise", "forfeit" or "random".
    illegal: str = field(default="raise", kw_only=True)

    # The modules that put a result into words import this one, so these import them late.
    def __repr__(self) -> str:
        from meeplezoo.evaluate.tables import summary

        return printable(f"<{type(self).__name__} at {self.setup.rules.name}: {summary(self)}>")

    def __str__(self) -> str:
        from meeplezoo.evaluate.tables import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from meeplezoo.evaluate.tables import for_notebook

        return for_notebook(self)

    @property
    def paired(self) -> bool:
        """Whether every deal was played from every seat. With a user's own agent none is."""
        return all(match.paired for match in self.results)

    @property
    def illegal_answers(self) -> int:
        return sum(counts["illegal"] for counts in self.answers().values())

    def unless_interrupted(self) -> Self:
        """A partial result is never returned, lest a program take it for a whole one."""
        if self.partial:
            raise KeyboardInterrupt(self)
        return self

    def habits(self) -> dict[str, dict[str, float]]:
        """By agent: how often one player does each thing that the game counts, in a game."""
        counts: dict[str, Any] = {}
        seats_played: Counter[str] = Counter()
        for match in self.results if self.setup.rules.habits else ():
            sides = zip((match.agent, match.opponent), (1, match.num_players - 1), strict=True)
            for (name, seats), totals in zip(sides, match.habits.sum(axis=(0, 1)), strict=True):
                counts[name] = counts.get(name, 0) + totals
                seats_played[name] += seats * match.games
        names = self.setup.rules.habits[0] if self.setup.rules.habits else ()
        return {
            agent: dict(zip(names, (totals / seats_played[agent]).tolist(), strict=True))
            for agent, totals in counts.items()
        }

    def answers(self) -> dict[str, dict[str, int]]:
        """By agent: the decisions `asked` of it, its `illegal` answers, and its `forfeits`."""
        totals: dict[str, Counter[str]] = {}
        for match in self.results:
            for side, agent in enumerate((match.agent, match.opponent)):
                counts = {name: int(sides[side]) for name, sides in answers_of(match).items()}
                totals.setdefault(agent, Counter()).update(counts)
        return {agent: dict(counts) for agent, counts in totals.items()}

    def _weights(self) -> dict[str, str]:
        """By agent, for those that have a network."""
        found = {}
        for match in self.results:
            for agent, digest in zip((match.agent, match.opponent), match.weights, strict=True):
                if digest:
                    found[agent] = digest
        return found

    def to_json(self) -> dict[str, Any]:
        from meeplezoo.evaluate.caveats import caveats

        document = {
            "format": RESULTS_FORMAT,
            "game": self.setup.rules.name,
            "options": self.setup.options,
            "seed": self.seed,
            "partial": self.partial,
            "results": [match.to_json() for match in self.results],
            "paired": self.paired,
            "best_move": self.best_move,
            "habits": self.habits(),
            "illegal": self.illegal,
            "answers": self.answers(),
        }
        if weights := self._weights():
            document["weights"] = weights
        if notes := caveats(self):
            document["notes"] = notes
        return document


def evaluate(
    game: str | Rules,
    agent: Any,
    against: Any = None,
    *,
    games: int = 1000,
    seed: int = 0,
    best_move: bool = True,
    threads: int | None = None,
    record: PathLike | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    illegal: str = "raise",
    resume: bool | str = False,
    **options: Any,
) -> Evaluation:
    """Play an agent against each opponent in turn, on deals that training never sees.

    Ctrl-C raises a `KeyboardInterrupt`, whose `args` hold the result so far if there is one.

    :param agent: anything that `make_agent` takes. So is `against`, or a list of such;
        by default `random` and `greedy`.
    :param games: against each opponent, rounded up so that every seat is played equally often.
    :param best_move: networks play their most likely action. Otherwise they sample.
    :param record: a new folder for a record of each game.
    :param device: the torch device of the networks that are named.
    :param illegal: an illegal answer stops everything ("raise"), loses that game ("forfeit"), or
        is replaced by a random legal action ("random").
    :param resume: go on from the games that `record` holds, if it holds any. With
        "assume-same" the agents need not show that they play as they did.
    :param options: the game's. Those left out are the ones that the agent was trained with.
    """
    settings = MatchSettings(seed, best_move, threads, record, resume, illegal, progress_bar)
    rules = find_game(game)
    if against is None:
        against = list(dict.fromkeys(["random", rules.baseline]))
    opponents = against if isinstance(against, list | tuple) else [against]
    if not opponents:
        raise InputError("name at least one opponent")
    setup, (player, *others) = seat_agents(game, [agent, *opponents], best_move, device, options)
    pairs = [(player, other) for other in others]
    return play_pairs(setup, pairs, games, settings, "evaluate").unless_interrupted()


def seat_agents(
    game: str | Rules, named: Sequence[Any], best_move: bool, device: str, options: dict[str, Any]
) -> tuple[Setup, list[Agent]]:
    """The options that are left out are those that the first agent was trained with."""
    rules = find_game(game)
    rules.setup(**options)
    agents = make_agents(named, rules, best_move, device)
    return version_for(game, agents).setup(**agents[0].trained_with | options), agents


def play_pairs(
    setup: Setup,
    pairs: Sequence[tuple[Agent, Agent]],
    games: int,
    settings: MatchSettings,
    command: str,
) -> Evaluation:
    games = deals_for(games, setup.num_players) * setup.num_players
    agents = list({id(agent): agent for pair in pairs for agent in pair}.values())
    request, results = {"command": command, "games": games}, []
    with Arena(setup, agents, settings, request, len(pairs) * games) as arena:
        for number, (agent, opponent) in enumerate(pairs):
            match = arena.play(number, agent, opponent, games)
            if match.games:
                results.append(match)
            if match.partial:
                raise KeyboardInterrupt
    return Evaluation(
        setup,
        settings.seed,
        results,
        arena.partial,
        best_move=settings.best_move,
        illegal=settings.illegal,
    )
