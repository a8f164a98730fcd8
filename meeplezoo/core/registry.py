"""From a game's name to its rules. The contract loads the compiler, so it is imported late."""

from typing import TYPE_CHECKING

from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.core.game_names import KNOWN_GAMES, known_game, newest_versions

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules


def register_game(rules: "Rules") -> None:
    """Make a game from outside the package known by its name."""
    from meeplezoo.core.contract import Rules

    if not isinstance(rules, Rules):
        raise InputError(f"register_game takes a game's Rules, not {shown(rules)}")
    KNOWN_GAMES[rules.name] = rules


def is_bare(game: "str | Rules") -> bool:
    """Whether a game is named without its version, as "istanbul" is."""
    return isinstance(game, str) and game not in KNOWN_GAMES


def find_game(name: "str | Rules") -> "Rules":
    """The rules called `name`. Without a version, as in "basilica", it is the newest."""
    from meeplezoo.core.contract import Rules

    if isinstance(name, Rules):
        return name.as_written()
    newest = newest_versions(KNOWN_GAMES)
    if not isinstance(name, str) or (name not in KNOWN_GAMES and name not in newest):
        advice = "if it is your own, import the module that registers it, as with --load MODULE"
        raise InputError(f"{unknown('game', name, [*newest, *KNOWN_GAMES])} ({advice})")
    return known_game(name if name in KNOWN_GAMES else newest[name]).as_written()


def takes_version(game: "str | Rules", stored_name: str) -> bool:
    """Whether `game` is the bare name of `stored_name`, and so means that version here.

    A bare name means the newest version for new work. For stored work, such as a run, a scale or a
    set of starts, it means the version that the work was made with.
    """
    return is_bare(game) and find_game(game).is_version_of(stored_name)


def version_to_continue(game: "str | Rules", stored_name: str) -> "Rules":
    """The rules that `game` means for work that was made with the game `stored_name`."""
    return find_game(stored_name if takes_version(game, stored_name) else game)
