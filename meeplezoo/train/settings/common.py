"""The settings of every run. The command line's flags and the TOML keys come from here."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.core.errors import InputError, one_of
from meeplezoo.core.system.files import is_json
from meeplezoo.train.settings.fields import descriptions, listed, setting

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

_MOST_SAMPLES_PER_ROLLOUT = 1 << 21


@dataclass(frozen=True, kw_only=True)
class Settings:
    """An algorithm's settings are a frozen dataclass that inherits from this one.

    It adds its own fields, and repeats a common field to change that field's default.
    """

    algorithm: str = setting("ppo", "ppo, lookahead, alphazero, or a registered algorithm")
    minutes: float | None = setting(None, "train for this long (default 5)", 0.001, 1e6)
    steps: int | None = setting(
        None, "train for this many decisions instead", 1, 10**13, also=("total_timesteps",)
    )
    seed: int = setting(0, "seed of the weights and the games", 0, 2**64 - 1)
    options: dict[str, Any] = setting({}, "the game's options")
    variants: list[dict[str, Any]] = setting([], "changes to the options, trained on together")
    held_out: list[dict[str, Any]] = setting([], "changes to the options, only evaluated on")
    starts: str | None = setting(None, "positions, records or a dataset to begin games from")
    start_share: float = setting(1.0, "share of games that begin from those", 0, 1)

    network: str = setting(
        "mlp", "previews, entities, mlp, conv, value, general, or a registered network"
    )
    network_options: dict[str, Any] = setting(
        {}, "changes to the network's options", also=("policy_kwargs",)
    )
    start_from: str | None = setting(
        None, "a checkpoint, run folder or shipped agent to refine", names_agents=True
    )
    device: str = setting("cpu", "a torch device")
    bfloat16: bool = setting(True, "multiply in bfloat16 where the processor is quick at it")
    threads: int | None = setting(None, "CPU threads (default: every core)", 1, 1024)

    games: int = setting(1024, "games played at once", 1, 1 << 16, also=("n_envs", "num_envs"))
    rollout: int = setting(
        32, "decisions in each game between updates", 8, 4096, also=("n_steps", "num_steps")
    )
    epochs: int = setting(
        1, "passes over each rollout", 1, 100, also=("n_epochs", "num_epochs", "update_epochs")
    )
    minibatch: int = setting(
        1024, "decisions in each gradient step", 2, 1 << 20, also=("batch_size", "minibatch_size")
    )
    optimizer: str = setting("adam", "adam or soap")
    learning_rate: float = setting(1e-3, "at the start; it falls to zero", 1e-8, 1, also=("lr",))
    schedule: str = setting(
        "linear", "linear, or constant: no rate, bonus or shaping falls, for open-ended runs"
    )

    league: float = setting(0.1, "share of games against past checkpoints and baselines", 0, 1)
    opponents: list[str] = setting(["greedy"], "the league's baselines", names_agents=True)
    past_selves: bool = setting(True, "each checkpoint joins the league")
    checkpoints: int = setting(10, "checkpoints kept and evaluated, evenly spaced", 1, 1000)
    evaluate_against: str | list[str] = setting(
        "greedy", "one opponent or several; the first picks the best checkpoint", names_agents=True
    )
    evaluation_games: int = setting(
        400, "games in each of those evaluations", 0, 10**6, also=("n_eval_episodes",)
    )
    save_seconds: float = setting(60.0, "time between saves for --resume", 0, 1e6)

    def __post_init__(self) -> None:
        for name, description in descriptions(type(self)).items():
            value = description.checked(name, getattr(self, name))
            # The game checks its own options.
            if name not in ("options", "variants", "held_out") and not is_json(value):
                raise InputError(f"{name} is saved as JSON, so it must hold plain values")
            object.__setattr__(self, name, value)
        if not (names := list(dict.fromkeys(self.evaluation_opponents))):
            raise InputError("evaluate_against must name at least one agent")
        object.__setattr__(self, "evaluate_against", names if len(names) > 1 else names[0])
        one_of("schedule", self.schedule, ("linear", "constant"))
        one_of("optimizer", self.optimizer, ("adam", "soap"))
        if self.minutes is not None and self.steps is not None:
            raise InputError("give minutes or steps, not both")
        if self.games * self.rollout > _MOST_SAMPLES_PER_ROLLOUT:
            raise InputError(f"games times rollout must be at most {_MOST_SAMPLES_PER_ROLLOUT:,}")
        for name in ("variants", "held_out"):
            if not all(isinstance(variant, dict) for variant in getattr(self, name)):
                raise InputError(f"each of {name} must be a table of the game's options")

    @property
    def evaluation_opponents(self) -> list[str]:
        return listed(self.evaluate_against)

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        """Defaults that depend on the game, or on another setting such as `self.network`.

        What was asked for still wins.
        """
        return {}

    def idle_settings(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Settings that have no effect, each group with the setting whose value is the cause."""
        if self.starts is None:
            yield ("start_share",), "starts"
        elif self.start_share == 0:
            yield ("starts",), "start_share"
        if self.league == 0:
            yield ("opponents", "past_selves"), "league"
        if self.evaluation_games == 0:
            yield ("evaluate_against", "held_out"), "evaluation_games"

    def what_to_try(self, metrics: Sequence[Mapping[str, float]]) -> str:
        """For a run that did not learn."""
        if self.steps:
            return f"a longer run, such as --steps {10 * self.steps}"
        return f"a longer run, such as --minutes {10 * (self.minutes or 1):g}"

    def for_stable_baselines(self) -> dict[str, Any]:
        """Arguments of `MaskablePPO`, for callbacks to read and for stock `learn` to go on with."""
        sizes = {"n_steps": self.rollout, "batch_size": self.minibatch, "n_epochs": self.epochs}
        return {"learning_rate": self.learning_rate, "gamma": 1.0, **sizes}


def unless_repeated(tuned: Mapping[str, Any], own_class: type, base: type) -> dict[str, Any]:
    """Defaults that were tuned for `base` give way to those that a subclass of it repeats."""
    classes, described = own_class.__mro__, descriptions(own_class)
    subclasses = classes[: classes.index(base)]
    repeated = {name for each in subclasses for name in inspect.get_annotations(each)}
    own = {name: described[name].default for name in repeated & described.keys()}
    is_same_network = "network" not in own or own["network"] == tuned.get("network")
    usual_options = tuned.get("network_options", {}) if is_same_network else {}
    return {**tuned, **own, "network_options": usual_options | own.get("network_options", {})}
