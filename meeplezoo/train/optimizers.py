"""Gradient steps, and the optimiser's state as named tensors that a safetensors file can hold."""

import math

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from meeplezoo.train import distributed

_BETAS = (0.9, 0.99)
_MAX_GRADIENT_NORM = 0.5
_UPDATES_PER_BASIS = 40
# Rotating a side of a matrix costs its length squared, so longer sides are left as they are.
_LONGEST_ROTATED_SIDE = 768
# SOAP needs `eigh` and float64, which these lack.
_DEVICES_WITHOUT_SOAP = ("mps",)
_WARM_UP_UPDATES = 100
# A rate that suits a short run kills ReLUs in a long one, so after this it also falls as 1 / sqrt.
_QUICK_UPDATES = 8_000


class Updater:
    """One optimiser, with the learning rate's schedule, clipping, and averaging over ranks."""

    def __init__(
        self, name: str, network: nn.Module, learning_rate: float, schedule: str = "linear"
    ) -> None:
        self.updates = 0
        self._learning_rate = learning_rate
        self._quick_updates = math.inf if schedule == "constant" else _QUICK_UPDATES
        named = {key: weight for key, weight in network.named_parameters() if weight.requires_grad}
        self._weights: list[Tensor] = list(named.values())
        #: What the optimiser changes: the weights themselves, or twins of them on the CPU.
        self._stepped: dict[str, Tensor] = dict(named)
        self._has_twins = name == "soap" and self._weights[0].device.type in _DEVICES_WITHOUT_SOAP
        if self._has_twins:
            self._stepped = {key: w.detach().to("cpu", copy=True) for key, w in named.items()}
        # Every weight gets a gradient from the start, so that unused ones have a state too.
        for weight in (*self._weights, *self._stepped.values()):
            weight.grad = torch.zeros_like(weight)
        self.optimizer = _make_optimizer(name, list(self._stepped.values()))

    def learning_rate(self, progress: float) -> float:
        updates = self.updates + 1
        warmth = min(1.0, updates / _WARM_UP_UPDATES, (self._quick_updates / updates) ** 0.5)
        return self._learning_rate * warmth * max(0.0, 1 - progress)

    def step(self, loss: Tensor, progress: float) -> None:
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        for gradient in gradients:
            gradient.zero_()
        loss.backward()
        distributed.average(gradients)
        nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM)
        self.optimizer.param_groups[0]["lr"] = self.learning_rate(progress)
        if self._has_twins:
            self._step_twins(gradients)
        else:
            self.optimizer.step()
        if not isinstance(self.optimizer, Adam):  # SOAP's eigenvectors magnify any rounding.
            distributed.copy_from_first(self._weights)
        self.updates += 1

    @torch.no_grad()
    def _step_twins(self, gradients: list[Tensor]) -> None:
        twins = list(self._stepped.values())
        for twin, weight, gradient in zip(twins, self._weights, gradients, strict=True):
            twin.copy_(weight)
            twin.grad = gradient.cpu()
        self.optimizer.step()
        for twin, weight in zip(twins, self._weights, strict=True):
            weight.copy_(twin)

    def tensors(self) -> dict[str, Tensor]:
        """The live tensors, not copies. There are none before the first update."""
        tensors: dict[str, Tensor] = {}
        for name, weight in self._stepped.items():
            for key, held in self.optimizer.state.get(weight, {}).items():
                sides = held if isinstance(held, list) else []
                tensors |= {
                    f"{key}{side}.{name}": tensor
                    for side, tensor in enumerate(sides)
                    if isinstance(tensor, Tensor)
                }
                if isinstance(held, Tensor) and key != "step":
                    tensors[f"{key}.{name}"] = held
        return tensors

    def wind_forward(self, updates: int) -> None:
        """Take the count of a run, and make empty tensors to copy that run's into."""
        self.updates = updates
        if updates == 0:
            return
        self.optimizer.step()
        if isinstance(self.optimizer, Adam):
            for state in self.optimizer.state.values():
                state["step"].fill_(updates)
        else:
            self.optimizer.param_groups[0]["step"] = updates


def _make_optimizer(name: str, weights: list[Tensor]) -> Optimizer:
    if name == "adam":
        can_fuse = weights[0].device.type in ("cpu", "cuda")
        return Adam(weights, betas=_BETAS, eps=1e-6, fused=can_fuse)
    from pytorch_optimizer import SOAP  # Here, because it is slow to load.

    return SOAP(
        weights,
        betas=_BETAS,
        eps=1e-7,
        weight_decay=0.01,
        precondition_frequency=_UPDATES_PER_BASIS,
        max_precondition_dim=_LONGEST_ROTATED_SIDE,
    )
