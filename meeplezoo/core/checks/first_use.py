"""The short check of a user's game at its first use, once for each version of its code."""

import contextlib
import hashlib
import random
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from meeplezoo.core.authoring.fields import declared_fields
from meeplezoo.core.authoring.running import running
from meeplezoo.core.checks import inspection, playing, scores, undeclared
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.jit.cache import cache_path, read_cached, write_cached

_DECISIONS, _LONGEST_GAME, _MOST_GAMES = 2000, 200, 150
_GAMES_INSPECTED, _POSITIONS_OF_EACH = 6, 3
#: Options that are drawn anew for each game must not cost a check each.
_MOST_SETUPS = 32
_FUNCTIONS = ("as_text", "write_position", "read_position", "position_options")

#: For each game, the sign of its scores, by the bytes of each configured state that has passed.
_passed: defaultdict[Rules, dict[bytes, int]] = defaultdict(dict)
_being_checked: set[Rules] = set()


def check_once(setup: Setup, options: dict[str, Any]) -> int:
    """Returns the game's `score_sign`, which is found on the same occasion."""
    passed, blank = _passed[setup.rules], setup.blank.tobytes()
    if blank in passed or setup.rules in _being_checked:
        return passed.get(blank, 1)
    if len(passed) >= _MOST_SETUPS:
        return statistics.mode(passed.values())
    path = _verdict_path(setup)
    if (sign := read_cached(path)) is None:
        _being_checked.add(setup.rules)  # The check loads positions, and so makes setups.
        try:
            _check(setup, options)
        finally:
            _being_checked.discard(setup.rules)
        sign = b"%d" % scores.score_sign(setup)
        if path:
            write_cached(path, sign)
    passed[blank] = int(sign)
    return int(sign)


def _check(setup: Setup, options: dict[str, Any]) -> None:
    chance = random.Random(0)
    at_random, first, last = playing.plain_styles(chance)
    played: list[list[playing.Position]] = []
    for seed in range(_MOST_GAMES):
        if seed >= _GAMES_INSPECTED and sum(map(len, played)) >= _DECISIONS:
            break
        style = {1: first, 2: last}.get(seed, at_random)
        most = _LONGEST_GAME if seed > 2 else None  # Each style is followed to the end once.
        played.append(playing.play_through(setup, seed, options, style, most))
    undeclared.check_secrets_are_declared([each for game in played for each in game], chance)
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
        (
            *kernels,
            own.write_hints,
            own.write_entities,
            own.reveal,
            codes,
            rules.state,
            setup.blank,
        ),
        [__name__, inspection.__name__, playing.__name__, scores.__name__, undeclared.__name__],
        (declared, rules.hidden, rules.public, [_file_hash(code) for code in codes]),
    )


def _file_hash(code: Any) -> str:
    """Plain Python may call anything, so its file stands in for its helpers."""
    with contextlib.suppress(OSError, AttributeError):
        return hashlib.sha256(Path(code.co_filename).read_bytes()).hexdigest()
    return ""
