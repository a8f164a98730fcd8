"""Scale 1, and the files of scales that were built. Such a file may come from anyone."""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from meeplezoo.agents.compiled import RANDOM
from meeplezoo.agents.lookup import make_agent
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.registry import version_to_continue
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_json, write_json
from meeplezoo.evaluate.digests import digest, play_digest
from meeplezoo.evaluate.scale.placement import Ladder

#: A change to the ladders, their ratings, the deals or the method is a new scale.
SCALE = 1
SCALE_FILE = Path(__file__).with_name(f"scale-{SCALE}.json")
SCALE_FORMAT = 1
FARTHEST = 4000  # From the anchor, in Elo.
_MOST_RUNGS, _MOST_SIMULATIONS = 100, 10_000
_RUNG = re.compile(r"(?P<player>.*?)(\+noise:(?P<noise>0\.[0-9]{1,9}))?", re.DOTALL)
_SEARCH = re.compile(r"mcts:([1-9][0-9]{0,8})")
_PROBING_SEARCH = "mcts:4"
#: A game that keeps its name and replaces one of these has house rules, and is not on scale 1.
_RULE_PARTS = ("configure", "start", "play", "list_legal", "redraw")
_DECIDING_PARTS = (*_RULE_PARTS, "policies", "appraise", "weigh")  # The last three make the rungs.


class Rung(NamedTuple):
    #: `random`, one of the game's policies, or `mcts:N`.
    player: str
    noise: float = 0.0

    @property
    def name(self) -> str:
        return f"{self.player}+noise:{self.noise:g}" if self.noise else self.player

    @classmethod
    def named(cls, name: str, rules: Rules) -> "Rung":
        parts = _RUNG.fullmatch(name)
        assert parts
        rung = cls(parts["player"], float(parts["noise"] or 0))
        search = _SEARCH.fullmatch(rung.player)
        is_known = rung.player in (RANDOM, *rules.policies)
        if rung.name == name and (is_known or (search and int(search[1]) <= _MOST_SIMULATIONS)):
            return rung
        raise InputError(
            f"a rung is {', '.join([RANDOM, *rules.policies])} or mcts:N with N up to "
            f"{_MOST_SIMULATIONS}, alone or with noise as in +noise:0.25, and not {shown(name)}"
        )


@dataclass(frozen=True)
class Scale:
    setup: Setup
    ladder: Ladder
    #: The rung whose rating is 0.
    anchor: str
    is_scale_one: bool = False

    @property
    def name(self) -> int | str:
        """The same wherever the file lies, and whatever it is called."""
        game = self.setup.rules.name
        contents = digest([game, self.setup.options, self.ladder])
        return SCALE if self.is_scale_one else f"{game}-{contents[:8]}"

    def _play_digest(self, threads: int | None) -> str:
        players = (Rung.named(name, self.setup.rules).player for name in self.ladder)
        probes = {_PROBING_SEARCH if _SEARCH.fullmatch(name) else name for name in players}
        agents = [make_agent(name, self.setup.rules) for name in sorted(probes)]
        return play_digest(self.setup, agents, threads)

    def save(self, path: PathLike, threads: int | None) -> None:
        document = {
            "format": SCALE_FORMAT,
            "game": self.setup.rules.name,
            "options": self.setup.options,
            "anchor": self.anchor,
            "rungs": self.ladder,
            "play": self._play_digest(threads),
        }
        write_json(path, document)

    @classmethod
    def load(cls, path: PathLike, game: str | Rules, threads: int | None) -> "Scale":
        document = Document(read_json(path, "scale"), f"scale {path}")
        document.check_format(SCALE_FORMAT)
        named = document.text("game")
        rules = version_to_continue(game, named)
        document.require(named == rules.name, f"it is for {shown(named)}, not for {rules.name}")
        ladder, anchor = _ladder(document), document.text("anchor")
        document.require(ladder.get(anchor) == 0, "its anchor must be a rung with the rating 0")
        document.part("options")
        options, played = dict(document.get("options")), document.text("play")
        document.refuse_other_fields()
        try:
            for name in ladder:
                Rung.named(name, rules)
            scale = cls(rules.stored_setup(options), ladder, anchor)
        except InputError as error:
            raise InputError(f"{document.name}: {error}") from None
        document.require(
            played == scale._play_digest(threads),
            f"the rules or the policies of {rules.name} are not those that it was built with; "
            "delete it, or name a new file with --scale, to build another",
        )
        return scale


def ladders_of_scale_one(rules: Rules) -> dict[str, Ladder]:
    """By the number of seats. There are none for another game."""
    ladders = read_json(SCALE_FILE, "scale")["ladders"]
    if rules.name not in ladders:
        return {}
    shipped = importlib.import_module(f"meeplezoo.{rules.name}").rules
    is_usual = all(getattr(rules, part) == getattr(shipped, part) for part in _DECIDING_PARTS)
    return ladders[rules.name] if is_usual else {}


def _ladder(document: Document) -> Ladder:
    rungs, names = document.part("rungs"), document.get("rungs")
    document.require(1 <= len(names) <= _MOST_RUNGS, f"it must have 1 to {_MOST_RUNGS} rungs")
    ladder = {name: rungs.integer(name, -FARTHEST, FARTHEST) for name in names}
    return by_rating(ladder)


def by_rating(ladder: Ladder) -> Ladder:
    return dict(sorted(ladder.items(), key=lambda rung: (rung[1], rung[0])))
