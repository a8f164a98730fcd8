"""Positions that games begin from, in place of a new deal."""

import functools
import json
import os
import pkgutil
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.game import Game
from meeplezoo.core.game_names import FOLDER_READERS
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game, takes_version
from meeplezoo.core.streams import derive_all
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_json, write_whole

STARTS_FORMAT = 2
MOST_STARTS = 50_000
_MOST_SPELLED_OUT = 500
_MAX_BYTES = 256 << 20
_WHETHER_LABEL, _WHICH_LABEL = 40, 41
_FLOAT_BITS = 53  # A float64 holds integers of this many bits exactly.


class Starts:
    """Running games of one version. Each use redraws what the deciding seat cannot see."""

    def __init__(self, games: Iterable[Game]) -> None:
        self.games: list[Game] = []
        for number, game in enumerate(games, 1):
            if number > MOST_STARTS:
                raise InputError(f"there are more starts than the limit of {MOST_STARTS:,}")
            if game.is_over:
                raise InputError(f"start {number} is of a game that is over")
            if self.games and game.rules is not self.rules:
                raise InputError(
                    f"start {number} is of {game.rules.name}, and the first of {self.rules.name}"
                )
            self.games.append(game.clone())
        if not self.games:
            raise InputError("there are no positions in starts")
        self._states = np.stack([game.state_bytes for game in self.games])

    def __len__(self) -> int:
        return len(self.games)

    def __repr__(self) -> str:
        return f"<{len(self):,} starts of {self.rules.name}>"

    @classmethod
    def load(cls, source: Any) -> "Starts":
        """From a game, a position, a record, or a path; or from a list of such.

        A path is a JSON file of any of those, a folder of such files, or a dataset's folder.
        A record or a dataset gives the position before each of its actions.

        :raises InputError: for a game that is over, a mix of games, or over 50,000 positions.
        """
        return source if isinstance(source, Starts) else cls(_games_in(source))

    def save(self, path: PathLike) -> None:
        """Write them as JSON, for `train --starts`.

        In a large set, a start that follows from the one before it is stored as that action.
        Checking a position takes milliseconds, and playing an action microseconds.
        """
        is_large = len(self) > _MOST_SPELLED_OUT
        actions = self._states.view(self.rules.state)[:, 0]["last_action"].tolist()
        entries: list[Any] = [self.games[0].position()]
        for before, action, game in zip(self.games, actions[1:], self.games[1:], strict=False):
            follows = is_large and _leads_to(before, action, game)
            entries.append(self.rules.actions[action] if follows else game.position())
        write_whole(path, json.dumps({"format": STARTS_FORMAT, "starts": entries}))

    @property
    def rules(self) -> Rules:
        return self.games[0].rules

    @property
    def usual_options(self) -> dict[str, Any]:
        """For the games that are dealt beside these: as many players as the first has."""
        if "num_players" not in self.rules.option_names:
            return {}
        return {"num_players": self.games[0].num_players}

    def version_for(self, game: str | Rules) -> Rules:
        """A bare name means the version of these starts. Any other must be theirs."""
        rules = find_game(game)
        if rules is not self.rules and not takes_version(game, self.rules.name):
            raise InputError(f"the starts are of {self.rules.name}, not {rules.name}")
        return self.rules

    def fitted_to(self, *setups: Setup) -> "Starts":
        """These starts, if each can be played with one of the setups. Other options only warn."""
        self.version_for(setups[0].rules)
        counts = sorted({setup.num_players for setup in setups})
        for number, game in enumerate(self.games, 1):
            if game.num_players not in counts:
                wanted = " or ".join(map(str, counts))
                raise InputError(f"start {number} has {game.num_players} players, not {wanted}")
        for number, game in enumerate(self.games, 1):
            if warn_of_other_options(f"start {number}", game, *setups):
                break
        return self

    def for_players(self, count: int) -> "Starts | None":
        games = [game for game in self.games if game.num_players == count]
        return Starts(games) if games else None

    def draw(
        self, seeds: NDArray[np.uint64], share: float
    ) -> tuple[NDArray[np.bool_], NDArray[np.uint8]]:
        """Which of the games of these seeds begin from a start, and their states."""
        draws = derive_all(seeds, _WHETHER_LABEL) >> np.uint64(64 - _FLOAT_BITS)
        begins = draws < share * 2**_FLOAT_BITS
        seeds = seeds[begins]
        states = self._states[derive_all(seeds, _WHICH_LABEL) % np.uint64(len(self))]
        seats = states.view(self.rules.state)[:, 0]["player"].astype(np.int64)
        batch_kernels_of(self.rules).resample(1, len(states), states, seats, seeds)
        return begins, states


def warn_of_other_options(name: str, game: Game, *setups: Setup) -> bool:
    """A position keeps its own options, whatever those of the games around it are."""
    alike = [setup for setup in setups if setup.num_players == game.num_players]
    if any(game.setup is setup or game.setup.options == setup.options for setup in alike):
        return False
    differing = min((_differing_options(game.setup, setup) for setup in alike), key=len)
    if differing:
        played = ", ".join(f"{key}={shown(game.setup.options.get(key))}" for key in differing)
        warnings.warn(
            f"{name} has other options than those given, and is played with its own: {played}",
            stacklevel=3,
        )
    return bool(differing)


def _differing_options(own: Setup, setup: Setup) -> list[str]:
    """An option that each deal settles anew, such as a random layout, fits any position."""
    first, second = _options_of_deal(setup, 0), _options_of_deal(setup, 1)
    fixed = [key for key in setup.rules.option_names if first.get(key) == second.get(key)]
    unlike = [key for key in fixed if own.options.get(key) != first.get(key)]
    return [key for key in unlike if _options_of_deal(own, 0).get(key) != first.get(key)]


@functools.lru_cache(maxsize=64)
def _options_of_deal(setup: Setup, seed: int) -> dict[str, Any]:
    """Options as a position spells them: a layout by its places, and not by its name."""
    return Game.from_position(setup.rules, Game.new(setup, seed).position()).setup.options


def _leads_to(before: Game, action: int, after: Game) -> bool:
    is_legal = action in before.legal_actions()
    return is_legal and np.array_equal(before.after(action).state_bytes, after.state_bytes)


def _games_in(source: Any) -> Iterator[Game]:
    if isinstance(source, str | os.PathLike):
        yield from _games_at(Path(source))
    elif isinstance(source, list | tuple):
        for each in source:
            yield from _games_in(each)
    else:
        yield from _games_of(source)


def _games_of(source: Any) -> Iterator[Game]:
    """Never a path, since a file must not make us open another."""
    if isinstance(source, dict) and "actions" in source:
        source = Record.from_json(source)
    if isinstance(source, Game):
        yield source
    elif isinstance(source, Record):
        yield from (game for game in source.replay() if not game.is_over)
    elif isinstance(source, dict):
        yield Game.from_position(find_game(Document(source, "position").text("game")), source)
    else:
        raise InputError(f"a start is a game, a position or a record, not {shown(source)}")


def _games_at(path: Path) -> Iterator[Game]:
    if readers := [place for mark, place in FOLDER_READERS.items() if (path / mark).is_file()]:
        yield from pkgutil.resolve_name(readers[0])(path)
    elif path.is_dir():
        yield from _games_in(sorted(f for f in path.iterdir() if f.suffix.lower() == ".json"))
    else:
        content = read_json(path, "starts file", _MAX_BYTES)
        takes_actions = False
        if isinstance(content, dict) and "starts" in content:
            document = Document(content, f"starts file {path}")
            takes_actions = document.check_format(STARTS_FORMAT) >= 2
            content = document.entries("starts", 0, MOST_STARTS)
        game = None
        for number, each in enumerate(content if isinstance(content, list) else [content], 1):
            try:
                if takes_actions and isinstance(each, str) and game is not None:
                    game = game.after(each)
                    yield game
                else:
                    for game in _games_of(each):
                        yield game
            except InputError as error:
                raise InputError(f"starts file {path}, entry {number}: {error}") from None
