"""Reading the features and links of entities: as dense rows, or on the CPU as sparse terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from meeplezoo.core.compiling import entry
from meeplezoo.core.errors import InputError
from meeplezoo.core.layout import Layout
from meeplezoo.models.layers import linear, working_type
from meeplezoo.models.sparse_sums import Terms, add_terms, can_sum_sparsely

_MOST_LEVELS = 24


class Features(nn.Module):
    """A linear layer over the int8 `columns` of the field `name`.

    A count is read as a number, and also level by level.
    """

    scale: Tensor
    spread: Tensor
    thresholds: Tensor
    #: Inputs of the layer: for 1 in each column as a mere number, and then for each level.
    basis: Tensor

    def __init__(self, layout: Layout, name: str, columns: Layout, width: int) -> None:
        super().__init__()
        self._layout, self._name = layout, name
        is_count = (columns.low == 0) & (columns.high > 1)
        counts = np.minimum(np.minimum(columns.high, np.rint(2 / columns.scale)), _MOST_LEVELS)
        self._levels = np.where(is_count, counts, 0).astype(np.int64)
        levels = [(c, level) for c, count in enumerate(self._levels) for level in range(count)]
        sources, thresholds = np.array(levels).reshape(-1, 2).T
        spread = np.arange(columns.size)[:, None] == sources
        at_levels = spread.T * (thresholds[:, None] + 1)
        basis = np.block(
            [
                [np.diag(columns.scale), np.zeros(spread.shape)],
                [at_levels * columns.scale, at_levels @ spread > thresholds],
            ]
        )
        buffers = {"scale": columns.scale, "spread": spread, "thresholds": -thresholds}
        for key, values in (buffers | {"basis": basis}).items():
            self.register_buffer(key, torch.tensor(values, dtype=torch.float32), persistent=False)
        self.layer = linear(columns.size + len(levels), width, 1.0)

    def forward(self, features: Tensor) -> Tensor:
        return self._weighed(features) + self.layer.bias.to(working_type(features.device))

    def added_to(self, rows: Tensor, observations: Tensor, games: Tensor, places: Tensor) -> Tensor:
        """Those rows of the field, through the layer but for its bias. `rows` may be changed."""
        features = gathered(observations, self._layout, self._name, games, places)
        if not can_sum_sparsely(observations):
            return rows + self._weighed(features)
        terms = Terms.room_for(2 * features.numel() + 1)
        count = _feature_terms(features.numpy(), self._levels, *terms)
        with torch.autocast("cpu", enabled=False):
            return add_terms(rows, self.basis @ self.layer.weight.T, terms.first(count))

    def _weighed(self, features: Tensor) -> Tensor:
        numbers, weight = features.to(working_type(features.device)), self.layer.weight
        # 1 where a count is above a threshold. A product is much quicker than a gather.
        levels = torch.addmm(self.thresholds, numbers, self.spread).clamp_(0, 1)
        as_numbers = weight[:, : len(self.scale)] * self.scale
        weight = torch.cat([as_numbers, weight[:, len(self.scale) :]], 1)
        return nn.functional.linear(torch.cat([numbers, levels], 1), weight)


def gathered(
    observations: Tensor, layout: Layout, name: str, games: Tensor, rows: Tensor
) -> Tensor:
    """Some rows of a field that is a matrix, without a copy of the others."""
    (count, columns), part = layout[name].shape, layout.slices[name]
    if torch.compiler.is_exporting():  # ONNX would make a copy for every row of `unfold`.
        return observations[:, part].reshape(-1, columns).index_select(0, games * count + rows)
    starts = games * observations.shape[1] + rows * columns + part.start
    return observations.flatten().unfold(0, columns, 1).index_select(0, starts)


@entry
def _feature_terms(features: Any, levels: Any, targets: Any, sources: Any, factors: Any) -> int:
    """A term for each count's level, and one for the rest. Branches would be mispredicted."""
    count, columns = 0, features.shape[1]
    for row in range(len(features)):
        before_levels = columns - 1
        for column in range(columns):
            value = features[row, column]
            level = max(0, min(value, levels[column]))
            if levels[column]:
                targets[count], sources[count], factors[count] = row, before_levels + level, 1
                count += level != 0
                before_levels += levels[column]
            targets[count], sources[count], factors[count] = row, column, value - level
            count += value != level
    return count


def link_terms(
    links: NDArray[np.int8], roles: Sequence[slice], games: Any, rows: Any, things: int
) -> tuple[list[NDArray[np.int32]], list[Terms]]:
    """For each role: the rows of the things that have it, and its links to those, as terms.

    :param links: a row for each action, of which each role has some columns.
    :param rows: (games, most), as in `Things`.
    """
    used, found = [], []
    for slots in roles:
        terms = Terms.room_for(len(links) * (slots.stop - slots.start) + 1)
        numbers, own = np.full(things, -1, np.int32), np.empty(things + 1, np.int32)
        count, size = _link_terms(links, slots.start, slots.stop, games, rows, numbers, own, *terms)
        if count < 0:
            raise InputError("an action links to a thing that is not present")
        used.append(own[:size])
        found.append(terms.first(count))
    return used, found


@entry
def _link_terms(
    links: Any,
    start: int,
    stop: int,
    games: Any,
    rows: Any,
    numbers: Any,
    used: Any,
    targets: Any,
    sources: Any,
    factors: Any,
) -> tuple[int, int]:
    count = size = 0
    for action in range(len(links)):
        for slot in range(start, stop):
            targets[count], sources[count] = action, links[action, slot]
            count += links[action, slot] != 0
    for term in range(count):
        game, place = games[targets[term]], sources[term] - 1
        is_there = game < len(rows) and 0 <= place < rows.shape[1]
        if not (is_there and 0 <= rows[game, place] < len(numbers)):
            return -1, 0
        row = rows[game, place]
        is_new = numbers[row] < 0
        used[size], numbers[row] = row, size if is_new else numbers[row]
        size += is_new
        sources[term], factors[term] = numbers[row], 1
    return count, size


def picking(used: Sequence[NDArray[np.int32]], sizes: Sequence[int]) -> Terms:
    """They put each role's things one after another, in a block of rows of its size."""
    firsts = np.cumsum([0, *sizes[:-1]])
    blocks = [first + np.arange(len(own)) for first, own in zip(firsts, used, strict=True)]
    targets = np.concatenate(blocks, dtype=np.int32)
    return Terms(targets, np.concatenate(used), np.ones(len(targets), np.float32))
