"""What must hold in every position of every game."""

import json
import math
import random
from collections import Counter
from typing import Any

import numpy as np

from meeplezoo.core.defaults import is_default
from meeplezoo.core.errors import InputError
from meeplezoo.core.fields import declared_fields
from meeplezoo.core.game import Game
from meeplezoo.core.jit.game_kernels import game_kernels_of
from meeplezoo.core.layout import Layout
from meeplezoo.core.positions import read_position
from meeplezoo.core.state import FINISHED, TRUNCATED
from meeplezoo.testing.trail import Trail

_OWN_CHANCE = (
    "gives two results from one state; draw all chance from state.dice or state.shuffles, and "
    "fill scratch space before you read it"
)
_SIBLINGS, _OTHER_DEALS, _OTHER_ROLLS = 2, 8, 2
_PLAYOUTS_OF_A_DIFFERENCE, _LONGEST_PLAYOUT = 12, 1000


def check_turn(game: Game, trail: Trail, function: str) -> None:
    """Either a seat can decide, or the game is over."""
    legal, actions, seats = game.legal_actions(), len(game.rules.actions), game.num_players
    if not game.is_over:
        if not 0 <= game.player < seats:
            raise trail.fault(function, f"asks seat {game.state.player} of {seats} to decide")
        if not legal:
            raise trail.fault(function, "leaves a running game with no legal action")
        if legal[-1] >= actions:
            raise trail.fault(function, f"allows action {legal[-1]}, and there are only {actions}")
        return
    status, winners = game.state.status, game.state.winners
    if legal:
        raise trail.fault(function, "allows an action after the end of the game")
    if status not in (FINISHED, TRUNCATED) or (status == FINISHED) != (0 < winners < 1 << seats):
        raise trail.fault(
            function,
            f"ends the game with status {status} and winners {winners}; FINISHED needs a set of "
            "seats, such as 1 << seat, or all of them for a draw, and TRUNCATED needs 0",
        )


def _observers(game: Game) -> tuple[str, ...]:
    """The names of the game's kernels that write observations."""
    return ("observe", "hints") if game.rules.hints else ("observe",)


def check_observations(game: Game, trail: Trail) -> None:
    rules = game.rules
    for function in _observers(game):
        layout, before = rules.layout(function == "hints"), game.state_bytes.tobytes()
        for seat in range(game.num_players):
            with trail.calling(function):
                seen = game.observe(seat, function == "hints")["observation"]
            if (outside := (seen < layout.low) | (seen > layout.high)).any():
                entry = int(outside.argmax())
                raise trail.fault(
                    function,
                    f"shows seat {seat} the value {seen[entry]} in {_fields(layout, outside)[0]}, "
                    f"outside its range of {layout.low[entry]} to {layout.high[entry]}",
                )
        if game.state_bytes.tobytes() != before:
            raise trail.fault(function, "changes the state")


class Inspector:
    """The checks that are too slow for every position of a long game."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        #: By seat and the hash of its text.
        self._observations: dict[tuple[int, int], bytes] = {}
        self._playouts: Counter[tuple[str, ...]] = Counter()

    def inspect(self, game: Game, before: Game | None, trail: Trail) -> None:
        self._check_repeats(game, before, trail)
        _check_ranges(game, trail, trail.maker)
        _check_listing(game, trail)
        _check_standing(game, trail)
        self._check_text(game, trail)
        self._check_position(game, trail)
        if not game.is_over:
            self._check_texts_of_siblings(game, trail)
            twins = self._with_other_luck(game, before, trail)
            for seat in range(game.num_players):
                self._check_redraw(game, seat, twins, trail)

    def _check_repeats(self, game: Game, before: Game | None, trail: Trail) -> None:
        with trail.calling(trail.maker):
            again = _after(before, game.state.last_action) if before else _dealt(game, trail.seed)
        if _differences(again, game):
            raise trail.fault(trail.maker, _OWN_CHANCE)
        if _views(game) != _views(game):
            raise trail.fault("observe", _OWN_CHANCE)

    def _check_text(self, game: Game, trail: Trail) -> None:
        layout = game.rules.observation
        with trail.calling("as_text"):
            game.text()
            texts = [game.text(seat) for seat in range(game.num_players)]
        for seat, text in enumerate(texts):
            seen = game.observe(seat)["observation"]
            earlier = self._observations.setdefault((seat, hash(text)), seen.tobytes())
            if omitted := _fields(layout, np.frombuffer(earlier, np.int8) != seen):
                raise trail.fault(
                    "as_text",
                    f"gives seat {seat} the same text here as in another position, though its "
                    f"observation tells them apart by {', '.join(omitted)}",
                )

    def _check_texts_of_siblings(self, game: Game, trail: Trail) -> None:
        """They differ in little, so a text that omits that little is found out."""
        legal = game.legal_actions()
        for action in self._chance.sample(legal, min(_SIBLINGS, len(legal))):
            onward = trail.then(game.describe(action))
            with onward.calling("play"):
                sibling = _after(game, action)
            check_turn(sibling, onward, "play")
            check_observations(sibling, onward)
            self._check_text(sibling, onward)

    def _check_position(self, game: Game, trail: Trail) -> None:
        with trail.calling("write_position"):
            position = json.loads(json.dumps(game.position()))
        with trail.calling("read_position"):
            try:
                loaded = Game(*read_position(game.rules, position))
            except InputError as error:
                complaint = f"refuses a position that write_position wrote: {error}"
                raise trail.fault("read_position", complaint) from error
            is_same = json.loads(json.dumps(loaded.position())) == position
        if not is_same or not self._play_alike(game, loaded, trail):
            raise trail.fault(
                "write_position or read_position",
                f"loses something: the loaded game differs in {_listed(game, loaded)}",
            )

    def _with_other_luck(self, game: Game, before: Game | None, trail: Trail) -> list[Game]:
        """The same deal or move, with other streams."""
        with trail.calling(trail.maker):
            if before is None:
                return [_dealt(game, self._seed()) for _ in range(_OTHER_DEALS)]
            if not {"dice", "shuffles"} & set(_differences(before, game)):
                return []
            twins = [before.clone() for _ in range(_OTHER_ROLLS)]
            for twin in twins:
                twin.state.dice.counter, twin.state.shuffles.counter = self._seed(), self._seed()
                twin.play(game.state.last_action)
            return twins

    def _check_redraw(self, game: Game, seat: int, twins: list[Game], trail: Trail) -> None:
        seed = self._seed()
        with trail.calling("redraw"):
            redrawn, again = game.resample(seat, seed), game.resample(seat, seed)
            other_guess = game.resample(seat, self._seed())
        if _differences(redrawn, again):
            raise trail.fault("redraw", _OWN_CHANCE)
        _check_same_view(game, redrawn, seat, trail)
        check_turn(redrawn, trail, "redraw")
        _check_ranges(redrawn, trail, "redraw")
        with trail.calling("as_text"):
            text, view = game.text(seat), _view(game, seat)
            alike = [t for t in twins if _view(t, seat) == view and t.text(seat) == text]
        for twin in (other_guess, *alike):
            with trail.calling("redraw"):
                also_redrawn = twin.resample(seat, seed)
            if not self._play_alike(redrawn, also_redrawn, trail):
                raise trail.fault(
                    "redraw",
                    f"depends on what seat {seat} may not see: two games that look the same to it "
                    f"still differ in {_listed(redrawn, also_redrawn)} when redrawn with one seed. "
                    "Declare that as Hidden, deal it afresh in redraw, or let the seat observe it",
                )

    def _play_alike(self, one: Game, other: Game, trail: Trail) -> bool:
        """States may differ where it never matters, such as in cards above the top of a pile."""
        if not (fields := tuple(_differences(one, other))):
            return True
        self._playouts[fields] += 1
        is_familiar = self._playouts[fields] > _PLAYOUTS_OF_A_DIFFERENCE
        one, other = one.clone(), other.clone()
        for _ in range(2 if is_familiar else _LONGEST_PLAYOUT):
            with trail.calling("observe"):
                if _views(one) != _views(other):
                    return False
            if one.is_over or not (legal := one.legal_actions()):
                return one.returns() == other.returns()
            action = self._chance.choice(legal)
            with trail.calling("play, in a later position,"):
                one.play(action)
                other.play(action)
        return True

    def _seed(self) -> int:
        return self._chance.getrandbits(63)


def _check_ranges(game: Game, trail: Trail, function: str) -> None:
    state = game.state_bytes.view(game.rules.state)
    for name, field in (declared_fields(game.rules.state) or {}).items():
        values = state[name][0, : game.num_players] if name == "scores" else state[name]
        if len(outside := values[(values < field.low) | (values > field.high)]):
            raise trail.fault(
                function,
                f"leaves {outside[0]} in the state's field {name}, outside its range of "
                f"{field.low} to {field.high}",
            )


def _check_listing(game: Game, trail: Trail) -> None:
    if not is_default(game.rules.list_legal):
        listed = game.clone()
        with trail.calling("list_legal"):
            game_kernels_of(game.rules).relist(listed.state_bytes)
        if disputed := set(listed.legal_actions()) ^ set(game.legal_actions()):
            names = dict(enumerate(game.rules.actions))
            action = names.get(min(disputed), min(disputed))
            raise trail.fault("list_legal", f"and {trail.maker} disagree on the action {action!r}")


def _check_standing(game: Game, trail: Trail) -> None:
    with trail.calling("secrets"):
        game.full_state()
    with trail.calling("potential"):
        if not all(math.isfinite(game.potential(seat)) for seat in range(game.num_players)):
            raise trail.fault("potential", "is not a finite number")


def _check_same_view(game: Game, redrawn: Game, seat: int, trail: Trail) -> None:
    for function in _observers(game):
        hints = function == "hints"
        with trail.calling(function):
            before, after = game.observe(seat, hints), redrawn.observe(seat, hints)
        changed = _fields(game.rules.layout(hints), before["observation"] != after["observation"])
        if changed and hints:
            raise trail.fault("hints", f"tell seat {seat} of a secret, in {', '.join(changed)}")
        if (before["action_mask"] != after["action_mask"]).any():
            changed.append("its legal actions")
        if changed:
            raise trail.fault("redraw", f"changes what seat {seat} sees: {', '.join(changed)}")
    with trail.calling("as_text"):
        if game.text(seat) != redrawn.text(seat):
            raise trail.fault("as_text", f"tells seat {seat} of something that redraw deals afresh")


def _dealt(like: Game, seed: int) -> Game:
    return Game.new(like.setup, seed)


def _after(game: Game, action: int) -> Game:
    following = game.clone()
    following.play(action)
    return following


def _view(game: Game, seat: int) -> tuple[Any, ...]:
    seen = game.observe(seat)
    decider = None if game.is_over else game.player
    return decider, seen["observation"].tobytes(), seen["action_mask"].tobytes()


def _views(game: Game) -> list[tuple[Any, ...]]:
    return [_view(game, seat) for seat in range(game.num_players)]


def _differences(one: Game, other: Game) -> list[str]:
    """The fields of the state that differ."""
    if one.state_bytes.tobytes() == other.state_bytes.tobytes():
        return []
    first, second = (game.state_bytes.view(game.rules.state) for game in (one, other))
    return [name for name in first.dtype.names or () if (first[name] != second[name]).any()]


def _listed(one: Game, other: Game) -> str:
    return ", ".join(_differences(one, other))


def _fields(layout: Layout, flags: Any) -> list[str]:
    """Those that have a flagged entry."""
    if not flags.any():
        return []
    return [name for name, part in layout.slices.items() if flags[part].any()]
