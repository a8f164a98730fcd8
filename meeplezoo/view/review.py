"""An agent's judgement of a game: each seat's chance of winning, and the moves that lost most.

A move's cost is read from the seat's line on the chart, so the two always agree.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from meeplezoo.agents import Agent, Analysis
from meeplezoo.agents.analysis import ActionAnalysis
from meeplezoo.agents.outside import guarded
from meeplezoo.core.game import Game
from meeplezoo.core.history import History
from meeplezoo.core.state import FINISHED, FORFEITED
from meeplezoo.render.charts import Line, LineChart, Panel, inline_svg
from meeplezoo.view.foresight import certain_chance, involves_luck, is_open_duel
from meeplezoo.view.plain_looks import looks_of

_CHART_WIDTH, _CHART_LINES = 340, 9.5
_FAVOURITES, _MOST_MISTAKES, _LEAST_LOSS = 4, 5, 0.03


class _Option(NamedTuple):
    analysis: ActionAnalysis
    #: The mover's after it. A network has none, nor has a search for a move that it never tried.
    chance: float | None


@dataclass(frozen=True)
class _Decision:
    game: Game
    #: The mover's, with the best move.
    chance: float
    #: The judge's favourites, the best first, and the move that was played.
    options: list[_Option]
    played: _Option
    has_luck: bool


def review(judge: Agent, games: list[Game], viewer: int | None) -> dict[str, Any] | None:
    """None if the agent has no values. With a viewer, another's decisions would show a hand."""
    judge, returns = guarded(judge), games[-1].returns()
    actions = [int(game.state.last_action) for game in games[1:]]
    if actions and games[-1].state.status == FORFEITED:  # That is no fault of the last move.
        games = [*games[:-1], games[-2].after(actions[-1])]
    analyses = _analysed(judge, games[0], actions, viewer)
    decisions = {
        move: _decision(judge, games[move], analysis, actions[move])
        for move, analysis in analyses.items()
        if analysis.value is not None
    }
    if not decisions and any(len(analysis.actions) > 1 for analysis in analyses.values()):
        return None
    seats = range(games[0].num_players) if viewer is None else [viewer]
    is_open = is_open_duel(games)
    chances = {seat: _chances(judge, decisions, games, seat, is_open) for seat in seats}
    opinions = {move: _opinion(move, d, chances[d.game.player]) for move, d in decisions.items()}
    return {
        "judge": judge.name,
        "opinions": [opinions.get(move) for move in range(len(actions))],
        "seats": [_of_seat(seat, chances[seat], opinions, len(actions)) for seat in seats],
        # The loser has the most to learn from a review.
        "first_seat": min(seats, key=returns.__getitem__),
    }


def _analysed(
    judge: Agent, start: Game, actions: list[int], viewer: int | None
) -> dict[int, Analysis]:
    analyses, history = {}, History(start)
    for move, action in enumerate(actions):
        game = history.game
        if viewer in (None, game.player):
            seen = history.seen_by(game.player) if judge.wants_history else ()
            analyses[move] = judge.analyse(game, history=seen)
        history.play(action)
    return analyses


def _decision(judge: Agent, game: Game, analysis: Analysis, action: int) -> _Decision:
    shown = analysis.actions[:_FAVOURITES]
    if all(each.action != action for each in shown):
        shown[-1] = next(each for each in analysis.actions if each.action == action)
    certain = {each.action: certain_chance(game, game.player, each.action) for each in shown}
    # What is certain outranks the judge's own order.
    shown.sort(key=lambda each: (certain[each.action] != 1, certain[each.action] == 0))
    options = []
    for each in shown:
        chance = certain[each.action]
        if chance is None and each.value is not None:
            chance = judge.win_chance(game, each.value)
        options.append(_Option(each, chance))
    chance = certain_chance(game, game.player)
    if chance is None:
        chance = options[0].chance
    if chance is None:
        chance = judge.win_chance(game, analysis.value or 0)
    played = next(option for option in options if option.analysis.action == action)
    return _Decision(game, chance, options, played, involves_luck(game, action))


def _chances(
    judge: Agent, decisions: dict[int, _Decision], games: list[Game], seat: int, is_open: bool
) -> dict[int, float]:
    """By the moves made so far.

    A rival's value says what is left for the seat only in a duel in which both know the same.
    """
    chances = {}
    for move, game in enumerate(games):
        decision, previous = decisions.get(move), decisions.get(move - 1)
        if game.state.status == FINISHED:
            winners = int(game.state.winners)
            chances[move] = (winners >> seat & 1) / max(1, winners.bit_count())
        elif decision and game.player == seat:
            chances[move] = decision.chance
        elif decision and is_open:
            certain = certain_chance(game, seat)
            chances[move] = 1 - decision.chance if certain is None else certain
        elif previous and previous.game.player == seat:
            chance = _chance_after(judge, previous) if is_open else previous.played.chance
            if chance is not None:
                chances[move] = chance
    return chances


def _chance_after(judge: Agent, decision: _Decision) -> float | None:
    """The mover's in an open duel, where the position that came of its move is not analysed for it.

    A search spends little on a move that it dislikes, so the reply gets a search of its own.
    """
    seat, (played, chance) = decision.game.player, decision.played
    game = decision.game.resample(seat, seed=0).after(played.action)
    is_reply = game.player != seat and not game.is_over
    if not is_reply or decision.has_luck or chance in (0, 1) or judge.wants_history:
        return chance
    value = judge.analyse(game).value
    return chance if value is None else 1 - judge.win_chance(game, value)


def _opinion(move: int, decision: _Decision, chances: dict[int, float]) -> dict[str, Any]:
    game, played, before = decision.game, decision.played, decision.chance
    following = next((chance for later, chance in chances.items() if later > move), before)
    by_search = played.analysis.visits is not None

    def shown(option: _Option) -> dict[str, Any]:
        choice = looks_of(game.rules).choice(game, option.analysis.action)
        share = option.chance if by_search else option.analysis.probability
        if by_search and option is played and not decision.has_luck:
            share = following
        return {
            "words": choice.words,
            "spots": choice.spots,
            "share": _rounded(share),
            "played": option is played,
        }

    return {
        "seat": game.player,
        "fall": [round(before, 3), round(following, 3)],
        "loss": round(max(0.0, before - following), 3) if _is_to_blame(decision) else 0.0,
        "has_luck": decision.has_luck,
        "by_search": by_search,
        "options": [shown(option) for option in decision.options],
    }


def _is_to_blame(decision: _Decision) -> bool:
    """Whether a fall after the move is the mover's fault, and not just bad luck."""
    best, played = decision.options[0], decision.played
    if played is best:
        return False
    if played.chance is None:  # A network's near favourites are as good as its favourite.
        return 2 * played.analysis.probability <= best.analysis.probability
    return not decision.has_luck or decision.chance - played.chance >= _LEAST_LOSS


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
        "chart": chart_by_move(Panel(f"% chance that seat {seat} wins", [line], (0, 100))),
        "mistakes": sorted(own, key=lambda move: -opinions[move]["loss"])[:_MOST_MISTAKES],
    }


def chart_by_move(panel: Panel) -> str:
    key_rows = math.ceil(len(panel.lines) / 3) if len(panel.lines) > 1 else 0
    return inline_svg(LineChart([panel], "move", _CHART_LINES - 1.5 * key_rows), _CHART_WIDTH)
