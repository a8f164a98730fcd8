"""A residual convolutional network over the board, which needs no hints."""

import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import whole_number
from meeplezoo.core.planes import NO_CELL, Planes
from meeplezoo.models.layers import linear, precisely, through, trunk_of, working_type
from meeplezoo.models.networks import Network, register_network


class Convolution(nn.Module):
    """3 x 3, channels last in memory. Its weight is a matrix, so that SOAP rotates whole patches."""

    def __init__(self, inputs: int, outputs: int, gain: float) -> None:
        super().__init__()
        self.patch = linear(9 * inputs, outputs, gain)

    def forward(self, board: Tensor) -> Tensor:
        weight = self.patch.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        return nn.functional.conv2d(board, weight, self.patch.bias, padding=1)


class ConvolutionalNetwork(Network):
    """Convolutions read the cells and a trunk reads the rest. Halfway they tell each other.

    An action that names a cell scores that cell's features against a query from the trunk.

    :param rows: read only the first so many. Cells beyond score as those of the last row read.
    """

    site_entries: Tensor
    site_scale: Tensor
    other_entries: Tensor
    other_scale: Tensor
    place_entries: Tensor
    action_sites: Tensor
    action_kinds: Tensor
    names_cell: Tensor

    def __init__(
        self,
        rules: Rules,
        channels: int = 48,
        blocks: int = 4,
        width: int = 192,
        rows: int | None = None,
    ) -> None:
        super().__init__(rules)
        planes = rules.layout(planes=True)
        assert isinstance(planes, Planes)
        all_rows, self._columns = planes.shape[:2]
        self._rows = all_rows if rows is None else whole_number("rows", rows, 1, all_rows)
        whole_number("channels", channels, 1, 512)
        others = np.setdiff1d(np.arange(self.layout.size), planes.site_entries)
        names_cell = planes.action_sites != NO_CELL
        # Actions of one kind, such as a slot's vaults, are numbered in the order of their sites.
        firsts = (np.arange(len(names_cell)) - planes.action_sites) * names_cell
        kinds = np.unique(firsts, return_inverse=True)[1]
        for name, values in {
            "site_entries": planes.site_entries.T,
            "site_scale": self.layout.scale[planes.site_entries[:, 0]],
            "other_entries": others,
            "other_scale": self.layout.scale[others],
            "place_entries": planes.place_entries,
            "action_sites": planes.action_sites * names_cell,
            "action_kinds": kinds,
            "names_cell": names_cell,
        }.items():
            self.register_buffer(name, torch.from_numpy(values.copy()), persistent=False)

        self._sites_move = len(planes.place_entries) > 0
        inputs = len(planes.site_entries) + planes.cells * self._sites_move
        self.trunk = trunk_of(len(others), [width], normalised=True)
        self.stem = Convolution(inputs, channels, 2.0)
        self.place = nn.Parameter(torch.zeros(self._rows * self._columns, channels))
        self.blocks = nn.ModuleList(
            Convolution(channels, channels, 0.7)
            for _ in range(whole_number("blocks", blocks, 1, 64))
        )
        self.to_cells = nn.ModuleList(linear(width, channels, 0.3) for _ in range(2))
        self.from_cells = nn.ModuleList(
            trunk_of(width + 2 * channels, [width], normalised=True) for _ in range(2)
        )
        # The queries also read the inputs directly, such as the colours in a slot.
        self.queries = linear(width + len(others), (int(kinds.max()) + 1) * channels, 0.05)
        self.policy = linear(width, len(rules.actions), 0.01)
        self.value = linear(width, 1, 0.3)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        others = _picked(observations, self.other_entries).to(working_type(observations.device))
        hidden = through(self.trunk, others, self.other_scale)
        board, cells_of_sites = self._board(observations)
        board = self.stem(board.to(hidden.dtype).permute(0, 3, 1, 2))
        board += self.place.to(hidden.dtype).T.unflatten(1, (self._rows, self._columns))
        board += self.to_cells[0](hidden)[..., None, None]
        for depth, block in enumerate(self.blocks):
            active = board.relu()
            board = block(active).add_(board)
            if depth == len(self.blocks) // 2:
                hidden = hidden + self.from_cells[0](_with_pooled(hidden, active))
                board += self.to_cells[1](hidden)[..., None, None]
        board = board.relu()
        hidden = hidden + self.from_cells[1](_with_pooled(hidden, board))

        queries = self.queries(torch.cat([hidden, others * self.other_scale.to(others.dtype)], 1))
        scores = _by_cell(board) @ queries.unflatten(1, (board.shape[1], -1))
        cells, read = cells_of_sites[:, self.action_sites], self._rows * self._columns
        cells = torch.where(cells < read, cells, read - self._columns + cells % self._columns)
        entries = (cells * scores.shape[2] + self.action_kinds).expand(observations.shape[0], -1)
        of_cells = scores.flatten(1).gather(1, entries) * self.names_cell
        return self.policy(hidden).float() + of_cells.float(), precisely(self.value, hidden)

    def _board(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """(games, rows, columns, channels), and the cell of each site."""
        read, sites = self._rows * self._columns, len(self.site_entries)
        cells = torch.arange(sites, device=observations.device)[None]
        if self._sites_move:
            rows, columns = observations[:, self.place_entries].long().chunk(2, 1)
            places = rows * self._columns + columns
            is_here = (places[:, None] == cells[:, :read, None]).float()
            on_cells = is_here @ (_picked(observations, self.site_entries) * self.site_scale)
            board, cells = torch.cat([on_cells, is_here], 2), places
        else:
            board = _picked(observations, self.site_entries[:read]) * self.site_scale
        return board.unflatten(1, (self._rows, self._columns)), cells


def _picked(observations: Tensor, entries: Tensor) -> Tensor:
    return observations.index_select(1, entries.flatten()).unflatten(1, tuple(entries.shape))


def _by_cell(board: Tensor) -> Tensor:
    """(games, cells, channels). Gradients that come back through this stay channels last."""
    return board.permute(0, 2, 3, 1).flatten(1, 2)


def _with_pooled(hidden: Tensor, board: Tensor) -> Tensor:
    highest = nn.functional.max_pool2d(board, list(board.shape[2:])).flatten(1)
    return torch.cat(
        [hidden, _by_cell(board).sum(1) / (board.shape[2] * board.shape[3]), highest], 1
    )


register_network("conv", ConvolutionalNetwork)
