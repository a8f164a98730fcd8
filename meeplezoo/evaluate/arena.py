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
from meeplezoo.core.streams import checked_seed
from meeplezoo.core.system.files import PathLike
from meeplezoo.core.system.terminal import ProgressBar, remark
from meeplezoo.evaluate.fingerprints import NO_WEIGHTS, digest, play_digest, weights_digest
from meeplezoo.evaluate.matches import play_match
from meeplezoo.evaluate.recording import RecordFolder, check_folder
from meeplezoo.evaluate.results import Match, blank_columns


@dataclass
class MatchSettings:
    """As `evaluate` takes them."""

    seed: int
    best_move: bool
    threads: int | None
    record: PathLike | None
    resume: bool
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
    """

    def __init__(
        self,
        setup: Setup,
        agents: Sequence[Agent],
        settings: MatchSettings,
        request: dict[str, Any],
        games: int,
    ) -> None:
        self.partial = False
        self._setup, self._settings, self._folder = setup, settings, None
        #: By the agent's `id`, and made once, since a large model takes long to hash.
        self._weights = {id(agent): weights_digest(agent) for agent in agents}
        if settings.record is not None:
            request = request | self._shared_request(agents)
            self._folder = RecordFolder(settings.record, request, blank_columns(setup.rules, ()))
        self._bar = ProgressBar("playing", games, settings.progress_bar)

    def __enter__(self) -> "Arena":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        self._bar.__exit__()
        if error is not None and self._folder:
            remark(f"The finished games are in {self._folder.path}; --resume goes on from there.")
        self.partial = isinstance(error, KeyboardInterrupt)
        return self.partial

    def play(
        self, number: int, agent: Agent, opponent: Agent, games: int, first_deal: int = 0
    ) -> Match:
        """`number` names the records. After Ctrl-C the match is partial."""
        match = play_match(
            self._setup,
            agent,
            opponent,
            games,
            self._settings.seed,
            threads=self._settings.threads,
            first_deal=first_deal,
            illegal=self._settings.illegal,
            finished=functools.partial(self._folder.finished, number) if self._folder else None,
            save=functools.partial(self._folder.save, number) if self._folder else None,
            on_games=self._bar.advance,
        )
        return replace(match, weights=(self._weights_of(agent), self._weights_of(opponent)))

    def play_whole(
        self, number: int, agent: Agent, opponent: Agent, games: int, first_deal: int
    ) -> Match:
        match = self.play(number, agent, opponent, games, first_deal)
        if match.partial:
            raise KeyboardInterrupt
        return match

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
        }
