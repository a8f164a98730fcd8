"""The algorithms that `train` knows by name."""

import dataclasses
import inspect
import pkgutil
from typing import Any

from meeplezoo.core.errors import InputError, shown
from meeplezoo.envs import DEFAULTS
from meeplezoo.train.fields import descriptions
from meeplezoo.train.settings import ALGORITHMS, Settings, is_free_name

# The arguments and flags that `train` and `exploit` have beside the settings.
_TAKEN_NAMES = {
    "game",
    "out",
    "config",
    "resume",
    "auto_resume",
    "callback",
    "progress_bar",
    "quiet",
    "seeds",
    "agent",
    "test_games",
    "json",
    "csv",
    "report",
    "load",
    "help",
    "command",
    "run",
    "option",
    "players",
    "num_players",
    *(flag.option for defaults in DEFAULTS.values() for flag in defaults.FLAGS),
}
_CLASSES: dict[str, type | str] = {}


def register_algorithm(
    name: str, algorithm: type | str, settings: type[Settings] = Settings
) -> None:
    """Let `train(algorithm=name)` and `--algorithm NAME` use an algorithm of your own.

    :param algorithm: a subclass of `Algorithm`. Its place, as in "package.module:Class", will do
        too, and is imported only when a run needs it.
    :param settings: a frozen dataclass that inherits from `Settings`.
    """
    if not isinstance(name, str) or not name:
        raise InputError(f"an algorithm's name is text, not {shown(name)}")
    if _is_ours(name):
        raise InputError(f"{name} is one of meeplezoo's own algorithms; choose another name")
    if not isinstance(algorithm, str):
        _check_algorithm(algorithm)
    _check_settings(settings)
    _CLASSES[name], ALGORITHMS[name] = algorithm, settings


def algorithm_class(name: str) -> type:
    registered = _CLASSES[name]
    if not isinstance(registered, str):
        return registered
    if _is_ours(name):
        return pkgutil.resolve_name(registered)
    try:
        algorithm = pkgutil.resolve_name(registered)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"the algorithm {name} is not at {shown(registered)}: {error}") from None
    _check_algorithm(algorithm)
    return algorithm


def _is_ours(name: str) -> bool:
    place = _CLASSES.get(name)
    return isinstance(place, str) and place.startswith("meeplezoo.")


def _check_algorithm(algorithm: Any) -> None:
    from meeplezoo.train.algorithm import Algorithm  # Here, because it loads torch.

    if not inspect.isclass(algorithm) or not issubclass(algorithm, Algorithm):
        raise InputError(f"an algorithm is a subclass of Algorithm, not {shown(algorithm)}")
    if missing := sorted(algorithm.__abstractmethods__):
        raise InputError(f"{algorithm.__name__} lacks {' and '.join(missing)}")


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
        if name != "evaluate_against":
            description.checked(f"the default of {name}", description.default)
