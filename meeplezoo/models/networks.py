"""Policy and value networks."""

import inspect
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, one_of, shown, truth, unknown, whole_number

_KINDS_OF_ACTION = 32
_WIDEST, _DEEPEST = 4096, 16
_NETWORKS: dict[str, type["Network"]] = {}


class Network(nn.Module):
    """`forward(observations, masks)` returns logits (games, actions) and values (games).

    Observations are int8, as the environment gives them, and masks are bool. The logits of
    illegal actions are ignored. A value is the reward that the deciding seat can expect.
    """

    kind: ClassVar[str]
    #: Whether it reads observations with hints.
    hints: ClassVar[bool] = False

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.rules = rules
        self.layout = rules.layout(self.hints)
        #: The keyword arguments that `build_network` made it with.
        self.options: dict[str, Any] = {}


def register_network(kind: str, network: type[Network]) -> None:
    """Let `train(network=kind)` build a class of your own, and its checkpoints load."""
    network.kind = kind
    _NETWORKS[kind] = network


def build_network(rules: Rules, kind: str, /, **options: Any) -> Network:
    network_class = _NETWORKS[one_of("network", kind, _NETWORKS)]
    parameters = list(inspect.signature(network_class).parameters.values())[1:]
    chosen = {p.name: p.default for p in parameters if p.default is not p.empty}
    for name in options.keys() - {parameter.name for parameter in parameters}:
        raise unknown(f"option of the {kind} network:", name, chosen)
    network = network_class(rules, **options)
    # Defaults are stored too, so that a checkpoint outlives a change in them.
    network.options = chosen | options
    return network


def _layer(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _trunk(inputs: int, widths: Sequence[int]) -> nn.Sequential:
    if not isinstance(widths, list | tuple) or not 1 <= len(widths) <= _DEEPEST:
        raise InputError(f"widths must list 1 to {_DEEPEST} layer sizes, not {shown(widths)}")
    sizes = [inputs, *(whole_number("a layer's width", width, 1, _WIDEST) for width in widths)]
    trunk = nn.Sequential()
    for before, after in zip(sizes, sizes[1:], strict=False):
        trunk.extend([_layer(before, after), nn.ReLU(inplace=True)])
    return trunk


class MLP(Network):
    """Plain layers over the whole observation."""

    scale: Tensor

    def __init__(self, rules: Rules, widths: Sequence[int] = (256, 128)) -> None:
        super().__init__(rules)
        self.register_buffer("scale", torch.from_numpy(self.layout.scale.copy()), persistent=False)
        self.trunk = _trunk(self.layout.size, widths)
        self.policy = _layer(widths[-1], len(rules.actions), 0.01)
        self.value = _layer(widths[-1], 1, 0.3)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        # Scaling the weights is the same as scaling the input, and much less work.
        first: Any = self.trunk[0]
        hidden = nn.functional.linear(observations.float(), first.weight * self.scale, first.bias)
        hidden = self.trunk[1:](hidden)
        return self.policy(hidden), self.value(hidden).squeeze(1)


class PreviewNetwork(Network):
    """Scores each legal action from its preview, with weights shared by all cells and places.

    A trunk reads the position as a whole, and tells the small scoring network what matters now.

    :param direct: the trunk also adds a logit of its own for each action.
    """

    hints = True
    inputs: Tensor
    scale: Tensor
    preview_scale: Tensor

    def __init__(
        self,
        rules: Rules,
        widths: Sequence[int] = (256, 128),
        action_width: int = 32,
        direct: bool = True,
    ) -> None:
        super().__init__(rules)
        if rules.hints is None:
            raise InputError(f"{rules.name} has no hints, so it needs the mlp network")
        layout, width = self.layout, whole_number("action_width", action_width, 1, _WIDEST)
        entries = np.arange(layout.size)
        inputs = np.concatenate(
            [entries[layout.slices[name]] for name in rules.hints.network_fields]
        )
        self._previews, self._shape = layout.slices["previews"], layout["previews"].shape
        preview_scale = layout.scale[self._previews][: self._shape[1]].copy()
        preview_scale[0] = 0  # The kind is a label, not a quantity.
        for name, values in (
            ("inputs", inputs),
            ("scale", layout.scale[inputs]),
            ("preview_scale", preview_scale),
        ):
            self.register_buffer(name, torch.from_numpy(values), persistent=False)
        self.trunk = _trunk(len(inputs), widths)
        self.value = _layer(widths[-1], 1, 0.3)
        self.policy = (
            _layer(widths[-1], len(rules.actions), 0.01) if truth("direct", direct) else None
        )
        self.context = _layer(widths[-1], width, 0.5)
        self.kinds = nn.Parameter(0.3 * torch.randn(_KINDS_OF_ACTION, width))
        self.features = _layer(self._shape[1], width)
        self.mixing = _layer(width, width)
        self.score = _layer(width, 1, 0.05)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.trunk(observations.index_select(1, self.inputs).float().mul_(self.scale))
        games, actions = masks.nonzero(as_tuple=True)
        previews = observations[:, self._previews].unflatten(1, self._shape)[games, actions]
        each = self.features(previews.float().mul_(self.preview_scale))
        each += self.kinds.index_select(0, previews[:, 0].long())
        each += self.context(hidden).index_select(0, games)
        scores = self.score(self.mixing(each.relu_()).relu_()).squeeze(1)
        logits = self.policy(hidden) if self.policy else hidden.new_zeros(masks.shape)
        logits = logits.flatten().index_add(0, games * masks.shape[1] + actions, scores)
        return logits.view(masks.shape), self.value(hidden).squeeze(1)


register_network("mlp", MLP)
register_network("previews", PreviewNetwork)
