"""Layers that read entities, in any game. They work only on what is present and what is legal."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.core.entities import Entities
from meeplezoo.core.errors import InputError
from meeplezoo.core.layout import Field, Layout
from meeplezoo.models.layers import linear, working_type
from meeplezoo.models.networks import Network

_ROWS_AT_A_TIME = 512
_MOST_LEVELS = 24
_LEAK = 0.1


class Things(NamedTuple):
    """The things of one set that are present in a batch of games, a row each."""

    vectors: Tensor
    #: The game of each row.
    games: Tensor
    #: (games, most): the row of each thing. It means nothing for an absent one.
    rows: Tensor


class Features(nn.Module):
    """A linear layer over int8 features. A count is read as a number, and also level by level."""

    scale: Tensor
    spread: Tensor
    thresholds: Tensor

    def __init__(self, columns: Layout, width: int) -> None:
        super().__init__()
        is_count = (columns.low == 0) & (columns.high > 1)
        counts = np.minimum(np.minimum(columns.high, np.rint(2 / columns.scale)), _MOST_LEVELS)
        levels = [(c, level) for c in np.flatnonzero(is_count) for level in range(int(counts[c]))]
        sources, thresholds = np.array(levels).reshape(-1, 2).T
        spread = np.arange(columns.size)[:, None] == sources
        buffers = {"scale": columns.scale, "spread": spread, "thresholds": -thresholds}
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        self.layer = linear(columns.size + len(levels), width, 1.0)

    def forward(self, features: Tensor) -> Tensor:
        numbers, weight = features.to(working_type(features.device)), self.layer.weight
        # 1 where a count is above a threshold. A product is much quicker than a gather.
        levels = torch.addmm(self.thresholds, numbers, self.spread).clamp_(0, 1)
        as_numbers = weight[:, : len(self.scale)] * self.scale
        weight = torch.cat([as_numbers, weight[:, len(self.scale) :]], 1)
        return nn.functional.linear(torch.cat([numbers, levels], 1), weight, self.layer.bias)


class EntityEncoder(nn.Module):
    """`encoder(observations)` gives the `Things` of each set, and a summary of each game.

    A thing passes two layers that its set shares, and sees the table's features too. The summary
    has those features, and the sum of each set. Its length is `summary_size`.
    """

    def __init__(self, network: Network, width: int = 64) -> None:
        super().__init__()
        self.entities = entities = _entities_of(network)
        self.table = Features(entities.columns["table"], 2 * width)
        self.first = nn.ModuleList(Features(entities.columns[n], width) for n in entities.sets)
        self.second = nn.ModuleList(linear(width, width) for _ in entities.sets)
        self.summary_size = width * (1 + len(entities.sets))

    def forward(self, observations: Tensor) -> tuple[dict[str, Things], Tensor]:
        fields, things = self.entities.slices, {}
        table, context = self.table(observations[:, fields["table"]]).chunk(2, dim=1)
        summary = [table.relu()]
        for (name, most), first, second in zip(
            self.entities.sets.items(), self.first, self.second, strict=True
        ):
            present = observations[:, fields[f"{name}_present"]] != 0
            games, places, count = _rows_where(present)
            each = first(_gathered(observations, self.entities, name, games, places))
            each = second((each + context.index_select(0, games)).relu_()).relu_()
            each, games = each[:count], games[:count]
            summary.append(
                torch.zeros_like(table).index_add_(0, games, each) / min(most, 16) ** 0.5
            )
            rows = present.flatten().cumsum(0).view(present.shape) - 1
            things[name] = Things(each, games, rows)
        return things, torch.cat(summary, 1)


class ActionScorer(nn.Module):
    """`scorer(observations, masks, things, context)` gives the logits.

    A legal action adds up its own features, the things that it touches, with a matrix for each
    role, and the context. It passes one more layer, and is scored against a query from the context.
    With hints, it also reads its preview.
    """

    link_sets: Tensor
    link_roles: Tensor

    def __init__(self, network: Network, context_size: int, width: int = 64) -> None:
        super().__init__()
        self.entities = entities = _entities_of(network)
        self.layout = network.layout
        self.features = Features(entities.columns["actions"], width)
        self.previews = Features(_previews_of(network.layout), width) if network.hints else None
        self._roles = {
            name: [role for role, (target, _) in entities.roles.items() if target == name]
            for name in dict(entities.roles.values())
        }
        self.linked = nn.ModuleList(
            nn.Linear(width, width * len(roles), bias=False) for roles in self._roles.values()
        )
        columns = [(role, target) for role, (target, n) in entities.roles.items() for _ in range(n)]
        link_sets = [list(self._roles).index(target) for _, target in columns]
        link_roles = [self._roles[target].index(role) for role, target in columns]
        self.register_buffer("link_sets", torch.tensor(link_sets), persistent=False)
        self.register_buffer("link_roles", torch.tensor(link_roles), persistent=False)
        self.context = linear(context_size, width, 0.5)
        self.mixing = linear(width, width)
        self.query = linear(context_size, width, 0.02)
        nn.init.normal_(self.query.bias, std=0.01)

    def forward(
        self, observations: Tensor, masks: Tensor, things: Mapping[str, Things], context: Tensor
    ) -> Tensor:
        games, actions, count = _rows_where(masks)
        each = self.features(_gathered(observations, self.entities, "actions", games, actions))
        if self.previews:
            each += self.previews(_gathered(observations, self.layout, "previews", games, actions))
        each += self.context(context).index_select(0, games)
        links = _gathered(observations, self.entities, "links", games[:count], actions[:count])
        each.index_add_(0, *self._linked(links, games, things))
        bend = nn.functional.leaky_relu_
        each = bend(self.mixing(bend(each, _LEAK)), _LEAK)
        scores = (each * self.query(context).index_select(0, games)).sum(1)[:count].float()
        legal = (games * masks.shape[1] + actions)[:count]
        return scores.new_zeros(masks.shape).flatten().scatter(0, legal, scores).view(masks.shape)

    def _linked(
        self, links: Tensor, games: Tensor, things: Mapping[str, Things]
    ) -> tuple[Tensor, Tensor]:
        """For each link: the row of its action, and what its thing adds in that role."""
        starts: list[Tensor] = []
        vectors, first, columns = [], 0, []
        for (name, roles), layer in zip(self._roles.items(), self.linked, strict=True):
            by_role = layer(_padded(things[name].vectors)).view(-1, layer.in_features)
            columns.append(sum(each.shape[1] for each in starts))
            starts.append(first + len(roles) * things[name].rows)
            vectors.append(by_role)
            first = first + by_role.shape[0]
        actions, slots = (links != 0).nonzero(as_tuple=True)
        places = links[actions, slots].long() - 1 + slots.new_tensor(columns)[self.link_sets[slots]]
        rows = torch.cat(starts, 1)[games[actions], places] + self.link_roles[slots]
        return actions, torch.cat(vectors).index_select(0, rows)


def _entities_of(network: Network) -> Entities:
    if not network.entities or network.rules.entities is None:
        raise InputError(f"set `entities = True` on {type(network).__name__}, to use these layers")
    return network.rules.entities


def _previews_of(layout: Layout) -> Layout:
    """The columns of the hints' previews. The first is a kind, which is read level by level."""
    scales = layout.scale[layout.slices["previews"]][: layout["previews"].shape[1]]
    kind = Field("kind", high=31)
    others = (Field(str(n), (), "", 127, -127, round(1 / s)) for n, s in enumerate(scales[1:]))
    return Layout([kind, *others])


def _rows_where(flags: Tensor) -> tuple[Tensor, Tensor, int]:
    """The two indices of each true entry, padded with zeros, and how many are real."""
    found = flags.nonzero()
    games, places = _padded(found).unbind(1)
    return games.contiguous(), places, found.shape[0]


def _padded(rows: Tensor) -> Tensor:
    """In bfloat16 on a CPU, each new shape would cost oneDNN a compilation."""
    if not rows.is_cpu or working_type(rows.device) == torch.float32:
        return rows
    return nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROWS_AT_A_TIME))


def _gathered(
    observations: Tensor, layout: Layout, name: str, games: Tensor, rows: Tensor
) -> Tensor:
    """Some rows of a field that is a matrix, without a copy of the others."""
    (count, columns), part = layout[name].shape, layout.slices[name]
    if torch.compiler.is_exporting():  # ONNX would make a copy for every row of `unfold`.
        return observations[:, part].reshape(-1, columns).index_select(0, games * count + rows)
    starts = games * observations.shape[1] + rows * columns + part.start
    return observations.flatten().unfold(0, columns, 1).index_select(0, starts)
