"""Sums of a table's rows, on the CPU, for layers whose inputs are mostly zero.

Torch would copy every row that it adds, and that takes longer than all the matrix products.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from meeplezoo.core.compiling import entry
from meeplezoo.core.jit.vectors import BLOCK, filled, load, multiply_add, store

#: For fewer, the calls cost more than the copies that they spare.
_FEWEST_GAMES = 32


class Terms(NamedTuple):
    """A sparse matrix: each term adds a table's row `source`, times `factor`, to a row `target`."""

    targets: NDArray[np.int32]
    sources: NDArray[np.int32]
    factors: NDArray[np.float32]

    @classmethod
    def room_for(cls, count: int) -> "Terms":
        return cls(
            np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.float32)
        )

    def first(self, count: int) -> "Terms":
        return Terms(self.targets[:count], self.sources[:count], self.factors[:count])


def can_sum_sparsely(observations: Tensor) -> bool:
    """An export, a compiler or a tracer must see torch's own operations."""
    is_recorded = torch.compiler.is_compiling() or torch.jit.is_tracing()
    is_usual = observations.is_cpu and observations.dtype == torch.int8
    return is_usual and not is_recorded and len(observations) >= _FEWEST_GAMES


def add_terms(rows: Tensor, table: Tensor, terms: Terms) -> Tensor:
    """In place if `rows` is float32. The terms' indices are not checked."""
    return _AddTerms.apply(rows.float().contiguous(), table.float().contiguous(), terms)


class _AddTerms(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, table: Tensor, terms: Terms) -> Tensor:
        context.terms, context.shape = terms, table.shape
        context.mark_dirty(rows)
        sums, addends = (each.detach().numpy().reshape(-1) for each in (rows, table))
        _add(sums, addends, rows.shape[1], *terms)
        return rows

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        targets, sources, factors = context.terms
        transposed = Terms(sources, targets, factors)
        return gradient, add_terms(gradient.new_zeros(context.shape), gradient, transposed), None


@entry
def _add(rows: Any, table: Any, width: int, targets: Any, sources: Any, factors: Any) -> None:
    in_blocks = width - width % BLOCK
    for term in range(len(factors)):
        target, source, factor = targets[term] * width, sources[term] * width, factors[term]
        for at in range(0, in_blocks, BLOCK):
            total = multiply_add(filled(factor), load(table, source + at), load(rows, target + at))
            store(rows, target + at, total)
        for at in range(in_blocks, width):
            rows[np.uint64(target + at)] += factor * table[np.uint64(source + at)]
