"""Games between agents as prompts and replies, for fine-tuning a language model."""

import json
import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from meeplezoo.agents.text import ANSWER, PROMPT, RECENT, Prompter
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.core.game import Game
from meeplezoo.core.history import History
from meeplezoo.core.records import Record
from meeplezoo.core.system.files import PathLike, check_writable
from meeplezoo.datasets.games import DatasetGames

TEXT_DATASET_FORMAT = 1

_TEMPLATE_TOKENS, _LENGTH_STEP = 256, 1024


def make_text_dataset(
    game: str | Rules,
    agents: Sequence[Any],
    path: PathLike,
    *,
    games: int = 100,
    seed: int = 0,
    best_move: bool = False,
    prompt: str = PROMPT,
    recent: int = RECENT,
    threads: int | None = None,
    progress_bar: bool = False,
    **options: Any,
) -> Path:
    """A file of JSON lines, with one for each decision that was not forced.

    :param agents: one for every seat, or one for each. They move on one seat after each game.
    :param prompt: as for `TextAgent`, and so is `recent`.
    """
    prompter, target = Prompter(prompt, recent), Path(path)
    check_writable(target)
    if os.path.lexists(target):
        raise InputError(f"{target} already exists; choose another name")
    source = DatasetGames(game, agents, games, seed, best_move, threads, options)
    # It may not fit in memory, so it grows in a draft, and takes its name once it is whole.
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        with draft.open("w", encoding="ascii", newline="\n") as file:
            for played in source.played(progress_bar):
                rows = (row for record in played for row in _rows(record, prompter))
                file.writelines(json.dumps(row) + "\n" for row in rows)
        os.replace(draft, target)
    return target


def max_length_for(path: PathLike) -> int:
    """Tokens enough for any row, whatever the tokenizer, since no token is shorter than a byte."""
    with open(path, "rb") as file:
        longest = max(map(len, file), default=0) + _TEMPLATE_TOKENS
    return math.ceil(longest / _LENGTH_STEP) * _LENGTH_STEP


def _rows(record: Record, prompter: Prompter) -> Iterator[dict[str, Any]]:
    final, history = record.final(), History(record.start)
    rewards = final.returns()
    for action in record.actions:
        game, seat = history.game, history.game.player
        if len(game.legal_actions()) > 1:
            question = prompter(game, history.seen_by(seat) if prompter.recent else ())
            yield {
                "prompt": [{"role": "user", "content": question}],
                "completion": [{"role": "assistant", "content": ANSWER.format(action)}],
                "result": _result(final, seat),
                "reward": rewards[seat],
                "agent": record.agents[seat],
                "seat": seat,
                "game": game.rules.name,
                "seed": record.start.seed,
                "format": TEXT_DATASET_FORMAT,
            }
        history.play(action)


def _result(final: Game, seat: int) -> str:
    winners = int(final.state.winners)
    if final.is_truncated:
        return "unfinished"
    if winners == 1 << seat:
        return "win"
    return "draw" if winners == 0 or winners >> seat & 1 else "loss"
