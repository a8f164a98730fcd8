"""`evaluate`: one agent against some opponents. Its result is the base of all the others."""

import copy
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import make_agents, version_for
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, optional, printable, truth
from meeplezoo.core.options import with_seats
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.core.system.terminal import aligned
from meeplezoo.evaluate.arena import Arena, MatchSettings
from meeplezoo.evaluate.elo import whole_elo
from meeplezoo.evaluate.matches import deals_for, sides_shape
from meeplezoo.evaluate.reports import notes
from meeplezoo.evaluate.reports.sections import match_sections, win_rates
from meeplezoo.evaluate.results import (
    OUTCOMES,
    Match,
    Rows,
    answer_rows,
    answers_by_agent,
    answers_of,
    distinct,
    match_rows,
    seconds_per_decision,
)
from meeplezoo.render.captions import counted
from meeplezoo.render.reports import Section, notebook_table

RESULTS_FORMAT = 1
CSV_COLUMNS = ("agent", "opponent", "games", *OUTCOMES, "win_rate", "equal_win_rate")
_MATCHES_IN_A_LINE = 3
_LONGEST_OPTION = 80  # Characters.


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` returns. It prints as a table, in a notebook too."""

    title: ClassVar[str] = "Evaluation"
    has_elo: ClassVar[bool] = False

    setup: Setup
    #: Of the deals.
    seed: int
    #: One for each opponent.
    results: list[Match]
    #: True if Ctrl-C or SIGTERM cut it short.
    partial: bool
    #: False if networks sampled their moves.
    best_move: bool
    #: What an illegal answer led to: "raise", "forfeit" or "random".
    illegal: str

    def __repr__(self) -> str:
        phrases = [*self._headline(), *notes.irregularities(self.results, self.illegal)]
        phrases += ["interrupted"] if self.partial else []
        summary = self.conclusion().removesuffix(".") or "; ".join(phrases)
        return printable(f"<{type(self).__name__} at {self.setup.rules.name}: {summary}>")

    def __str__(self) -> str:
        tables = [*self._own_tables(), answer_rows(self.results)]
        blocks = [self.conditions(), aligned(match_rows(self.results), names=2)]
        return "\n\n".join([*blocks, *map(aligned, tables), *map(printable, self.notices())])

    def _repr_html_(self) -> str:
        tables = [*self._own_tables(), match_rows(self.results), answer_rows(self.results)]
        return notebook_table(self.conditions(), tables, self.notices())

    @property
    def paired(self) -> bool:
        """Whether every deal was played from every seat. With a user's own agent none is."""
        return all(match.paired for match in self.results)

    @property
    def games(self) -> int:
        """In all the matches."""
        return sum(match.games for match in distinct(self.results))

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
            sides = match.sides, (1, match.num_players - 1), match.habits.sum(axis=(0, 1))
            for name, seats, totals in zip(*sides, strict=False):
                counts[name] = counts.get(name, 0) + totals
                seats_played[name] += seats * match.games
        names = self.setup.rules.habits[0] if self.setup.rules.habits else ()
        return {
            agent: dict(zip(names, (totals / seats_played[agent]).tolist(), strict=True))
            for agent, totals in counts.items()
        }

    def answers(self) -> dict[str, dict[str, int]]:
        """By agent: the decisions `asked` of it, its `illegal` answers, and its `forfeits`."""
        return answers_by_agent(self.results)

    def seconds_per_decision(self) -> dict[str, float]:
        """By agent, with many games at once. Games that were resumed from records have no time."""
        return seconds_per_decision(self.results)

    def records(self) -> list[dict[str, Any]]:
        """One for each match. Ratings and a verdict, where there are any, stand in each."""
        rows = []
        for played in self.results:
            match = played.to_json()
            row = {key: match[key] for key in CSV_COLUMNS}
            row["interval_low"], row["interval_high"] = match["interval"]
            row |= {key: match[key] for key in ("mean_margin", "mean_length")}
            row |= {f"win_rate_seat_{seat['seat']}": seat["win_rate"] for seat in match["by_seat"]}
            row |= self.csv_cells(played)
            row |= {"partial": self.partial, "game": self.setup.rules.name}
            for name, (own, theirs) in answers_of(played).items():
                row[name], row[f"opponent_{name}"] = int(own), int(theirs)
            row["agent_weights"], row["opponent_weights"] = played.weights
            row["paired"], times = played.paired, seconds_per_decision([played])
            row["seconds_per_decision"] = times.get(played.agent)
            rows.append(row | {"opponent_seconds_per_decision": times.get(played.opponent)})
        return rows

    def to_pandas(self) -> Any:
        """The rows of its CSV, as a `DataFrame`."""
        return optional("pandas", "pandas").DataFrame(self.records())

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints, as a dict."""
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
        named = (zip((m.agent, m.opponent), m.weights, strict=True) for m in self.results)
        weights = {agent: digest for sides in named for agent, digest in sides if digest}
        extras = {"weights": weights, "notes": self.notes()}
        extras["seconds_per_decision"] = self.seconds_per_decision()
        return document | {key: value for key, value in extras.items() if value}

    def conditions(self) -> str:
        options = (
            f"{name}={'custom' if len(str(value)) > _LONGEST_OPTION else value}"
            for name, value in self.setup.options.items()
        )
        parts = [self.setup.rules.name, *options, f"seed {self.seed}"]
        if any(match.paired for match in self.results):
            parts.append("paired deals" if self.paired else "some deals paired")
        elif self.results:
            parts.append("unpaired deals")
        if any(match.table for match in self.results):
            parts.append("mixed tables")
        if not self.best_move:
            parts.append("networks sample their moves")
        if self.illegal != "raise":
            parts.append(f"illegal={self.illegal}")
        return ", ".join(parts)

    def conclusion(self) -> str:
        """What the games come to, where one sentence can say it."""
        return ""

    def notes(self) -> list[str]:
        """What a reader must be told about the games."""
        found = [
            notes.on_truncation(self.results, self.has_elo),
            notes.on_illegal_answers(self.results, self.illegal),
            *notes.on_errors(self.results),
            *self._own_notes(),
            notes.on_pairing(self.results),
            notes.on_repetition(self.results),
            "Partial results: the run was interrupted." if self.partial else "",
        ]
        return list(filter(None, found))

    def notices(self) -> list[str]:
        return list(filter(None, [self.conclusion(), *self.notes()]))

    def csv_cells(self, match: Match) -> dict[str, Any]:
        """What this kind of result adds to a match's row."""
        return {}

    def sections(self, labels: dict[str, str]) -> list[Section]:
        """Of its page, on which each agent goes by its label."""
        habits = {labels[agent]: own for agent, own in self.habits().items()}
        ranked = [labels[agent] for agent in self._ranked()]
        return match_sections(self._labelled(labels), habits, ranked)

    def summary(self, labels: dict[str, str]) -> Section:
        """The one table and chart that a paper would show."""
        return win_rates(self._labelled(labels))

    def _headline(self) -> list[str]:
        if not 1 <= len(self.results) <= _MATCHES_IN_A_LINE:
            return [counted(len(self.results), "match", "matches")]
        rates = ", ".join(f"{m.win_rate:.1%} against {m.opponent}" for m in self.results)
        return [f"{self.results[0].agent} wins {rates}"]

    def _ranked(self) -> list[str]:
        return []

    def _own_tables(self) -> list[Rows]:
        return []

    def _own_notes(self) -> list[str]:
        return []

    def _labelled(self, labels: dict[str, str]) -> list[Match]:
        def labelled(match: Match) -> Match:
            others = [name for name in match.table if name != match.agent] or [match.opponent]
            return replace(
                match,
                agent=labels[match.agent],
                opponent=", ".join(labels.get(name, name) for name in others),
                table=tuple(labels.get(name, name) for name in match.table),
                times={labels[name]: time for name, time in match.times.items()},
            )

        return [labelled(match) for match in self.results]


@dataclass(frozen=True, repr=False)
class EloEstimate(Evaluation):
    """A result that comes to one figure."""

    has_elo = True

    #: The estimate. NaN if truncated games, or an interruption, left nothing to tell by.
    elo: float
    #: At 95%. An end is infinite if one side won nearly all its games.
    interval: tuple[float, float]

    def csv_cells(self, match: Match) -> dict[str, Any]:
        figures = map(whole_elo, (self.elo, *self.interval))
        return dict(zip(("elo", "elo_low", "elo_high"), figures, strict=True))

    def _elo_for_json(self) -> dict[str, Any]:
        return {"elo": whole_elo(self.elo), "interval": [whole_elo(end) for end in self.interval]}

    def _why_no_elo(self) -> str:
        return notes.truncated_games(self.results) or "no deal was played to its end"

    def _elo_in_words(self) -> str:
        figures = map(whole_elo, (self.elo, *self.interval))
        elo, low, high = ("unbounded" if each is None else f"{each:+d}" for each in figures)
        words = f"{elo} Elo (95% interval {low} to {high}), from {self.games:,} games"
        if phrases := notes.irregularities(self.results, self.illegal):
            words += f" ({'; '.join(phrases)})"
        return f"{words} before an interruption" if self.partial else words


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
    mixed: bool = False,
    **options: Any,
) -> Evaluation:
    """Play an agent against each opponent in turn, on deals that training never sees.

    Ctrl-C raises a `KeyboardInterrupt`, whose `args` hold the result so far if there is one.

    :param agent: anything that `make_agent` takes. So is `against`, or a list of such;
        by default `random` and `greedy`.
    :param games: against each opponent, rounded up so that every seat is played equally often.
    :param seed: chooses the deals.
    :param best_move: networks play their most likely action. Otherwise they sample.
    :param record: a new folder for a record of each game.
    :param device: the torch device of the networks that are named.
    :param illegal: an illegal answer stops everything ("raise"), loses that game ("forfeit"), or
        is replaced by a random legal action ("random").
    :param resume: go on from the games that `record` holds, if it holds any. With
        "assume-same" the agents need not show that they play as they did.
    :param mixed: the agent and the opponents share one table, with a seat and a result each.
    :param options: the game's. Those left out are the ones that the agent was trained with.
    :raises InputError: for an unknown agent or option, or records that cannot be resumed.
    :raises IllegalActionError: at an agent's illegal answer, if `illegal` is "raise".
    """
    settings = MatchSettings(seed, best_move, threads, record, resume, illegal, progress_bar)
    rules = find_game(game)
    if against is None:
        against = list(dict.fromkeys(["random", rules.baseline]))
    opponents = against if isinstance(against, list | tuple) else [against]
    if not opponents:
        raise InputError("name at least one opponent")
    if truth("mixed", mixed):
        seats = 1 + len(opponents)
        if options.get("num_players", seats) != seats:
            wanted = f"{options['num_players']} seats needs as many agents, not {seats}"
            raise InputError(f"a mixed table of {wanted}; an agent may be named twice")
        options = with_seats(rules, options, seats)
    setup, (player, *others) = seat_agents(game, [agent, *opponents], best_move, device, options)
    tables = [told_apart([player, *others])] if mixed else [[player, other] for other in others]
    return play_tables(setup, tables, games, settings, "evaluate").unless_interrupted()


def seat_agents(
    game: str | Rules, named: Sequence[Any], best_move: bool, device: str, options: dict[str, Any]
) -> tuple[Setup, list[Agent]]:
    """The options that are left out are those that the first agent was trained with."""
    rules = find_game(game)
    rules.setup(**options)
    agents = make_agents(named, rules, best_move, device)
    return version_for(game, agents).setup(**agents[0].trained_with | options), agents


def told_apart(agents: list[Agent]) -> list[Agent]:
    named: dict[str, Agent] = {}
    for agent in agents:
        names = itertools.chain([agent.name], (f"{agent.name} ({n})" for n in itertools.count(2)))
        twin = copy.copy(agent)
        twin.name = next(name for name in names if name not in named)
        named[twin.name] = twin
    return list(named.values())


def play_tables(
    setup: Setup,
    tables: Sequence[Sequence[Agent]],
    games: int,
    settings: MatchSettings,
    command: str,
) -> Evaluation:
    """Each table is an agent and its opponent, or else an agent for each seat."""
    games, sides = deals_for(games, setup.num_players) * setup.num_players, sides_shape(tables[0])
    agents = list({id(agent): agent for table in tables for agent in table}.values())
    request, results = {"command": f"{command} --mixed" if sides else command, "games": games}, []
    with Arena(setup, agents, settings, request, len(tables) * games, sides) as arena:
        for number, table in enumerate(tables):
            matches = arena.play(number, table, games)
            results += [match for match in matches if match.games]
            if matches[0].partial:
                raise KeyboardInterrupt
    return Evaluation(results=results, **arena.conditions())
