"""From layers of values, such as a game's defaults, a file and flags, to one `Settings`."""

import copy
import dataclasses
import tomllib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.core.system.files import PathLike, read_bytes
from meeplezoo.train.registry import ALGORITHMS, is_free_name, settings_class
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import descriptions

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

Layer = Mapping[str, Any]

_DEFAULT_MINUTES = 5.0
_MAX_CONFIG_BYTES = 1 << 20
# Shares of the default learning rate, which suits a new network and a rate that falls.
_RATE_TO_REFINE, _RATE_IF_CONSTANT = 1 / 16, 1 / 2


def layered(*layers: Layer) -> Settings:
    """Later layers win. The game's options merge, and so do the options of each network.

    The result is of the class that the algorithm was registered with.
    """
    named = [layer["algorithm"] for layer in layers if "algorithm" in layer]
    return _layered(settings_class(named[-1] if named else Settings.algorithm), layers)


def with_defaults(rules: "Rules", *layers: Layer) -> Settings:
    """The settings of a new run: the layers, over the defaults that suit them and the game."""
    settings = layered(*layers)
    own, common = descriptions(type(settings)), descriptions(Settings)
    baselines = {"opponents": [rules.baseline], "evaluate_against": rules.baseline}
    baselines = {k: v for k, v in baselines.items() if own[k].default == common[k].default}
    for _ in range(2):  # A default may depend on the network, which may itself be a default.
        settings = layered(baselines, settings.defaults_for(rules), *layers)
    if any("learning_rate" in layer for layer in layers):
        return settings
    rate = settings.learning_rate
    if settings.start_from is not None:
        rate *= _RATE_TO_REFINE
    if settings.schedule == "constant":
        rate *= _RATE_IF_CONSTANT
    return dataclasses.replace(settings, learning_rate=max(rate, common["learning_rate"].low))


def _layered(chosen_class: type[Settings], layers: tuple[Layer, ...]) -> Settings:
    described = descriptions(chosen_class)
    merged = copy.deepcopy({name: each.default for name, each in described.items()})
    options_by_network = {merged["network"]: merged["network_options"]}
    for layer in layers:
        if strangers := [name for name in layer if name not in described]:
            raise _unknown_setting(strangers[0], chosen_class)
        if "minutes" in layer or "steps" in layer:
            merged |= {"minutes": None, "steps": None}
        options = _merged(merged["options"], layer.get("options", {}))
        merged |= layer
        network = str(merged["network"])
        options_by_network[network] = _merged(
            options_by_network.get(network, {}), layer.get("network_options", {})
        )
        merged |= {"options": options, "network_options": options_by_network[network]}
    if merged["minutes"] is None and merged["steps"] is None:
        merged["minutes"] = _DEFAULT_MINUTES
    settings = chosen_class(**merged)
    Settings.__post_init__(settings)  # A subclass's own may not call it.
    return settings


def _merged(earlier: Any, later: Any) -> Any:
    """What is no table is left for the settings' own check to refuse."""
    return earlier | later if isinstance(earlier, dict) and isinstance(later, dict) else later


def _unknown_setting(name: str, chosen_class: type[Settings]) -> InputError:
    for algorithm, registered in ALGORITHMS.items():
        if name in descriptions(registered.settings):
            return InputError(
                f"{name} is a setting of {algorithm}, which is not the algorithm here"
            )
    if (ours := our_name_for(name)) != name:
        return InputError(f"unknown setting {name!r}; ours is {ours!r}")
    return unknown("setting", name, descriptions(chosen_class))


def our_name_for(name: str) -> str:
    """Of a setting as another library calls it. Any other name stays as it is."""
    for registered in ALGORITHMS.values():
        for ours, description in descriptions(registered.settings).items():
            if name in description.also:
                return ours
    return name


def settings_for_reading(stored: Layer) -> Settings:
    """A run can be described without its algorithm's code. Its own settings then go unchecked."""
    if not isinstance(stored["algorithm"], str) or stored["algorithm"] in ALGORITHMS:
        return layered(stored)
    own = [name for name in stored if name not in descriptions(Settings)]
    if unusable := [name for name in own if not is_free_name(name)]:
        raise InputError(f"{shown(unusable[0])} cannot be the name of a setting")
    fields = [(name, object, dataclasses.field(default=None)) for name in own]
    stand_in = dataclasses.make_dataclass("Settings", fields, bases=(Settings,), frozen=True)
    return _layered(stand_in, (stored,))


def read_config(path: PathLike) -> dict[str, Any]:
    content = read_bytes(path, "settings file", _MAX_CONFIG_BYTES)
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return tomllib.loads(content.decode(encoding))
    except RecursionError:
        raise InputError(f"settings file {path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"settings file {path} is not valid TOML: {error}") from None
