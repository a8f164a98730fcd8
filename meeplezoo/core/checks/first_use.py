"""The short check of a user's game at its first use, once for each version of its code."""

import contextlib
import functools
import hashlib
import random
import statistics
from pathlib import Path
from typing import Any

from meeplezoo.core.authoring.fields import declared_fields
from meeplezoo.core.authoring.running import running
from meeplezoo.core.checks import inspection, playing, scores, undeclared
from meeplezoo.core.checks.trail import Trail
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.jit.cache import cache_path, read_cached, write_cached

_DECISIONS, _LONGEST_GAME, _MOST_GAMES = 2000, 200, 150
_GAMES_INSPECTED, _POSITIONS_OF_EACH = 6, 3
#: Options that are drawn anew for each game must not cost a check each.
_MOST_SETUPS = 32
_FUNCTIONS = ("as_text", "write_position", "read_position", "position_options")


class _Verdicts:
    def __init__(self) -> None:
        #: The sign of the scores, by the bytes of a configured state.
        self.passed: dict[bytes, int] = {}
        self.is_checking = False


@functools.cache
def _verdicts_on(rules: Rules) -> _Verdicts:
    return _Verdicts()


def check_once(setup: Setup, options: dict[str, Any]) -> int:
    """Returns the game's `score_sign`, which is found on the same occasion."""
    verdicts, blank = _verdicts_on(setup.rules), setup.blank.tobytes()
    if blank in verdicts.passed or verdicts.is_checking or len(verdicts.passed) >= _MOST_SETUPS:
        usual = 1 if verdicts.is_checking else statistics.mode(verdicts.passed.values())
        return verdicts.passed.get(blank, usual)
    path = _verdict_path(setup)
    if (sign := read_cached(path)) is None:
        verdicts.is_checking = True  # The check loads positions, and so makes setups.
        try:
            _check(setup, options)
        finally:
            verdicts.is_checking = False
        sign = b"%d" % scores.score_sign(setup)
        if path:
            write_cached(path, sign)
    verdicts.passed[blank] = int(sign)
    return int(sign)


def _check(setup: Setup, options: dict[str, Any]) -> None:
    chance, decisions = random.Random(0), 0
    at_random, first, last = playing.plain_styles(chance)
    played: list[playing.Played] = []
    while (decisions < _DECISIONS and len(played) < _MOST_GAMES) or len(played) < _GAMES_INSPECTED:
        seed = len(played)
        style = {1: first, 2: last}.get(seed, at_random)
        most = _LONGEST_GAME if seed > 2 else None  # Each style is followed to the end once.
        played.append(playing.play_through(Trail(setup, seed, options, [], 0), style, most))
        decisions += len(played[-1][0])
    undeclared.check_secrets_are_declared(played, chance)
    inspector = inspection.Inspector(chance, is_thorough=False)
    for game in played[:_GAMES_INSPECTED]:
        playing.inspect_some(game, _POSITIONS_OF_EACH, inspector, chance)


def _verdict_path(setup: Setup) -> Path | None:
    rules, own = setup.rules, running(setup.rules)
    kernels = own.start, own.play, own.list_legal, own.observe, own.redraw, own.potential
    functions = [getattr(rules, name) for name in _FUNCTIONS]
    codes = tuple(getattr(function, "__code__", function) for function in functions)
    declared = rules.actions, rules.observation.fields, declared_fields(rules.state)
    return cache_path(
        "game",
        ".checked",
        (*kernels, own.write_hints, own.reveal, codes, rules.state, setup.blank),
        [__name__, inspection.__name__, playing.__name__, scores.__name__, undeclared.__name__],
        (declared, rules.hidden, rules.public, [_file_hash(code) for code in codes]),
    )


def _file_hash(code: Any) -> str:
    """Plain Python may call anything, so its file stands in for its helpers."""
    with contextlib.suppress(OSError, AttributeError):
        return hashlib.sha256(Path(code.co_filename).read_bytes()).hexdigest()
    return ""
