"""The optimisers, and their state as named tensors that a safetensors file can hold."""

import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

_BETAS = (0.9, 0.99)
_UPDATES_PER_BASIS = 40
# Rotating a side of a matrix costs its length squared, so longer sides are left as they are.
_LONGEST_ROTATED_SIDE = 768


def make_optimizer(name: str, network: nn.Module) -> Optimizer:
    """Every weight gets a gradient from the start, so that unused ones have a state too."""
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    for weight in weights:
        weight.grad = torch.zeros_like(weight)
    if name == "adam":
        return Adam(weights, betas=_BETAS, eps=1e-6, fused=True)
    return SOAP(
        weights,
        betas=_BETAS,
        eps=1e-7,
        weight_decay=0.01,
        precondition_frequency=_UPDATES_PER_BASIS,
        max_precondition_dim=_LONGEST_ROTATED_SIDE,
    )


def optimizer_tensors(optimizer: Optimizer, network: nn.Module) -> dict[str, Tensor]:
    """The live tensors, not copies. There are none before the first update."""
    tensors: dict[str, Tensor] = {}
    for name, weight in network.named_parameters():
        for key, held in optimizer.state.get(weight, {}).items():
            sides = held if isinstance(held, list) else []
            tensors |= {
                f"{key}{side}.{name}": tensor
                for side, tensor in enumerate(sides)
                if isinstance(tensor, Tensor)
            }
            if isinstance(held, Tensor) and key != "step":
                tensors[f"{key}.{name}"] = held
    return tensors


def wind_forward(optimizer: Optimizer, updates: int) -> None:
    """Give a new optimiser the count of a run, and empty tensors to copy that run's into."""
    if updates == 0:
        return
    optimizer.step()
    if isinstance(optimizer, SOAP):
        optimizer.param_groups[0]["step"] = updates
    else:
        for state in optimizer.state.values():
            state["step"].fill_(updates)
