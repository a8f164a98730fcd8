"""Layers that read entities, in any game. They work only on what is present and what is legal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from meeplezoo.core.entities import Entities
from meeplezoo.core.errors import InputError
from meeplezoo.core.layout import Field, Layout
from meeplezoo.models.entity_inputs import Features, gathered, link_terms, picking
from meeplezoo.models.layers import linear, working_type
from meeplezoo.models.networks import Network
from meeplezoo.models.sparse_sums import add_terms, can_sum_sparsely

_ROWS_AT_A_TIME = 512
_LEAK = 0.1


class Things(NamedTuple):
    """The things of one set that are present in a batch of games, a row each."""

    #: (things, width)
    vectors: Tensor
    #: The game of each row.
    games: Tensor
    #: (games, most): the row of each thing. It means nothing for an absent one.
    rows: Tensor


class EntityEncoder(nn.Module):
    """`encoder(observations)` gives the `Things` of each set, and a summary of each game.

    A thing passes two layers that its set shares, and sees the table's features too. The summary
    has those features, and the sum of each set. Its length is `summary_size`.

    :param network: the one that it is a part of. It must read entities.
    :param width: of each thing's vector.
    """

    def __init__(self, network: Network, width: int = 64) -> None:
        super().__init__()
        self.entities = entities = _entities_of(network)
        self.table = Features(entities, "table", entities.columns["table"], 2 * width)
        self.first: Any = nn.ModuleList(
            Features(entities, name, entities.columns[name], width) for name in entities.sets
        )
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
            each = (context + first.layer.bias).index_select(0, games)
            each = second(first.added_to(each, observations, games, places).relu_()).relu_()
            each, games = _first(each, count), games[:count]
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

    :param network: the one that it is a part of.
    :param context_size: `context` is any (games, `context_size`) tensor, such as a trunk's output.
    :param width: that of the `EntityEncoder`.
    """

    link_sets: Tensor
    link_roles: Tensor

    def __init__(self, network: Network, context_size: int, width: int = 64) -> None:
        super().__init__()
        self.entities = entities = _entities_of(network)
        self.layout = network.layout
        self.features = Features(entities, "actions", entities.columns["actions"], width)
        self.previews = None
        if network.hints:
            self.previews = Features(self.layout, "previews", _previews_of(self.layout), width)
        self._roles = {
            name: [role for role, (target, _) in entities.roles.items() if target == name]
            for name in dict(entities.roles.values())
        }
        self.linked: Any = nn.ModuleList(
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
        inputs = [layer for layer in (self.features, self.previews) if layer]
        each = self.context(context) + sum(layer.layer.bias for layer in inputs)
        each = each.index_select(0, games)
        for layer in inputs:
            each = layer.added_to(each, observations, games, actions)
        add_links = self._add_links_sparsely if can_sum_sparsely(observations) else self._add_links
        each = add_links(each, observations, games[:count], actions[:count], things)
        bend = nn.functional.leaky_relu_
        each = bend(self.mixing(bend(each, _LEAK)), _LEAK)
        scores = (each * self.query(context).index_select(0, games)).sum(1)[:count].float()
        legal = (games * masks.shape[1] + actions)[:count]
        return scores.new_zeros(masks.shape).flatten().scatter(0, legal, scores).view(masks.shape)

    def _add_links(
        self,
        each: Tensor,
        observations: Tensor,
        games: Tensor,
        actions: Tensor,
        things: Mapping[str, Things],
    ) -> Tensor:
        """Every thing passes the matrix of every role, and each link picks one of the results."""
        links = gathered(observations, self.entities, "links", games, actions)
        starts: list[Tensor] = []
        vectors, first, columns = [], 0, []
        for (name, roles), layer in zip(self._roles.items(), self.linked, strict=True):
            by_role = layer(things[name].vectors).view(-1, layer.in_features)
            columns.append(sum(each.shape[1] for each in starts))
            starts.append(first + len(roles) * things[name].rows)
            vectors.append(by_role)
            first = first + by_role.shape[0]
        targets, slots = (links != 0).nonzero(as_tuple=True)
        places = links[targets, slots].long() - 1 + slots.new_tensor(columns)[self.link_sets[slots]]
        rows = torch.cat(starts, 1)[games[targets], places] + self.link_roles[slots]
        return each.index_add_(0, targets, torch.cat(vectors).index_select(0, rows).to(each.dtype))

    def _add_links_sparsely(
        self,
        each: Tensor,
        observations: Tensor,
        games: Tensor,
        actions: Tensor,
        things: Mapping[str, Things],
    ) -> Tensor:
        """The same, but a thing passes only the matrices of the roles that it has."""
        links = gathered(observations, self.entities, "links", games, actions).numpy()
        columns = self.entities.columns["links"].slices
        for (name, roles), layer in zip(self._roles.items(), self.linked, strict=True):
            vectors, _, rows = things[name]
            slots = [columns[role] for role in roles]
            used, found = link_terms(links, slots, games.numpy(), rows.numpy(), len(vectors))
            sizes = [len(own) + _padding(len(own), vectors.device) for own in used]
            picked = vectors.new_zeros((sum(sizes), vectors.shape[1]))
            parts = add_terms(picked, vectors, picking(used, sizes)).split(sizes)
            for part, matrix, terms in zip(
                parts, layer.weight.chunk(len(roles)), found, strict=True
            ):
                each = add_terms(each, nn.functional.linear(part, matrix), terms)
        return each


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
    if padding := _padding(found.shape[0], found.device):
        games, places = nn.functional.pad(found, (0, 0, 0, padding)).unbind(1)
    else:
        games, places = found.unbind(1)
    return games.contiguous(), places, found.shape[0]


def _padding(rows: int, device: torch.device) -> int:
    """In bfloat16 on a CPU, each new shape would cost oneDNN a compilation."""
    is_plain = device.type != "cpu" or working_type(device) == torch.float32
    return 0 if is_plain else -rows % _ROWS_AT_A_TIME


def _first(rows: Tensor, count: int) -> Tensor:
    """A slice of all the rows would still cost its gradient a copy."""
    return rows if working_type(rows.device) == torch.float32 else rows[:count]
