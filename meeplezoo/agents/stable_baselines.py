"""A stock `MaskablePPO` as a player. It gets the kind of observation that it was trained on."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.network import inference_mode, pick, policy_of
from meeplezoo.core.batch import Indices
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.core.forms import AS_ENTITIES, AS_ENTITIES_WITH_HINTS, AS_PLANES, FLAT, WITH_HINTS

_AEC_KEYS = {"observation", "action_mask"}


class StableBaselinesAgent(Agent):
    def __init__(self, model: Any, name: str, rules: Rules, best_move: bool) -> None:
        self.name, self._best_move = name, best_move
        self._policy = policy = getattr(model, "policy", model)
        if not isinstance(policy, MaskableActorCriticPolicy):
            raise self._refusal("knows no action masks, as a MaskablePPO does")
        space: Any = policy.observation_space
        self._takes_dict = isinstance(space, spaces.Dict) and set(space) == _AEC_KEYS
        box = space["observation"] if self._takes_dict else space
        forms = [AS_ENTITIES_WITH_HINTS, AS_ENTITIES] if rules.entities else []
        forms += [WITH_HINTS, FLAT, AS_PLANES] if rules.planes else [WITH_HINTS, FLAT]
        by_shape = {rules.layout(*form).shape: form for form in forms}
        if policy.action_space != spaces.Discrete(len(rules.actions)):
            raise InputError(f"agent {name} was not trained on {rules.name}")
        if box.shape not in by_shape:
            taken = f"the shape {box.shape}" if box.shape else f"a {type(box).__name__} space"
            given = " or ".join(map(str, by_shape))
            raise self._refusal(
                f"takes observations of {taken}, and those of {rules.name} have the shape "
                f"{given}, so perhaps a wrapper stacked, transposed or flattened them"
            )
        self._form = by_shape[box.shape]
        layout = rules.layout(*self._form)
        self._takes_scaled = not np.array_equal(box.high, layout.high)
        if self._takes_scaled and not np.allclose(box.high, layout.scaled(layout.high)):
            raise self._refusal("was trained on observations that a wrapper had changed")
        self._normaliser = self._normaliser_of(model)

    def _normaliser_of(self, model: Any) -> Any:
        normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
        if normaliser is not None:
            return normaliser
        # A saved model keeps its last observation, both before and after VecNormalize.
        before = getattr(model, "_last_original_obs", None)
        if before is not None and not data_equivalence(before, model._last_obs):
            raise self._refusal("was trained under VecNormalize, and was loaded without it")
        return None

    def _refusal(self, reason: str) -> InputError:
        advice = "wrap it in a function (observations, masks) -> actions that prepares its input"
        return InputError(f"agent {self.name} {reason}; {advice}")

    def act(self, decisions: Decisions) -> Indices:
        logits, masks, _ = self._infer(decisions)
        return pick(logits, masks, decisions.noise, self._best_move)

    def weigh(self, decision: Decisions) -> Weighing:
        logits, masks, inputs = self._infer(decision)
        with inference_mode(self._policy):
            value = self._policy.predict_values(inputs).item()
        return Weighing(policy_of(logits[0], masks[0]), value)

    def _infer(self, decisions: Decisions) -> tuple[Any, Any, Any]:
        """Logits, masks, and what the policy read."""
        observations, masks = decisions.observe(*self._form)
        seen: Any = observations
        if self._takes_scaled:
            seen = decisions.batch.rules.layout(*self._form).scaled(observations)
        if self._takes_dict:
            seen = {"observation": seen, "action_mask": masks}
        if self._normaliser is not None:
            seen = self._normaliser.normalize_obs(seen)
        with inference_mode(self._policy):
            tensor, _ = self._policy.obs_to_tensor(seen)
            choices: Any = self._policy.get_distribution(tensor, masks.astype(bool))
        return choices.distribution.logits.cpu().numpy(), masks, tensor
