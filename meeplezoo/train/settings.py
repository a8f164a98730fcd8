"""Every setting of a training run. The command line's flags and the TOML keys come from here."""

import copy
import dataclasses
import keyword
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.core.errors import InputError, one_of, shown, unknown
from meeplezoo.core.system.files import PathLike, is_json, read_bytes
from meeplezoo.models.shipped import name_of_path
from meeplezoo.train.fields import descriptions, setting, setting_of

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

DEFAULT_MINUTES = 5.0
_MAX_CONFIG_BYTES = 1 << 20
_MOST_SAMPLES_PER_ROLLOUT = 1 << 21

#: The class of each registered algorithm's settings.
ALGORITHMS: dict[str, type["Settings"]] = {}
#: What Stable-Baselines3, CleanRL and RLlib call our settings.
USUAL_NAMES = {
    **dict.fromkeys(("lr", "alpha"), "learning_rate"),
    **dict.fromkeys(("ent_coef", "entropy_coef", "entropy_coeff"), "entropy"),
    **dict.fromkeys(("n_steps", "num_steps", "rollout_fragment_length"), "rollout"),
    **dict.fromkeys(("n_envs", "num_envs"), "games"),
    **dict.fromkeys(("batch_size", "minibatch_size"), "minibatch"),
    **dict.fromkeys(("n_epochs", "num_epochs", "update_epochs"), "epochs"),
    **dict.fromkeys(("vf_coef", "vf_loss_coeff"), "value_weight"),
    **dict.fromkeys(("clip_coef", "clip_param"), "clip_range"),
    **dict.fromkeys(("total_timesteps", "timesteps"), "steps"),
    **dict.fromkeys(("lam", "lambda"), "gae_lambda"),
    "discount": "gamma",
    "policy_kwargs": "network_options",
    "n_eval_episodes": "evaluation_games",
}


@dataclass(frozen=True)
class Settings:
    """The settings of every run, with those of `ppo` and `lookahead`. New fields go last.

    Another algorithm's settings are a frozen dataclass that inherits from this one. It adds its
    own fields, and repeats a common field to change that field's default.
    """

    minutes: float | None = setting(None, "train for this long (default 5)", 0.001, 1e6)
    steps: int | None = setting(None, "train for this many decisions instead", 1, 10**13)
    seed: int = setting(0, "seed of the weights and the games", 0, 2**64 - 1)
    options: dict[str, Any] = setting({}, "the game's options")
    variants: list[dict[str, Any]] = setting([], "changes to the options, trained on together")
    network: str = setting("mlp", "previews, mlp, conv, value, general, or a registered network")
    network_options: dict[str, Any] = setting({}, "the network's options")
    start_from: str | None = setting(None, "a checkpoint, run folder or shipped agent to refine")
    device: str = setting("cpu", "a torch device")
    bfloat16: bool = setting(True, "multiply in bfloat16 where the processor is quick at it")
    threads: int | None = setting(None, "CPU threads (default: every core)", 1, 1024)

    games: int = setting(1024, "games played at once (n_envs)", 1, 1 << 16)
    rollout: int = setting(32, "decisions in each game between updates (n_steps)", 8, 4096)
    epochs: int = setting(1, "passes over each rollout (n_epochs)", 1, 100)
    minibatch: int = setting(1024, "decisions in each gradient step (batch_size)", 2, 1 << 20)
    optimizer: str = setting("adam", "adam or soap")
    learning_rate: float = setting(1e-3, "at the start; it falls to zero", 1e-8, 1)
    gamma: float = setting_of("ppo", 1.0, "discount for each of a seat's decisions", 0, 1)
    gae_lambda: float = setting_of("ppo", 0.85, "lambda of GAE", 0, 1)
    clip_range: float = setting_of("ppo", 0.2, "PPO's clipping", 0.001, 1)
    entropy: float = setting_of(
        "ppo", 0.04, "entropy bonus (ent_coef) at the start; it falls to a tenth", 0, 1
    )
    value_weight: float = setting_of("ppo", 1.0, "weight of the value loss (vf_coef)", 0, 100)
    shaping: float = setting_of("ppo", 1.0, "weight of reward shaping at the start", 0, 100)
    shaping_fade: float = setting_of("ppo", 0.8, "share of the run over which it fades", 0.001, 1)

    league: float = setting(0.1, "share of games against past checkpoints and baselines", 0, 1)
    opponents: list[str] = setting(["greedy"], "the league's baselines")
    past_selves: bool = setting(True, "each checkpoint joins the league")
    checkpoints: int = setting(10, "checkpoints kept and evaluated, evenly spaced", 1, 1000)
    evaluate_against: str | list[str] = setting(
        "greedy", "one opponent or several; the first picks the best checkpoint"
    )
    evaluation_games: int = setting(400, "games in each of those evaluations", 0, 10**6)
    save_seconds: float = setting(60.0, "time between saves for --resume", 0, 1e6)
    algorithm: str = setting("ppo", "ppo, lookahead, alphazero, or a registered algorithm")
    td_lambda: float = setting_of("lookahead", 0.7, "lambda of the value targets", 0, 1)
    exploration: float = setting_of(
        "lookahead", 0.0, "size of each seat's random tastes, in units of value", 0, 10
    )
    teacher: str | None = setting_of(
        "ppo", None, "a run of lookahead, whose values of all actions are learned too"
    )
    teaching: float = setting_of("ppo", 0.5, "the teacher's share of the policy's loss", 0, 1)
    teacher_temperature: float = setting_of(
        "ppo", 0.03, "of the softmax over the teacher's values", 1e-6, 10
    )
    starts: str | None = setting(None, "positions, records or a dataset to begin games from")
    start_share: float = setting(1.0, "share of games that begin from those", 0, 1)
    schedule: str = setting(
        "linear", "linear, or constant: no rate, bonus or shaping falls, for open-ended runs"
    )

    def __post_init__(self) -> None:
        for name in ("start_from", "teacher", "starts", "opponents", "evaluate_against"):
            object.__setattr__(self, name, _paths_as_text(getattr(self, name)))
        self._check_evaluate_against()
        for name, description in descriptions(type(self)).items():
            if name != "evaluate_against":
                object.__setattr__(self, name, description.checked(name, getattr(self, name)))
        if type(self) is Settings:
            settings_class(self.algorithm)
        if not is_json(self.network_options):
            raise InputError("network_options are saved as JSON, so they must be plain values")
        one_of("schedule", self.schedule, ("linear", "constant"))
        one_of("optimizer", self.optimizer, ("adam", "soap"))
        if self.minutes is not None and self.steps is not None:
            raise InputError("give minutes or steps, not both")
        if self.games * self.rollout > _MOST_SAMPLES_PER_ROLLOUT:
            raise InputError(f"games times rollout must be at most {_MOST_SAMPLES_PER_ROLLOUT:,}")
        if not all(isinstance(variant, dict) for variant in self.variants):
            raise InputError("each of variants must be a table of the game's options")
        if not all(isinstance(opponent, str) for opponent in self.opponents):
            raise InputError("opponents must be a list of agents' names")

    @property
    def evaluation_opponents(self) -> list[str]:
        named = self.evaluate_against
        return list(named) if isinstance(named, list | tuple) else [named]

    def _check_evaluate_against(self) -> None:
        names = self.evaluation_opponents
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError(
                "evaluate_against must be an agent's name or a list of them, "
                f"not {shown(self.evaluate_against)}"
            )
        names = list(dict.fromkeys(names))
        object.__setattr__(self, "evaluate_against", names if len(names) > 1 else names[0])

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        """Defaults that depend on the game, or on another setting such as `self.network`.

        What was asked for still wins.
        """
        tuned = dict(rules.training) if self.algorithm == "ppo" else {}
        if tuned.get("optimizer") == "soap" and self.optimizer == "adam":
            tuned["learning_rate"] = tuned.get("learning_rate", Settings.learning_rate) / 2
            tuned["minibatch"] = max(2, tuned.get("minibatch", Settings.minibatch) // 2)
        return tuned

    @classmethod
    def layered(cls, *layers: Mapping[str, Any]) -> "Settings":
        """Later layers win. The game's options merge, and so do the options of each network.

        The result is of the class that the algorithm was registered with.
        """
        named = [layer["algorithm"] for layer in layers if "algorithm" in layer]
        return _layered(settings_class(named[-1] if named else cls.algorithm), layers)


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_paths_as_text(each) for each in value]
    return name_of_path(value) if isinstance(value, os.PathLike) else value


def _layered(chosen_class: type[Settings], layers: tuple[Mapping[str, Any], ...]) -> Settings:
    names = descriptions(chosen_class)
    merged: dict[str, Any] = {}
    options_by_network: dict[str, Any] = {}
    for layer in (changed_defaults(chosen_class), *layers):
        for name in layer:
            if name not in names:
                raise _unknown_setting(name, chosen_class)
        if "minutes" in layer or "steps" in layer:
            merged |= {"minutes": None, "steps": None}
        options = _merged(merged.get("options", {}), layer.get("options", {}))
        merged |= layer
        network = str(merged.get("network", names["network"].default))
        options_by_network[network] = _merged(
            options_by_network.get(network, {}), layer.get("network_options", {})
        )
        merged |= {"options": options, "network_options": options_by_network[network]}
    if merged.get("minutes") is None and merged.get("steps") is None:
        merged["minutes"] = DEFAULT_MINUTES
    settings = chosen_class(**merged)
    Settings.__post_init__(settings)  # A subclass's own may not call it.
    return settings


def _merged(earlier: Any, later: Any) -> Any:
    """What is no table is left for the settings' own check to refuse."""
    return earlier | later if isinstance(earlier, dict) and isinstance(later, dict) else later


def _unknown_setting(name: str, chosen_class: type[Settings]) -> InputError:
    for algorithm, other_class in ALGORITHMS.items():
        if name in descriptions(other_class):
            return InputError(
                f"{name} is a setting of {algorithm}, which is not the algorithm here"
            )
    if name in USUAL_NAMES:
        return InputError(f"unknown setting {name!r}; ours is {USUAL_NAMES[name]!r}")
    return unknown("setting", name, descriptions(chosen_class))


def settings_class(algorithm: Any) -> type[Settings]:
    if not isinstance(algorithm, str) or algorithm not in ALGORITHMS:
        advice = "if it is your own, import the module that registers it, as with --load MODULE"
        raise InputError(f"{unknown('algorithm', algorithm, ALGORITHMS)} ({advice})")
    return ALGORITHMS[algorithm]


def changed_defaults(chosen_class: type[Settings]) -> dict[str, Any]:
    """The common settings to which an algorithm gives other defaults."""
    own = descriptions(chosen_class)
    changed = {
        name: copy.deepcopy(own[name].default)
        for name, general in descriptions(Settings).items()
        if general.of is None and own[name].default != general.default
    }
    if "network_options" in changed:
        changed["network"] = own["network"].default
    return changed


def in_use(settings: Settings) -> dict[str, Any]:
    """The values of the common settings and of the algorithm's own, by name."""
    return {
        name: getattr(settings, name)
        for name, description in descriptions(type(settings)).items()
        if description.of in (None, settings.algorithm)
    }


def settings_for_reading(stored: Mapping[str, Any]) -> Settings:
    """A run can be described without its algorithm's code. Its own settings then go unchecked."""
    algorithm = stored.get("algorithm", "ppo")
    if not isinstance(algorithm, str) or algorithm in ALGORITHMS:
        return Settings.layered(stored)
    common = {name for name, each in descriptions(Settings).items() if each.of is None}
    own = [name for name in stored if name not in common]
    for name in own:
        if not is_free_name(name):
            raise InputError(f"{shown(name)} cannot be the name of a setting")
    fields = [(name, object, dataclasses.field(default=None)) for name in own]
    stand_in = dataclasses.make_dataclass("Settings", fields, bases=(Settings,), frozen=True)
    return _layered(stand_in, (stored,))


def is_free_name(name: str) -> bool:
    """Whether a field may have this name without hiding a method of `Settings`."""
    is_plain = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) and not keyword.iskeyword(name)
    return bool(is_plain) and (name in descriptions(Settings) or not hasattr(Settings, name))


def read_config(path: PathLike) -> dict[str, Any]:
    content = read_bytes(path, "settings file", _MAX_CONFIG_BYTES)
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return tomllib.loads(content.decode(encoding))
    except RecursionError:
        raise InputError(f"settings file {path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"settings file {path} is not valid TOML: {error}") from None
