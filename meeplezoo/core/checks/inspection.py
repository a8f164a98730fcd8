"""What must hold in every position of every game."""

import json
import random
from collections import Counter
from typing import Any

import numpy as np

from meeplezoo.core.authoring.defaults import is_default
from meeplezoo.core.checks.trail import Trail
from meeplezoo.core.forms import AS_ENTITIES, FLAT, WITH_HINTS, Form
from meeplezoo.core.game import Game
from meeplezoo.core.jit.game_kernels import game_kernels_of
from meeplezoo.core.jit.snapshot import is_users
from meeplezoo.core.layout import Layout
from meeplezoo.core.positions import read_back, write_position
from meeplezoo.core.system.documents import Document

_OWN_CHANCE = (
    "gives two results from one state; draw all chance from state.dice or state.shuffles, and "
    "fill scratch space before you read it"
)
_SIBLINGS, _OTHER_DEALS, _OTHER_ROLLS = 2, 8, 2
_PLAYOUTS_OF_A_DIFFERENCE, _LONGEST_PLAYOUT, _SHORT_PLAYOUT = 12, 1000, 40


def _observers(game: Game) -> dict[str, Form]:
    """By the name of the kernel that writes it. Our own further forms are slow to compile."""
    rules, forms = game.rules, {"observe": FLAT}
    for name, part, form in (
        ("hints", rules.hints, WITH_HINTS),
        ("entities", rules.entities, AS_ENTITIES),
    ):
        if part and (is_users(part.write) or rules._checks_everything):
            forms[name] = form
    return forms


def check_briefly(game: Game, trail: Trail) -> None:
    """What is quick enough for every position. The guards check the turn and the ranges."""
    before = game.state_bytes.tobytes()
    for function, form in _observers(game).items():
        with trail.calling(function):
            for seat in range(game.num_players):
                seen, again = (game.observe(seat, *form) for _ in range(2))
                if seen["observation"].tobytes() != again["observation"].tobytes():
                    raise trail.fault(function, _OWN_CHANCE)
                if form.entities:
                    _check_entities(game.rules.entities, seen, trail)
        if game.state_bytes.tobytes() != before:
            raise trail.fault(function, "changes the state")
    _check_listing(game, trail)


class Inspector:
    """The checks that are too slow for every position of a long game.

    :param is_thorough: also ask that a text omits nothing, and play differences out for longer.
    """

    def __init__(self, chance: random.Random, is_thorough: bool) -> None:
        self._chance, self._is_thorough = chance, is_thorough
        #: By seat and the hash of its text.
        self._observations: dict[tuple[int, int], bytes] = {}
        self._playouts: Counter[tuple[str, ...]] = Counter()

    def inspect(self, game: Game, before: Game | None, trail: Trail) -> None:
        self._check_repeats(game, before, trail)
        _check_standing(game, trail)
        self._check_position(game, trail)
        if self._is_thorough:
            self._check_text(game, trail)
            self._check_texts_of_siblings(game, trail)
        if not game.is_over:
            twins = self._with_other_luck(game, before, trail)
            for seat in range(game.num_players):
                self._check_redraw(game, seat, twins, trail)

    def _check_repeats(self, game: Game, before: Game | None, trail: Trail) -> None:
        with trail.calling(trail.maker):
            again = before.after(game.state.last_action) if before else _dealt(game, trail.seed)
        if _differences(again, game):
            raise trail.fault(trail.maker, _OWN_CHANCE)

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
                sibling = game.after(action)
            check_briefly(sibling, onward)
            self._check_text(sibling, onward)

    def _check_position(self, game: Game, trail: Trail) -> None:
        with trail.calling("write_position"):
            position = write_position(game.rules, game.state)
        with trail.calling("configure, given the position_options of a stored position,"):
            game.rules.setup(**game.rules.position_options(Document(position, "position")))
        with trail.calling("read_position"):
            loaded = Game(*read_back(game.rules, position))
            again = write_position(game.rules, loaded.state)
            is_same = json.loads(json.dumps(again)) == json.loads(json.dumps(position))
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
        with trail.calling("as_text"):
            text, view = game.text(seat), _view(game, seat)
            alike = [t for t in twins if _view(t, seat) == view and t.text(seat) == text]
        alike = [t for t in alike if not set(_differences(t, game)) & set(game.rules.public)]
        for twin in (other_guess, *alike):
            with trail.calling("redraw"):
                also_redrawn = twin.resample(seat, seed)
            if not self._play_alike(redrawn, also_redrawn, trail):
                advice = (
                    "Declare that as Hidden, deal it afresh in redraw, or let the seat observe it"
                )
                if _differences(redrawn, also_redrawn) == ["legal"]:
                    advice = "The legal actions tell a secret, so the game needs a list_legal"
                raise trail.fault(
                    "redraw",
                    f"depends on what seat {seat} may not see: two games that look the same to it "
                    f"still differ in {_listed(redrawn, also_redrawn)} when redrawn with one seed. "
                    + advice,
                )

    def _play_alike(self, one: Game, other: Game, trail: Trail) -> bool:
        """States may differ where it never matters, such as in cards above the top of a pile."""
        if not (fields := tuple(_differences(one, other))):
            return True
        self._playouts[fields] += 1
        is_familiar = self._playouts[fields] > _PLAYOUTS_OF_A_DIFFERENCE
        one, other = one.clone(), other.clone()
        for _ in range(
            2 if is_familiar else _LONGEST_PLAYOUT if self._is_thorough else _SHORT_PLAYOUT
        ):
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


def _check_entities(entities: Any, seen: Any, trail: Trail) -> None:
    fields = entities.split(seen["observation"])
    for name in entities.sets:
        if fields[name][fields[f"{name}_present"] == 0].any():
            raise trail.fault("entities", f"give features to one of {name} that is not present")
    is_illegal = seen["action_mask"] == 0
    if fields["actions"][is_illegal].any() or fields["links"][is_illegal].any():
        raise trail.fault("entities", "describe an action that the seat may not make")
    for role, links in entities.columns["links"].split(fields["links"]).items():
        target = entities.roles[role][0]
        if not fields[f"{target}_present"][links[links > 0] - 1].all():
            raise trail.fault(
                "entities", f"link, as {role}, to one of {target} that is not present"
            )


def _check_listing(game: Game, trail: Trail) -> None:
    if not is_default(game.rules.list_legal):
        listed = game.clone()
        with trail.calling("list_legal"):
            game_kernels_of(game.rules).relist(listed.state_bytes)
        if listed.state_bytes.tobytes() == game.state_bytes.tobytes():
            return
        if disputed := set(listed.legal_actions()) ^ set(game.legal_actions()):
            names = dict(enumerate(game.rules.actions))
            action = names.get(min(disputed), min(disputed))
            raise trail.fault("list_legal", f"and {trail.maker} disagree on the action {action!r}")


def _check_standing(game: Game, trail: Trail) -> None:
    with trail.calling("secrets"):
        game.full_state()
    with trail.calling("potential"):
        for seat in range(game.num_players):
            game.potential(seat)


def _check_same_view(game: Game, redrawn: Game, seat: int, trail: Trail) -> None:
    for function, form in _observers(game).items():
        with trail.calling(function):
            before, after = game.observe(seat, *form), redrawn.observe(seat, *form)
        changed = _fields(game.rules.layout(*form), before["observation"] != after["observation"])
        if changed and form != FLAT:
            raise trail.fault(function, f"tell seat {seat} of a secret, in {', '.join(changed)}")
        if (before["action_mask"] != after["action_mask"]).any():
            changed.append("its legal actions")
        if changed:
            raise trail.fault("redraw", f"changes what seat {seat} sees: {', '.join(changed)}")
    with trail.calling("as_text"):
        if game.text(seat) != redrawn.text(seat):
            raise trail.fault("as_text", f"tells seat {seat} of something that redraw deals afresh")
    if game.rules.looks and is_users(game.rules.looks.draw):
        with trail.calling("looks"):
            if game.svg(seat) != redrawn.svg(seat):
                raise trail.fault("looks", f"show seat {seat} something that redraw deals afresh")


def _dealt(like: Game, seed: int) -> Game:
    return Game.new(like.setup, seed)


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
