"""Every setting of a training run. The command line's flags and the TOML keys come from here."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.errors import InputError, one_of, real_number, shown, unknown, whole_number
from meeplezoo.core.files import PathLike, is_json, read_bytes

DEFAULT_MINUTES = 5.0
_MAX_CONFIG_BYTES = 1 << 20
_MOST_SAMPLES_PER_ROLLOUT = 1 << 21


ALGORITHMS = ("ppo", "lookahead")
LOOKAHEAD_DEFAULTS: dict[str, Any] = {
    "network": "value",
    "games": 256,
    "minibatch": 512,
    "learning_rate": 5e-3,
    "league": 0.0,
}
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


def _setting(
    default: Any, kind: type, meaning: str, low: float = 0, high: float = 0, of: str | None = None
) -> Any:
    """`of` is the algorithm that the setting belongs to, if it is not for all."""
    described = {"kind": kind, "meaning": meaning, "low": low, "high": high, "of": of}
    if kind in (dict, list):
        return dataclasses.field(default_factory=lambda: kind(default), metadata=described)
    return dataclasses.field(default=default, metadata=described)


@dataclass(frozen=True)
class Settings:
    """A game's own tuned values replace these defaults. New fields go last."""

    minutes: float | None = _setting(None, float, "train for this long (default 5)", 0.001, 1e6)
    steps: int | None = _setting(None, int, "train for this many decisions instead", 1, 10**13)
    seed: int = _setting(0, int, "seed of the weights and the games", 0, 2**64 - 1)
    options: dict[str, Any] = _setting({}, dict, "the game's options")
    variants: list[dict[str, Any]] = _setting(
        [], list, "changes to the options, trained on together"
    )
    network: str = _setting("mlp", str, "previews, mlp, conv, value, or a registered network")
    network_options: dict[str, Any] = _setting({}, dict, "the network's options")
    start_from: str | None = _setting(
        None, str, "a checkpoint, run folder or shipped agent to refine"
    )
    device: str = _setting("cpu", str, "a torch device")
    bfloat16: bool = _setting(True, bool, "multiply in bfloat16 where the processor is quick at it")
    threads: int | None = _setting(None, int, "CPU threads (default: every core)", 1, 1024)

    games: int = _setting(1024, int, "games played at once (n_envs)", 1, 1 << 16)
    rollout: int = _setting(32, int, "decisions in each game between updates (n_steps)", 8, 4096)
    epochs: int = _setting(1, int, "passes over each rollout (n_epochs)", 1, 100)
    minibatch: int = _setting(1024, int, "decisions in each gradient step (batch_size)", 2, 1 << 20)
    optimizer: str = _setting("adam", str, "adam or soap")
    learning_rate: float = _setting(1e-3, float, "at the start; it falls to zero", 1e-8, 1)
    gamma: float = _setting(1.0, float, "discount for each of a seat's decisions", 0, 1, "ppo")
    gae_lambda: float = _setting(0.85, float, "lambda of GAE", 0, 1, "ppo")
    clip_range: float = _setting(0.2, float, "PPO's clipping", 0.001, 1, "ppo")
    entropy: float = _setting(
        0.04, float, "entropy bonus (ent_coef) at the start; it falls to a tenth", 0, 1, "ppo"
    )
    value_weight: float = _setting(1.0, float, "weight of the value loss (vf_coef)", 0, 100, "ppo")
    shaping: float = _setting(1.0, float, "weight of reward shaping at the start", 0, 100, "ppo")
    shaping_fade: float = _setting(
        0.8, float, "share of the run over which it fades", 0.001, 1, "ppo"
    )

    league: float = _setting(
        0.1, float, "share of games against past checkpoints and baselines", 0, 1
    )
    opponents: list[str] = _setting(["greedy"], list, "the league's baselines")
    past_selves: bool = _setting(True, bool, "each checkpoint joins the league")
    checkpoints: int = _setting(10, int, "checkpoints kept and evaluated, evenly spaced", 1, 1000)
    evaluate_against: str | list[str] = _setting(
        "greedy", str, "one opponent or several; the first picks the best checkpoint"
    )
    evaluation_games: int = _setting(400, int, "games in each of those evaluations", 0, 10**6)
    save_seconds: float = _setting(60.0, float, "time between saves for --resume", 0, 1e6)
    algorithm: str = _setting("ppo", str, " or ".join(ALGORITHMS))
    td_lambda: float = _setting(0.7, float, "lambda of the value targets", 0, 1, "lookahead")
    exploration: float = _setting(
        0.0, float, "size of each seat's random tastes, in units of value", 0, 10, "lookahead"
    )
    teacher: str | None = _setting(
        None, str, "a run of lookahead, whose values of all actions are learned too", of="ppo"
    )
    teaching: float = _setting(0.5, float, "the teacher's share of the policy's loss", 0, 1, "ppo")
    teacher_temperature: float = _setting(
        0.03, float, "of the softmax over the teacher's values", 1e-6, 10, "ppo"
    )
    starts: str | None = _setting(None, str, "positions, records or a dataset to begin games from")
    start_share: float = _setting(1.0, float, "share of games that begin from those", 0, 1)
    schedule: str = _setting(
        "linear", str, "linear, or constant: no rate, bonus or shaping falls, for open-ended runs"
    )

    def __post_init__(self) -> None:
        for name in ("start_from", "teacher", "starts"):
            if isinstance(getattr(self, name), os.PathLike):
                object.__setattr__(self, name, os.fspath(getattr(self, name)))
        self._check_evaluate_against()
        for field in dataclasses.fields(self):
            value, about = getattr(self, field.name), field.metadata
            if (value is None and field.default is None) or field.name == "evaluate_against":
                continue
            if about["kind"] is int and isinstance(value, float) and value.is_integer():
                value = int(value)  # Such as 1e6.
            if about["kind"] in (int, float):
                check: Any = whole_number if about["kind"] is int else real_number
                object.__setattr__(
                    self, field.name, check(field.name, value, about["low"], about["high"])
                )
            elif not isinstance(value, about["kind"]):
                raise InputError(
                    f"{field.name} must be a {about['kind'].__name__}, not {shown(value)}"
                )
        one_of("algorithm", self.algorithm, ALGORITHMS)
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

    @classmethod
    def layered(cls, *layers: Mapping[str, Any]) -> "Settings":
        """Later layers win. Game options merge, and a new budget or network drops the old one's."""
        names = [field.name for field in dataclasses.fields(cls)]
        merged: dict[str, Any] = {}
        for layer in layers:
            for name in layer:
                if name in USUAL_NAMES:
                    raise InputError(f"unknown setting {name!r}; ours is {USUAL_NAMES[name]!r}")
                if name not in names:
                    raise unknown("setting", name, names)
            if "minutes" in layer or "steps" in layer:
                merged |= {"minutes": None, "steps": None}
            if layer.get("network", merged.get("network")) != merged.get("network"):
                merged["network_options"] = {}
            earlier = merged.get("options", {})
            merged |= layer
            if isinstance(earlier, dict) and isinstance(layer.get("options"), dict):
                merged["options"] = earlier | layer["options"]
        if merged.get("minutes") is None and merged.get("steps") is None:
            merged["minutes"] = DEFAULT_MINUTES
        return cls(**merged)


def read_config(path: PathLike) -> dict[str, Any]:
    content = read_bytes(path, "settings file", _MAX_CONFIG_BYTES)
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return tomllib.loads(content.decode(encoding))
    except RecursionError:
        raise InputError(f"settings file {path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"settings file {path} is not valid TOML: {error}") from None
