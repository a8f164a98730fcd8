"""The settings of `ppo`."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.train.settings.common import Settings, unless_repeated
from meeplezoo.train.settings.fields import setting

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

# The mean KL divergence in an update.
_TOO_STILL, _TOO_WILD = 1e-4, 0.1


@dataclass(frozen=True)
class PPOSettings(Settings):
    """A subclass keeps each game's tuned defaults, except for the fields that it repeats."""

    gamma: float = setting(1.0, "discount for each of a seat's decisions", 0, 1, also=("discount",))
    gae_lambda: float = setting(0.85, "lambda of GAE", 0, 1, also=("lambda", "lam"))
    zero_sum: bool = setting(False, "in a duel, advantages also follow the rival's decisions")
    keep: float = setting(
        1.0, "share of the decisions to learn from, drawn by the size of their advantage", 0.01, 1
    )
    clip_range: float = setting(0.2, "PPO's clipping", 0.001, 1, also=("clip_coef", "clip_param"))
    entropy: float = setting(
        0.04, "entropy bonus; it falls to a tenth", 0, 1, also=("ent_coef", "entropy_coeff")
    )
    value_weight: float = setting(
        1.0, "weight of the value loss", 0, 100, also=("vf_coef", "vf_loss_coeff")
    )
    shaping: float = setting(1.0, "weight of reward shaping at the start", 0, 100)
    shape_by_score: bool = setting(False, "shaping pays for the lead in score, not the potential")
    shaping_fade: float = setting(0.8, "share of the run over which it fades", 0.001, 1)
    teacher: str | None = setting(
        None, "a run of lookahead, whose values of all actions are learned too", names_agents=True
    )
    teaching: float = setting(0.5, "the teacher's share of the policy's loss", 0, 1)
    teacher_temperature: float = setting(0.03, "of the softmax over the teacher's values", 1e-6, 10)

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        tuned = dict(rules.training)
        if tuned.get("optimizer") == "soap" and self.optimizer == "adam":
            tuned["learning_rate"] = tuned.get("learning_rate", Settings.learning_rate) / 2
            tuned["minibatch"] = max(2, tuned.get("minibatch", Settings.minibatch) // 2)
        if self.teacher is not None:  # Its advice is worth as much at any decision.
            tuned.pop("keep", None)
        return unless_repeated(tuned, type(self), PPOSettings)

    def idle_settings(self) -> Iterator[tuple[tuple[str, ...], str]]:
        yield from super().idle_settings()
        if self.teacher is None:
            yield ("teaching", "teacher_temperature"), "teacher"
        elif self.teaching == 0:
            yield ("teacher", "teacher_temperature"), "teaching"
        elif self.teaching == 1:
            yield ("entropy", "clip_range"), "teaching"
        if self.shaping == 0:
            yield ("shaping_fade", "shape_by_score"), "shaping"
        elif self.schedule == "constant":
            yield ("shaping_fade",), "schedule"

    def what_to_try(self, metrics: Sequence[Mapping[str, float]]) -> str:
        if changes := [row["train/approx_kl"] for row in metrics if "train/approx_kl" in row]:
            change, rate = statistics.fmean(changes), self.learning_rate
            if change < _TOO_STILL:
                higher = f"--learning-rate {min(1.0, 10 * rate):.2g}"
                return f"{higher}, since the updates hardly changed the policy"
            if change > _TOO_WILD:
                return f"--learning-rate {rate / 4:.2g}, since each update changed the policy a lot"
        if not self.shaping:
            return "--shaping 1, which rewards progress before the first win"
        return super().what_to_try(metrics)

    def for_stable_baselines(self) -> dict[str, Any]:
        return super().for_stable_baselines() | {
            "gamma": self.gamma,
            "gae_lambda": self.gae_lambda,
            "clip_range": self.clip_range,
            "ent_coef": self.entropy,
            "vf_coef": self.value_weight,
        }
