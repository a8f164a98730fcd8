"""The algorithms that `train` knows by name."""

import dataclasses
import inspect
import keyword
import pkgutil
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.envs import DEFAULTS
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import descriptions

if TYPE_CHECKING:
    from meeplezoo.train.algorithm import Algorithm

# The arguments and flags that `train` and `exploit` have beside the settings.
_ARGUMENTS = {"game", "out", "config", "resume", "callback", "progress_bar", "seeds", "num_players"}
_FLAGS = {"auto_resume", "quiet", "load", "help", "command", "run", "option", "players"}
_OF_EXPLOIT = {"agent", "test_games", "json", "csv", "report"}
_OF_GAMES = {flag.option for defaults in DEFAULTS.values() for flag in defaults.FLAGS}
_TAKEN_NAMES = _ARGUMENTS | _FLAGS | _OF_EXPLOIT | _OF_GAMES


class Registered(NamedTuple):
    #: The class, or its place.
    algorithm: Any
    settings: type[Settings]


ALGORITHMS: dict[str, Registered] = {}


def register_algorithm(
    name: str, algorithm: "type[Algorithm] | str", settings: type[Settings] | None = None
) -> None:
    """Let `train(algorithm=name)` and `--algorithm NAME` use an algorithm of your own.

    :param algorithm: a subclass of `Algorithm`. Its place, as in "package.module:Class", will do
        too, and is imported only when a run needs it.
    :param settings: a frozen dataclass that inherits from `Settings`, or for a subclass of `PPO`
        from `PPOSettings`. By default it is that class itself.
    """
    if not isinstance(name, str) or not name:
        raise InputError(f"an algorithm's name is text, not {shown(name)}")
    if name in ALGORITHMS and str(ALGORITHMS[name].algorithm).startswith("meeplezoo."):
        raise InputError(f"{name} is one of meeplezoo's own algorithms; choose another name")
    chosen = settings or getattr(algorithm, "settings_class", Settings)
    _check_settings(chosen)
    if not isinstance(algorithm, str):
        _check_algorithm(algorithm, chosen)
    ALGORITHMS[name] = Registered(algorithm, chosen)


def settings_class(name: Any) -> type[Settings]:
    if not isinstance(name, str) or name not in ALGORITHMS:
        advice = "if it is your own, import the module that registers it, as with --load MODULE"
        raise InputError(f"{unknown('algorithm', name, ALGORITHMS)} ({advice})")
    return ALGORITHMS[name].settings


def algorithm_class(name: str) -> "type[Algorithm]":
    algorithm, settings = ALGORITHMS[name]
    if isinstance(algorithm, str):
        try:
            algorithm = pkgutil.resolve_name(algorithm)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"the algorithm {name} is not at {shown(algorithm)}: {error}"
            ) from None
        _check_algorithm(algorithm, settings)
    return algorithm


def is_free_name(name: str) -> bool:
    """Whether a field may have this name without hiding a method of `Settings`."""
    is_plain = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) and not keyword.iskeyword(name)
    return bool(is_plain) and (name in descriptions(Settings) or not hasattr(Settings, name))


def _check_algorithm(algorithm: Any, settings: type[Settings]) -> None:
    from meeplezoo.train.algorithm import Algorithm  # Here, because it loads torch.

    if not inspect.isclass(algorithm) or not issubclass(algorithm, Algorithm):
        raise InputError(f"an algorithm is a subclass of Algorithm, not {shown(algorithm)}")
    if missing := sorted(algorithm.__abstractmethods__):
        raise InputError(f"{algorithm.__name__} lacks {' and '.join(missing)}")
    if not issubclass(settings, algorithm.settings_class):
        needed = algorithm.settings_class.__name__
        raise InputError(f"the settings of {algorithm.__name__} must inherit from {needed}")


def _check_settings(settings: Any) -> None:
    is_subclass = inspect.isclass(settings) and issubclass(settings, Settings)
    if not is_subclass or "__dataclass_fields__" not in vars(settings):
        raise InputError(
            "an algorithm's settings are a class that inherits from Settings, under "
            f"@dataclass(frozen=True), and {shown(settings)} is none"
        )
    annotated = inspect.get_annotations(settings)
    for field in dataclasses.fields(settings):
        if field.name in vars(settings) and field.name not in annotated:
            raise InputError(f"the default of {field.name} has no effect without a type annotation")
        if field.name in _TAKEN_NAMES or not is_free_name(field.name):
            raise InputError(f"{field.name} cannot be the name of a setting: train uses it already")
    for name, description in descriptions(settings).items():
        description.checked(f"the default of {name}", description.default)
