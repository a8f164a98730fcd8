"""A small value network over sparse inputs. `value_kernel` runs it in compiled code.

It is a cousin of chess engines' NNUE: the first layer is a sum of a few rows of a table. Each part
of a position, such as an area or a rival, goes through one shared layer, and those are pooled.
"""

import hashlib
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.jit.vectors import BLOCK
from meeplezoo.models.networks import Network, no_policy, register_network
from meeplezoo.models.sparse import SparseBatch, sum_rows
from meeplezoo.models.value_inputs import lookahead_of
from meeplezoo.models.value_kernel import WIDEST, Weights

# A dense layer moves much further in a step of Adam than a table does, and its units would die.
_MIXING_SCALE, _OUTPUT_SCALE = 0.25, 0.1


class ValueNetwork(Network):
    """Values a position for any seat. It has no policy: it plays by lookahead."""

    has_policy = False

    def __init__(
        self, rules: Rules, width: int = 64, part_width: int = 64, mixing_width: int = 64
    ) -> None:
        super().__init__(rules)
        self.lookahead = lookahead_of(rules)
        self.width, self.part_width = _checked("width", width), _checked("part_width", part_width)
        joined, mixed = width + part_width, _checked("mixing_width", mixing_width)
        # The whole position has columns of its own, and others that are added to each part.
        self.whole = nn.Parameter(0.05 * torch.randn(self.lookahead.whole.size, joined))
        self.part = nn.Parameter(0.1 * torch.randn(max(1, self.lookahead.part.size), part_width))
        self.first_bias = nn.Parameter(torch.zeros(joined))
        self.mixing = nn.Linear(joined, mixed)
        self.mixing.weight.data /= _MIXING_SCALE
        # Zero, so that an untrained network plays by the game's own estimate.
        self.output = nn.Parameter(torch.zeros(joined + mixed + 1))

    def layout_hash(self) -> str:
        fields = [(f.name, f.shape) for f in (self.lookahead.whole + self.lookahead.part).fields]
        return hashlib.sha256(repr((fields, self.rules.actions)).encode()).hexdigest()[:16]

    def forward(self, *_: Any) -> tuple[Tensor, Tensor]:
        raise no_policy("prediction from an observation")

    def values(self, batch: SparseBatch) -> Tensor:
        first = sum_rows(self.whole, *batch.whole) + self.first_bias
        whole, context = first.split([self.width, self.part_width], 1)
        parts = (
            (sum_rows(self.part, *batch.parts) + context.index_select(0, batch.owners))
            .relu()
            .square()
        )
        plain, scaled = parts.chunk(2, 1)
        parts = torch.cat([plain, scaled * batch.sizes.unsqueeze(1)], 1)
        joined = torch.cat(
            [whole.relu().square(), torch.zeros_like(context).index_add(0, batch.owners, parts)], 1
        )
        units = torch.cat([joined, (_MIXING_SCALE * self.mixing(joined)).relu()], 1)
        return batch.estimates + _OUTPUT_SCALE * (units @ self.output[:-1] + self.output[-1])

    def compiled_weights(self) -> Weights:
        """A copy, on the CPU."""
        halves = torch.eye(2).repeat_interleave(self.part_width // 2, 1)
        tensors = (
            self.whole,
            self.part,
            _MIXING_SCALE * self.mixing.weight.T,
            self.first_bias,
            _MIXING_SCALE * self.mixing.bias,
        )
        return Weights(*(_aligned(t) for t in (*tensors, _OUTPUT_SCALE * self.output, halves)))


def _checked(name: str, width: Any) -> int:
    if whole_number(name, width, BLOCK, WIDEST) % BLOCK:
        raise InputError(f"{name} must be a multiple of {BLOCK}, not {width}")
    return width


def _aligned(tensor: Tensor) -> NDArray[np.float32]:
    """Torch's own memory begins on a cache line, so no vector straddles two."""
    return torch.empty(tensor.shape).copy_(tensor.detach()).numpy()


register_network("value", ValueNetwork)
