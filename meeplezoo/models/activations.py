"""How much memory a network's activations take, measured on a few positions."""

import torch
from torch import Tensor

from meeplezoo.models.networks import Network

_ROWS = 4
# Without gradients, a layer's input and output and a residual are alive at once.
_ALIVE_AT_ONCE = 3


def activation_bytes(network: Network) -> tuple[int, int]:
    """For each position: at the peak of inference, and of a gradient step. Both are rough."""
    few, more = _kept_for_backward(network, _ROWS), _kept_for_backward(network, 2 * _ROWS)
    if len(few) != len(more):
        few = [size // 2 for size in more]
    # The difference leaves out the weights, and all else that does not grow with the batch.
    each = [max(0, large - small) // _ROWS for small, large in zip(few, more, strict=True)]
    return _ALIVE_AT_ONCE * max(each, default=0), sum(each)


def _kept_for_backward(network: Network, rows: int) -> list[int]:
    """The size of each tensor that a forward pass keeps."""
    kept: dict[int, Tensor] = {}

    def keep(tensor: Tensor) -> None:
        if tensor.layout == torch.strided:
            kept[tensor.untyped_storage().data_ptr()] = tensor.detach()

    observations = torch.zeros((rows, network.layout.size), dtype=torch.int8)
    masks = torch.zeros((rows, len(network.rules.actions)), dtype=torch.bool)
    masks[:, 0] = True
    was_training = network.training
    hooks = torch.autograd.graph.saved_tensors_hooks(keep, lambda packed: packed)
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), hooks:
        network.eval()(observations, masks, *network.blank_memory(rows))
    network.train(was_training)
    return [tensor.untyped_storage().nbytes() for tensor in kept.values()]
