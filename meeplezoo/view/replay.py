"""A game record as a page or a GIF."""

import html
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.records import Record
from meeplezoo.render import svg
from meeplezoo.render.captions import result_in_words
from meeplezoo.render.charts import Line, Panel
from meeplezoo.render.pages import fill_template
from meeplezoo.render.pixels import to_gif
from meeplezoo.view.narration import pictures_of, scenes_between, tell
from meeplezoo.view.plain_looks import looks_of
from meeplezoo.view.review import chart_by_move, review

_MOST_MOVES_ON_A_PAGE, _MOST_MOVES_IN_A_GIF = 20_000, 3_000
_LAST_FRAME_MILLISECONDS = 3000
_LONGEST_NAME, _NAME_START = 40, 12


class Replay:
    """The page of `meeplezoo replay`, which a notebook shows.

    :param agent: a network or a search, which reviews the game.
    :param seat: show only what this seat saw.
    :raises InputError: for any other kind of agent, or a record of over 20,000 moves.
    """

    def __init__(self, record: Record, agent: Any = None, seat: int | None = None) -> None:
        #: The whole page, which needs no other file.
        self.html = replay_page(record, agent, seat)

    def _repr_html_(self) -> str:
        frame = 'title="A replay" sandbox="allow-scripts" width="100%" height="760"'
        # Without a base, the page's links to its own moves would lead to the notebook.
        page = html.escape(f'<base href="about:srcdoc">{self.html}')
        return f'<iframe {frame} srcdoc="{page}"></iframe>'


def replay_gif(record: Record, seat: int | None = None, milliseconds: int = 500) -> bytes:
    _check(record, seat, _MOST_MOVES_IN_A_GIF)
    if record.start.rules.looks is None:
        raise InputError(f"{record.start.rules.name} has no drawing for a GIF: ask for a page")
    names = [f"Seat {number}: {_shortened(name)}" for number, name in enumerate(record.agents)]
    if seat is not None:
        names.append(f"As seat {seat} saw it")

    def frames() -> Iterator[tuple[str, int]]:
        games = list(record.replay())
        for before, after in itertools.pairwise(games):
            yield before.svg(seat), milliseconds
            for scene in scenes_between(before, after, seat):
                yield scene.picture, max(milliseconds, round(1000 * scene.seconds))
        yield games[-1].svg(seat), _LAST_FRAME_MILLISECONDS

    return to_gif([(svg.captioned(picture, names), held) for picture, held in frames()])


def replay_page(record: Record, agent: Any = None, seat: int | None = None) -> str:
    _check(record, seat, _MOST_MOVES_ON_A_PAGE)
    rules, games = record.start.rules, list(record.replay())
    judge = None if agent is None else make_agent(agent, rules)
    replay = replay_of(games, seat)
    replay["review"] = judge and review(judge, games, seat)
    if judge and replay["review"] is None:
        raise InputError(
            f"only a network or a search can value a position, and {judge.name} is neither"
        )
    return fill_template(
        "meeplezoo.view",
        "replay.html",
        title=f"A game of {rules.name}",
        agents=record.agents,
        result=result_in_words(games[-1].state) if games[-1].is_over else "The game is unfinished",
        viewer=seat,
        summary=rules.summary,
        replay=replay,
    )


def replay_of(games: list[Game], viewer: int | None) -> dict[str, Any]:
    """What a page needs to step through a game. A frame is a position, or a scene before one."""
    lines: dict[str, int] = {}

    def numbered(picture: str) -> list[int]:
        """Frames share most of their lines, so each distinct line is stored once."""
        return [lines.setdefault(line, len(lines)) for line in picture.split("\n")]

    def frame(move: int, wide: str, narrow: str, scene: str | None = None) -> dict[str, Any]:
        return {"move": move, "pictures": [numbered(wide), numbered(narrow)], "scene": scene}

    frames, moves = [frame(0, *pictures_of(games[0], viewer))], []
    for move, (before, after) in enumerate(itertools.pairwise(games), 1):
        moves.append(tell(before, after, viewer))
        for scene in scenes_between(before, after, viewer):
            frames.append(frame(move, scene.picture, scene.narrow_picture, scene.words))
        frames.append(frame(move, *pictures_of(after, viewer)))
    scores = np.array([game.scores() for game in games]).T.tolist()
    series = [Line(f"seat {number}", range(len(games)), own) for number, own in enumerate(scores)]
    chart = chart_by_move(Panel(looks_of(games[0].rules).score_unit, series))
    return {"lines": list(lines), "frames": frames, "moves": moves, "scores": chart}


def _shortened(name: str) -> str:
    """Long names are mostly paths, which differ at their ends."""
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:_NAME_START]}…{name[_NAME_START + 1 - _LONGEST_NAME :]}"


def _check(record: Record, seat: int | None, most: int) -> None:
    if seat is not None:
        whole_number("seat", seat, 0, record.start.num_players - 1)
    if len(record.actions) > most:
        raise InputError(f"the record has {len(record.actions):,} moves, and the limit is {most:,}")
