"""An agent's judgement of a game: each seat's chance of winning, and the moves that lost most."""

from dataclasses import dataclass
from typing import Any

from meeplezoo.agents import Agent, Analysis
from meeplezoo.agents.analysis import ActionAnalysis
from meeplezoo.agents.outside import guarded
from meeplezoo.core.game import Game
from meeplezoo.core.history import History
from meeplezoo.render.charts import Line, line_chart
from meeplezoo.view.plain_looks import looks_of

CHART_SIZE = 340, 150
_FAVOURITES, _MOST_MISTAKES, _LEAST_LOSS = 4, 5, 0.03


@dataclass(frozen=True)
class _Decision:
    move: int
    game: Game
    played: int
    analysis: Analysis


def review(judge: Agent, games: list[Game], viewer: int | None) -> dict[str, Any] | None:
    """None if the agent has no values. With a viewer, another's decisions would show a hand."""
    judge = guarded(judge)
    decisions = _analysed(judge, games, viewer)
    valued = [decision for decision in decisions if decision.analysis.value is not None]
    if not valued and any(len(decision.analysis.actions) > 1 for decision in decisions):
        return None
    seats = range(games[0].num_players) if viewer is None else [viewer]
    chances = {seat: _chances(judge, valued, games, seat) for seat in seats}
    opinions = {d.move: _opinion(judge, d, chances[d.game.player]) for d in valued}
    return {
        "judge": judge.name,
        "opinions": [opinions.get(move) for move in range(len(games) - 1)],
        "seats": [_of_seat(seat, chances[seat], opinions, len(games) - 1) for seat in seats],
        # The loser has the most to learn from a review.
        "first_seat": min(seats, key=games[-1].returns().__getitem__),
    }


def _analysed(judge: Agent, games: list[Game], viewer: int | None) -> list[_Decision]:
    decisions, history = [], History(games[0])
    for move, game in enumerate(games[:-1]):
        played = int(games[move + 1].state.last_action)
        if viewer in (None, game.player):
            seen = history.seen_by(game.player) if judge.wants_history else ()
            decisions.append(_Decision(move, game, played, judge.analyse(game, history=seen)))
        history.play(played)
    return decisions


def _chances(
    judge: Agent, decisions: list[_Decision], games: list[Game], seat: int
) -> dict[int, float]:
    """By the moves made so far. A rival's value says what is left for the seat only in a duel."""
    chances = {}
    for decision in decisions:
        game, chance = decision.game, judge.win_chance(decision.game, decision.analysis.value or 0)
        if game.player == seat or game.num_players == 2:
            chances[decision.move] = chance if game.player == seat else 1 - chance
    if (last := games[-1]).is_over and not last.is_truncated:
        winners = int(last.state.winners)
        chances[len(games) - 1] = (winners >> seat & 1) / winners.bit_count()
    return chances


def _opinion(judge: Agent, decision: _Decision, chances: dict[int, float]) -> dict[str, Any]:
    game, ranked = decision.game, decision.analysis.actions
    best, played = ranked[0], next(each for each in ranked if each.action == decision.played)

    def chance_after(action: ActionAnalysis) -> float | None:
        return None if action.value is None else judge.win_chance(game, action.value)

    before, after = chance_after(best), chance_after(played)
    if before is None or after is None:  # With no value for the move, luck counts in its loss.
        before = chances[decision.move]
        after = next((chance for move, chance in chances.items() if move > decision.move), before)
        after = before if 2 * played.probability > best.probability else after  # A near favourite.
    shown = (
        ranked[:_FAVOURITES]
        if played in ranked[:_FAVOURITES]
        else [*ranked[: _FAVOURITES - 1], played]
    )
    loss = 0.0 if played is best else max(0.0, before - after)
    choices = [looks_of(game.rules).choice(game.state, each.action) for each in shown]
    return {
        "seat": game.player,
        "chance": round(chances[decision.move], 3),
        "loss": round(loss, 3),
        "fall": [round(before, 3), round(before - loss, 3)],
        "by_search": best.visits is not None,
        "options": [
            {
                "words": choice.words,
                "spots": choice.spots,
                "share": _rounded(each.probability if each.visits is None else chance_after(each)),
                "played": each is played,
            }
            for each, choice in zip(shown, choices, strict=True)
        ],
    }


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 3)


def _of_seat(
    seat: int, chances: dict[int, float], opinions: dict[int, Any], moves: int
) -> dict[str, Any]:
    own = (move for move, o in opinions.items() if o["seat"] == seat and o["loss"] >= _LEAST_LOSS)
    # The line is drawn out to both ends, so that the chart spans the whole game.
    known = list(chances.values()) or [0.0]
    points = dict(sorted(({0: known[0], moves: known[-1]} | chances).items()))
    line = Line("", list(points), [100 * chance for chance in points.values()])
    return {
        "seat": seat,
        "chart": line_chart(
            [line], "move", f"% chance that seat {seat} wins", *CHART_SIZE, (0, 100)
        ),
        "mistakes": sorted(own, key=lambda move: -opinions[move]["loss"])[:_MOST_MISTAKES],
    }
