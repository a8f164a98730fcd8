"""A game record as a page or a GIF."""

import itertools
from typing import Any

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.core.batch import batch_of_one
from meeplezoo.core.errors import InputError
from meeplezoo.core.game import Game
from meeplezoo.core.records import Record
from meeplezoo.render.charts import Line, line_chart
from meeplezoo.render.pages import fill_template
from meeplezoo.render.pixels import to_gif
from meeplezoo.view.narration import tell

_FAVOURITES = 4
_MOST_MOVES_ON_A_PAGE, _MOST_MOVES_IN_A_GIF = 20_000, 3_000


def replay_gif(record: Record, seat: int | None = None, milliseconds: int = 500) -> bytes:
    _check_length(record, _MOST_MOVES_IN_A_GIF)
    return to_gif((game.svg(seat) for game in record.replay()), milliseconds)


def replay_page(record: Record, agent: Any = None, seat: int | None = None) -> str:
    """Self-contained HTML.

    :param agent: a network, whose favourite moves and value are shown at each decision.
    :param seat: show only what this seat saw.
    """
    _check_length(record, _MOST_MOVES_ON_A_PAGE)
    rules, games = record.start.rules, list(record.replay())
    # Frames share most of their lines, so each distinct line is stored once.
    lines: dict[str, int] = {}
    frames = [
        [lines.setdefault(line, len(lines)) for line in g.svg(seat).split("\n")] for g in games
    ]
    moves = [tell(old, int(new.state.last_action), new) for old, new in itertools.pairwise(games)]
    scores = np.array([game.scores() for game in games]).T.tolist()
    series = [Line(f"seat {number}", range(len(games)), own) for number, own in enumerate(scores)]
    return fill_template(
        "meeplezoo.view",
        "replay.html",
        title=f"A game of {rules.name}",
        agents=record.agents,
        judge=None if agent is None else str(agent),
        chart=line_chart(series, "move", rules.view().score_unit, 440, 170),
        replay={
            "lines": list(lines),
            "frames": frames,
            "moves": moves,
            "opinions": None if agent is None else _opinions(agent, games, seat),
        },
    )


def _check_length(record: Record, most: int) -> None:
    if len(record.actions) > most:
        raise InputError(f"the record has {len(record.actions):,} moves, and the limit is {most:,}")


def _opinions(agent: Any, games: list[Game], seat: int | None) -> list[dict[str, Any] | None]:
    """With a seat, only at its own decisions: another's favourite moves would show a hand."""
    judge = make_agent(agent, games[0].rules)
    if not hasattr(judge, "network"):
        raise InputError(f"only a network has favourite moves and a value, and {agent} is none")

    def opinion(game: Game) -> dict[str, Any]:
        value, figures = _weighed(judge, game)
        best = sorted(figures, key=lambda action: -figures[action])[:_FAVOURITES]
        favourites = [(game.rules.view().choice(game.state, a).words, figures[a]) for a in best]
        by_value = not judge.network.has_policy
        return {"seat": game.player, "value": value, "favourites": favourites, "by_value": by_value}

    return [None if g.is_over or seat not in (None, g.player) else opinion(g) for g in games]


def _weighed(judge: Any, game: Game) -> tuple[float, dict[int, float]]:
    """The position's value, and for each action its probability, or by lookahead its value."""
    from meeplezoo.agents.network import infer_games  # Loads torch.

    legal, batch = game.legal_actions(), batch_of_one(game)
    if not judge.network.has_policy:
        values, _ = judge.action_values(batch, np.zeros(1, np.int64), np.zeros(1, np.uint64))
        tried = {a: float(values[0, a]) for a in legal if np.isfinite(values[0, a])}
        return max(tried.values()), tried
    logits, values, _ = infer_games(judge.network, batch)
    odds = np.exp(logits[0, legal] - logits[0, legal].max())
    return float(values[0]), dict(zip(legal, (odds / odds.sum()).tolist(), strict=True))
