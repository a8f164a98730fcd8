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
from meeplezoo.models.value.inputs import Evaluator, described_evaluator
from meeplezoo.models.value.kernel import WIDEST, FirstLayer, Weights
from meeplezoo.models.value.sparse import SparseBatch, first_layer, halves_of

# A dense layer moves much further in a step of Adam than a table does, and its units would die.
_MIXING_SCALE, _OUTPUT_SCALE = 0.25, 0.1


class ValueNetwork(Network):
    """Values a position for any seat. It has no policy: it plays by lookahead."""

    @property
    def has_policy(self) -> bool:
        return False

    def __init__(
        self, rules: Rules, width: int = 64, part_width: int = 64, mixing_width: int = 64
    ) -> None:
        super().__init__(rules)
        self.evaluator = self.evaluator_of(rules)
        self.lookahead = self.evaluator.lookahead
        self.width = _checked("width", width)
        self.part_width = _checked(
            "part_width", part_width, 0 if self.lookahead.part.size == 0 else BLOCK
        )
        joined, mixed = width + part_width, _checked("mixing_width", mixing_width)
        # The whole position has columns of its own, and others that are added to each part.
        self.whole = nn.Parameter(0.05 * torch.randn(self.lookahead.whole.size, joined))
        self.part = nn.Parameter(0.1 * torch.randn(max(1, self.lookahead.part.size), part_width))
        self.first_bias = nn.Parameter(torch.zeros(joined))
        self.mixing = nn.Linear(joined, mixed)
        self.mixing.weight.data /= _MIXING_SCALE
        # Zero, so that an untrained network plays by the game's own estimate.
        self.output = nn.Parameter(torch.zeros(joined + mixed + 1))

    def evaluator_of(self, rules: Rules) -> Evaluator:
        return described_evaluator(rules)

    def __getstate__(self) -> dict[str, Any]:
        """Without the kernels, so that a copy shares the compiled ones."""
        return {k: v for k, v in vars(self).items() if k not in ("evaluator", "lookahead")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.evaluator = self.evaluator_of(self.rules)
        self.lookahead = self.evaluator.lookahead

    def layout_hash(self) -> str:
        fields = [(f.name, f.shape) for f in (self.lookahead.whole + self.lookahead.part).fields]
        return hashlib.sha256(repr((fields, self.rules.actions)).encode()).hexdigest()[:16]

    def forward(self, *_: Any) -> tuple[Tensor, Tensor]:
        raise no_policy("prediction from an observation")

    def batch_of(
        self,
        records: NDArray[Any],
        rows: NDArray[np.int64],
        random: np.random.Generator,
        spent: SparseBatch | None = None,
    ) -> SparseBatch:
        """A minibatch, from some of the records that the evaluator kept.

        It may take over the memory of a `spent` one, which saves the system clearing new pages.
        """
        return SparseBatch(records, rows)

    def rows_and_bias(self) -> tuple[Tensor, Tensor]:
        """Of the first layer, for the whole position."""
        return self.whole, self.first_bias

    def values(self, batch: SparseBatch) -> Tensor:
        rows, bias = self.rows_and_bias()
        joined = first_layer(batch, rows, self.part, bias)
        units = torch.cat([joined, (_MIXING_SCALE * self.mixing(joined)).relu()], 1)
        estimates = torch.from_numpy(batch.records["estimate"][batch.rows]).to(units.device)
        return estimates + _OUTPUT_SCALE * (units @ self.output[:-1] + self.output[-1])

    def compiled_weights(self) -> Weights:
        """A copy, on the CPU."""
        if type(self).values is not ValueNetwork.values or type(self.mixing) is not nn.Linear:
            raise InputError(
                f"{type(self).__name__} changes the layers of ValueNetwork, and lookahead would "
                "still play by the usual ones, which it runs in compiled code. To search with "
                "layers of your own, subclass Network and use the algorithm alphazero"
            )
        rows, bias = self.rows_and_bias()
        first = rows, self.part, bias, halves_of(self.part_width)
        return Weights(
            first=FirstLayer(*map(_aligned, first)),
            mixing=_aligned(_MIXING_SCALE * self.mixing.weight.T),
            mixing_bias=_aligned(_MIXING_SCALE * self.mixing.bias),
            output=_aligned(_OUTPUT_SCALE * self.output),
        )


def _checked(name: str, width: Any, least: int = BLOCK) -> int:
    if whole_number(name, width, least, WIDEST) % BLOCK:
        raise InputError(f"{name} must be a multiple of {BLOCK}, not {width}")
    return width


def _aligned(tensor: Tensor) -> NDArray[np.float32]:
    """Torch's own memory begins on a cache line, so no vector straddles two."""
    return torch.empty(tensor.shape).copy_(tensor.detach()).numpy()


register_network("value", ValueNetwork)
