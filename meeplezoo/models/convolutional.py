"""A residual convolutional network over the board, which needs no hints."""

import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import whole_number
from meeplezoo.core.planes import NO_CELL, Planes
from meeplezoo.models.layers import linear, precisely, trunk_of, working_type
from meeplezoo.models.networks import Network, register_network


class Convolution(nn.Module):
    """3 x 3, channels last in memory. Its weight is a matrix, so SOAP rotates whole patches."""

    def __init__(self, inputs: int, outputs: int, gain: float) -> None:
        super().__init__()
        self.patch = linear(9 * inputs, outputs, gain)

    def forward(self, board: Tensor) -> Tensor:
        weight = self.patch.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        return nn.functional.conv2d(board, weight, self.patch.bias, padding=1)


class ConvolutionalNetwork(Network):
    """Convolutions read the cells and a trunk reads the rest. Halfway, each feeds the other.

    An action that names a cell scores that cell's features against a query from the trunk. In a
    game with suits, such as Basilica's colours, the same weights read each, and their logits add.

    :param rows: read only the first so many. Cells beyond score as those of the last row read.
    """

    scale: Tensor
    site_entries: Tensor
    suit_entries: Tensor
    other_entries: Tensor
    place_entries: Tensor
    action_sites: Tensor
    action_kinds: Tensor
    names_cell: Tensor

    def __init__(
        self,
        rules: Rules,
        channels: int = 16,
        blocks: int = 5,
        width: int = 128,
        rows: int | None = None,
    ) -> None:
        super().__init__(rules)
        planes = rules.layout(planes=True)
        assert isinstance(planes, Planes)
        all_rows, self._columns = planes.shape[:2]
        self._rows = all_rows if rows is None else whole_number("rows", rows, 1, all_rows)
        self._cells, self._suits = self._rows * self._columns, len(planes.suit_entries)
        self._sites_move = len(planes.place_entries) > 0
        whole_number("channels", channels, 1, 512)
        whole_number("blocks", blocks, 1, 64)
        placed = np.append(planes.site_entries, planes.suit_entries)
        others = np.setdiff1d(np.arange(self.layout.size), placed)
        names_cell = planes.action_sites != NO_CELL
        # Actions of one kind, such as a slot's vaults, are numbered in the order of their sites.
        firsts = (np.arange(len(names_cell)) - planes.action_sites) * names_cell
        kinds = np.unique(firsts, return_inverse=True)[1]
        for name, values in {
            "scale": self.layout.scale,
            "site_entries": planes.site_entries.T[: None if self._sites_move else self._cells],
            "suit_entries": planes.suit_entries,
            "other_entries": others,
            "place_entries": planes.place_entries,
            "action_sites": planes.action_sites * names_cell,
            "action_kinds": kinds,
            "names_cell": names_cell,
        }.items():
            self.register_buffer(name, torch.from_numpy(values.copy()), persistent=False)

        on_cells = len(planes.site_entries) - self._suits + 2 + planes.cells * self._sites_move
        of_suit = planes.suit_entries.shape[1] + 1
        self.trunk = trunk_of(len(others), [width], normalised=True)
        self.suit_trunk = trunk_of(width + of_suit, [width], normalised=True)
        self.stem = Convolution(on_cells, channels, 2.0)
        self.place = nn.Parameter(torch.zeros(self._cells, channels))
        self.blocks = nn.ModuleList(Convolution(channels, channels, 0.7) for _ in range(blocks))
        self.to_cells = nn.ModuleList(linear(width, channels, 0.3) for _ in range(2))
        self.from_cells = nn.ModuleList(
            trunk_of(width + 4 * channels, [width], normalised=True) for _ in range(2)
        )
        self.across_suits = linear(channels, channels, 0.3)
        self.queries = linear(width + of_suit, (int(kinds.max()) + 1) * channels, 0.05)
        self.policy = linear(width, len(rules.actions), 0.01)
        self.value = linear(width, 1, 0.3)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Between the inputs and the heads, there is a row for each suit of each game."""
        seen = (observations * self.scale).to(working_type(observations.device))
        of_suit = nn.functional.pad(_picked(seen, self.suit_entries), (0, 1), value=1).flatten(0, 1)
        hidden = self._for_each_suit(self.trunk(_picked(seen, self.other_entries)))
        hidden = self.suit_trunk(torch.cat([hidden, of_suit], 1))
        board, cells = self._board(seen, observations)
        board = self.stem(board)
        board += self.place.to(hidden.dtype).T.unflatten(1, (self._rows, self._columns))
        board += self.to_cells[0](hidden)[..., None, None]
        for depth, block in enumerate(self.blocks):
            active = board.relu()
            board = block(active).add_(board)
            if depth == len(self.blocks) // 2:
                hidden = hidden + self.from_cells[0](self._with_pooled(hidden, active))
                board += self.to_cells[1](hidden)[..., None, None]
                shared = self.across_suits(self._over_suits(_by_cell(active)))
                board += self._as_board(self._for_each_suit(shared))
        board = board.relu()
        hidden = hidden + self.from_cells[1](self._with_pooled(hidden, board))

        queries = self.queries(torch.cat([hidden, of_suit], 1)).unflatten(1, (board.shape[1], -1))
        scores = self._over_suits((_by_cell(board) @ queries).float())
        hidden = self._over_suits(hidden)
        last_row = self._cells - self._columns + cells % self._columns
        entries = torch.where(cells < self._cells, cells, last_row) * scores.shape[2]
        entries = (entries + self.action_kinds).expand(observations.shape[0], -1)
        of_cells = scores.flatten(1).gather(1, entries) * self.names_cell * self._suits
        return self.policy(hidden).float() + of_cells, precisely(self.value, hidden)

    def _board(self, seen: Tensor, observations: Tensor) -> tuple[Tensor, Tensor]:
        """What the convolutions read, and the cell of each action."""
        on_cells, cells = _picked(seen, self.site_entries), self.action_sites[None]
        if self._sites_move:
            rows, columns = _picked(observations, self.place_entries).long().chunk(2, 1)
            places, every = rows * self._columns + columns, torch.arange(self._cells).to(rows)
            is_here = (places[:, None] == every[:, None]).to(seen.dtype)
            on_cells = torch.cat([is_here @ on_cells, is_here], 2)
            cells = _picked(places, self.action_sites)
        suits, rest = on_cells[..., : self._suits], on_cells[..., self._suits :]
        own = suits.transpose(1, 2).flatten(0, 1)[..., None]
        shared = torch.cat([suits.sum(2, keepdim=True), rest], 2)
        return self._as_board(torch.cat([own, self._for_each_suit(shared)], 2)), cells

    def _as_board(self, by_cell: Tensor) -> Tensor:
        return by_cell.unflatten(1, (self._rows, self._columns)).permute(0, 3, 1, 2)

    def _for_each_suit(self, by_game: Tensor) -> Tensor:
        return by_game[:, None].expand(-1, self._suits, *by_game.shape[1:]).flatten(0, 1)

    def _over_suits(self, by_suit: Tensor) -> Tensor:
        return by_suit.unflatten(0, (-1, self._suits)).sum(1) / self._suits

    def _with_pooled(self, hidden: Tensor, board: Tensor) -> Tensor:
        highest = nn.functional.max_pool2d(board, [self._rows, self._columns]).flatten(1)
        own = torch.cat([_by_cell(board).sum(1) / self._cells, highest], 1)
        return torch.cat([hidden, own, self._for_each_suit(self._over_suits(own))], 1)


def _picked(rows: Tensor, entries: Tensor) -> Tensor:
    return rows.index_select(1, entries.flatten()).view(rows.shape[0], *entries.shape)


def _by_cell(board: Tensor) -> Tensor:
    """(rows, cells, channels). Gradients that come back through this stay channels last."""
    return board.permute(0, 2, 3, 1).flatten(1, 2)


register_network("conv", ConvolutionalNetwork)
