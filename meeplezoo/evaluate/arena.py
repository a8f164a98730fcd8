"""What all the matches of one evaluation share: the deals, the records and the progress bar."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.agents.seating import ILLEGAL_MODES
from meeplezoo.core.contract import Setup
from meeplezoo.core.errors import one_of
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.records import Record
from meeplezoo.core.streams import checked_seed
from meeplezoo.core.system.files import PathLike
from meeplezoo.core.system.terminal import ProgressBar, remark
from meeplezoo.evaluate.digests import NO_WEIGHTS, code_digest, digest, play_digest, weights_digest
from meeplezoo.evaluate.matches import play_table
from meeplezoo.evaluate.record_folder import ASSUME_SAME, RecordFolder, UnprovenError, check_folder
from meeplezoo.evaluate.results import Columns, Match, blank_columns
from meeplezoo.render.captions import listed


@dataclass
class MatchSettings:
    """As `evaluate` takes them."""

    seed: int
    best_move: bool
    threads: int | None
    record: PathLike | None
    resume: bool | str
    illegal: str
    progress_bar: bool

    def __post_init__(self) -> None:
        self.seed, self.threads = checked_seed(self.seed), checked_threads(self.threads)
        one_of("illegal mode", self.illegal, ILLEGAL_MODES)
        check_folder(self.record, self.resume)


class Arena:
    """A context that Ctrl-C leaves quietly, with `partial` set.

    :param request: what else decides the results, and so must be the same to resume.
    :param games: the most that will be played, for the progress bar.
    :param sides: the `sides_shape` of its tables.
    """

    def __init__(
        self,
        setup: Setup,
        agents: Sequence[Agent],
        settings: MatchSettings,
        request: dict[str, Any],
        games: int,
        sides: tuple[int, ...] = (),
    ) -> None:
        self.partial = False
        self._setup, self._settings, self._folder = setup, settings, None
        #: By the agent's `id`, and made once, since a large model takes long to hash.
        self._weights = {id(agent): weights_digest(agent) for agent in agents}
        if settings.record is not None:
            request = request | self._shared_request(agents)
            blank, assumes_same = blank_columns(setup.rules, sides), settings.resume == ASSUME_SAME
            self._folder = RecordFolder(settings.record, request, blank, assumes_same)
        #: The `id` of each agent that has shown that it plays as it did in the records.
        self._proven: set[int] = set()
        self._bar = ProgressBar("playing", games, settings.progress_bar)

    def __enter__(self) -> "Arena":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        self._bar.__exit__()
        if error is not None and self._folder and not isinstance(error, UnprovenError):
            remark(f"The finished games are in {self._folder.path}; --resume goes on from there.")
        self.partial = isinstance(error, KeyboardInterrupt)
        return self.partial

    def play(
        self, number: int, agents: Sequence[Agent], games: int, first_deal: int = 0
    ) -> list[Match]:
        """As `play_table`. `number` names the records. After Ctrl-C the matches are partial."""
        how: dict[str, Any] = {"may_be_partial": True, "on_games": self._bar.advance}
        if folder := self._folder:
            self._require_same_play(folder, number, agents)
            for name in ("finished", "save", "note_illegal"):
                how[name] = functools.partial(getattr(folder, name), number)
        matches = self._play_table(agents, games, first_deal, self._settings.illegal, **how)
        weights = [self._weights_of(agent) for agent in agents]
        opponents = weights[1] if len(matches) == 1 else None
        return [replace(match, weights=(weights[n], opponents)) for n, match in enumerate(matches)]

    def conditions(self) -> dict[str, Any]:
        """The fields that every result has, but for its matches."""
        shared = {name: getattr(self._settings, name) for name in ("seed", "best_move", "illegal")}
        return {"setup": self._setup, "partial": self.partial, **shared}

    def play_whole(
        self, number: int, agent: Agent, opponent: Agent, games: int, first_deal: int
    ) -> Match:
        (match,) = self.play(number, (agent, opponent), games, first_deal)
        if match.partial:
            raise KeyboardInterrupt
        return match

    def _play_table(
        self, agents: Sequence[Agent], games: int, first_deal: int, illegal: str, **how: Any
    ) -> list[Match]:
        how |= {"first_deal": first_deal, "illegal": illegal, "threads": self._settings.threads}
        return play_table(self._setup, agents, games, self._settings.seed, **how)

    def _require_same_play(
        self, folder: RecordFolder, number: int, agents: Sequence[Agent]
    ) -> None:
        """A digest cannot see all that decides an agent's moves, so it plays a few games again."""
        seated = set(map(id, agents))
        if seated <= self._proven or not (recorded := folder.games_to_replay(number)):
            return

        def compare(deal: int, seat: int, record: Record, _: Columns) -> None:
            if record.actions != recorded[deal, seat]:
                raise UnprovenError(
                    folder.path,
                    f"{listed([agent.name for agent in agents])} now play a recorded game "
                    "differently, so one has changed, or has chance of its own",
                )

        def skip_others(deal: int, seat: int) -> Columns | None:
            return None if (deal, seat) in recorded else {}

        first, last = min(recorded)[0], max(recorded)[0]
        games = (last - first + 1) * self._setup.num_players
        illegal = "random" if self._settings.illegal == "random" else "forfeit"
        self._play_table(agents, games, first, illegal, finished=skip_others, save=compare)
        self._proven |= seated

    def _weights_of(self, agent: Agent) -> str | None:
        return self._weights[id(agent)] if id(agent) in self._weights else weights_digest(agent)

    def _shared_request(self, agents: Sequence[Agent]) -> dict[str, Any]:
        setup, settings = self._setup, self._settings
        return {
            "game": setup.rules.name,
            "options": digest(setup.options),
            "rules": play_digest(setup, [CompiledAgent(RANDOM)], settings.threads),
            "agents": digest([agent.name for agent in agents]),
            "weights": digest([self._weights_of(agent) or NO_WEIGHTS for agent in agents]),
            "seed": settings.seed,
            "best_move": settings.best_move,
            "illegal": settings.illegal,
            "code": code_digest(setup.rules),
        }
