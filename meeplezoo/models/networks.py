"""Policy and value networks."""

import inspect
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, shown, truth, unknown, whole_number
from meeplezoo.core.forms import Form
from meeplezoo.core.system.files import is_json
from meeplezoo.models.layers import WIDEST, linear, precisely, through, trunk_of

_KINDS_OF_ACTION = 32
_ROWS_AT_A_TIME = 512
_LEAK = 0.1
_NETWORKS: dict[str, type["Network"]] = {}


class Network(nn.Module):
    """A torch module that knows its game. A subclass writes `__init__` and `forward`.

    `forward(observations, masks)` takes int8 of (games, `layout.size`) and bool of (games,
    actions). It returns logits of (games, actions) and values of (games). The logits of illegal
    actions mean nothing: `probabilities` masks them. A value is the reward that the deciding seat
    can expect. A dict of further heads may follow the two, for a loss to read.
    """

    kind: ClassVar[str]
    #: Whether it reads observations with hints.
    hints: bool = False
    #: Whether it reads entities, in place of the flat observation.
    entities: bool = False
    #: Above 0, `forward` takes a third argument: what the seat remembers, of (games, memory_size)
    #: and zero at its first decision. It returns the new memory as the head "memory".
    memory_size: int = 0
    #: Set by the algorithm `lookahead`: the value is added to the seat's lead times this.
    lead_weight: float | None = None

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        #: The game's `Rules`.
        self.rules = rules
        self.form = Form(hints=self.hints, entities=self.entities)
        #: The fields of the observations that it gets.
        self.layout = rules.layout(*self.form)
        #: The keyword arguments that `build_network` made it with.
        self.options: dict[str, Any] = {}

    @property
    def has_policy(self) -> bool:
        """False for a network that only values positions, and needs the rules to choose."""
        return self.lead_weight is None

    def blank_memory(self, games: int) -> tuple[Tensor, ...]:
        """The further arguments of `forward` at a seat's first decision."""
        device = next(self.parameters()).device
        return (torch.zeros(games, self.memory_size, device=device),) if self.memory_size else ()

    def layout_hash(self) -> str:
        """Changes whenever the network would misread its inputs."""
        return self.rules.layout_hash(self.hints, self.entities)

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        if inputs and isinstance(inputs[0], Tensor):
            require_width(self, inputs[0].shape[-1])
            if inputs[0].is_floating_point() and inputs[0].frac().any():
                raise InputError("a network reads the game's int8 observations, not scaled ones")
        if self.memory_size and len(inputs) + len(named) < 3:
            raise no_memory("this use")
        outputs = super().__call__(*inputs, **named)
        if inputs and isinstance(inputs[0], Tensor) and not torch.compiler.is_compiling():
            _check_outputs(self, outputs, inputs[0].shape[:-1])
        return outputs

    def probabilities(self, observations: Any, masks: Any) -> Tensor:
        """The policy, zero for illegal actions. Takes arrays or tensors, of one game or many."""
        device = next(self.parameters()).device
        seen, legal = (torch.as_tensor(each, device=device) for each in (observations, masks))
        legal = legal.bool()
        logits = self(torch.atleast_2d(seen), torch.atleast_2d(legal))[0]
        masked = torch.where(legal, logits.view(legal.shape), torch.finfo(logits.dtype).min)
        return masked.softmax(-1) * legal


def _check_outputs(network: Network, outputs: Any, games: tuple[int, ...]) -> None:
    """A wrong shape would otherwise be broadcast, and train on nonsense."""
    forward = f"{type(network).__name__}.forward"
    match outputs:
        case [Tensor(), Tensor()] | [Tensor(), Tensor(), dict()]:
            pass
        case _:
            raise InputError(
                f"{forward} must return two tensors, logits and values, and may add a dict of heads"
            )
    memory = outputs[2].get("memory") if len(outputs) > 2 else None
    if network.memory_size and getattr(memory, "shape", None) != (*games, network.memory_size):
        raise InputError(f"{forward} must return a head 'memory' of the shape (games, memory_size)")
    for name, output, shape, in_words in (
        ("logits", outputs[0], (*games, len(network.rules.actions)), "(games, actions)"),
        ("values", outputs[1], (*games,), "(games,)"),
    ):
        if output.shape != shape:
            raise InputError(
                f"{forward} must return {name} of the shape {in_words}, which here is {shape}, "
                f"not {tuple(output.shape)}"
            )


def no_memory(use: str) -> InputError:
    return InputError(
        f"{use} cannot carry a network's memory. Such a network trains with ppo, plays without "
        "search, and exports to ONNX"
    )


def no_policy(wanted_for: str) -> InputError:
    return InputError(f"{wanted_for} needs a policy, and this network plays by lookahead")


def require_width(network: Network, entries: int) -> None:
    if entries != network.layout.size:
        raise InputError(
            f"this network reads the {network.layout.size:,} entries that {network.rules.name} "
            f"gives with {network.form}, and got {entries:,}"
        )


def require_fit(network: Network, rules: Rules, name: str) -> None:
    """A network plays any version of its game that has the same state, fields and actions."""
    own = network.rules
    if own is not rules and not (
        rules.is_version_of(own.name)
        and rules.state == own.state
        and rules.layout_hash(network.hints, network.entities)
        == own.layout_hash(network.hints, network.entities)
    ):
        raise InputError(f"{name} plays {shown(own.name)}, not {rules.name}")


def register_network(kind: str, network: type[Network]) -> None:
    """Let `train(network=kind)` build a class of your own, and its checkpoints load."""
    network.kind = kind
    _NETWORKS[kind] = network


def build_network(rules: Rules, kind: str, /, **options: Any) -> Network:
    """A new network of a registered kind. `options` go to its `__init__`.

    :raises InputError: for an unknown kind or option.
    """
    if not isinstance(kind, str) or kind not in _NETWORKS:
        advice = "if it is your own, import the module that registers it, as with --load MODULE"
        raise InputError(f"{unknown('network', kind, _NETWORKS)} ({advice})")
    network_class = _NETWORKS[kind]
    parameters = list(inspect.signature(network_class).parameters.values())[1:]
    chosen = {p.name: p.default for p in parameters if p.default is not p.empty}
    for name in options.keys() - {parameter.name for parameter in parameters}:
        raise unknown(f"option of the {kind} network:", name, chosen)
    network = network_class(rules, **options)
    # Defaults are stored too, so that a checkpoint outlives a change in them.
    network.options = {name: value for name, value in chosen.items() if is_json(value)} | options
    return network


def outline_network(rules: Rules, kind: str, options: dict[str, Any]) -> Network:
    """Its shapes alone, which take no memory however large it is."""
    try:
        with torch.device("meta"):
            return build_network(rules, kind, **options)
    except (NotImplementedError, RuntimeError, TypeError):  # A user's may need real tensors.
        with torch.random.fork_rng(devices=[]):
            return build_network(rules, kind, **options)


def _actions_to_score(masks: Tensor) -> Tensor:
    """As flat indices. A GPU scores them all, since counting the legal ones would wait for it."""
    if masks.is_cpu:
        return masks.flatten().nonzero().squeeze(1)
    return torch.arange(masks.numel(), device=masks.device)


class MLP(Network):
    """Plain layers over the whole observation."""

    scale: Tensor

    def __init__(self, rules: Rules, widths: Sequence[int] = (256, 128)) -> None:
        super().__init__(rules)
        self.register_buffer("scale", torch.from_numpy(self.layout.scale.copy()), persistent=False)
        self.trunk = trunk_of(self.layout.size, widths)
        self.policy = linear(widths[-1], len(rules.actions), 0.01)
        self.value = linear(widths[-1], 1, 0.3)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        hidden = through(self.trunk, observations, self.scale)
        return self.policy(hidden).float(), precisely(self.value, hidden)


class PreviewNetwork(Network):
    """Scores each legal action from its preview, with weights shared by all cells and places.

    A trunk reads the position as a whole. It tells the small scoring network what matters now.

    :param direct: the trunk also adds a logit of its own for each action.
    :param query: the trunk also sets the weights of the scoring network's last layer.
    :param normalised: layer norm in the trunk, which keeps its units alive.
    :param leaky: leaky ReLUs in the scoring network, to the same end.
    """

    hints = True
    scale: Tensor
    preview_scale: Tensor
    kinds: Tensor

    def __init__(
        self,
        rules: Rules,
        widths: Sequence[int] = (256, 128),
        action_width: int = 32,
        direct: bool = True,
        query: bool = False,
        normalised: bool = False,
        leaky: bool = False,
    ) -> None:
        super().__init__(rules)
        if rules.hints is None:
            raise InputError(f"{rules.name} has no hints, so it needs the mlp network")
        layout, width = self.layout, whole_number("action_width", action_width, 1, WIDEST)
        self._fields = layout.runs(rules.hints.network_fields)
        self._first_preview = layout.slices["previews"].start
        self._features = layout["previews"].shape[1]
        scale = np.concatenate([layout.scale[run] for run in self._fields])
        preview_scale = np.ones(self._features + _KINDS_OF_ACTION, np.float32)
        preview_scale[: self._features] = layout.scale[self._first_preview :][: self._features]
        preview_scale[0] = 0  # The kind is a label, not a quantity.
        kinds = np.eye(_KINDS_OF_ACTION, dtype=np.int8)
        for name, values in (("scale", scale), ("preview_scale", preview_scale), ("kinds", kinds)):
            self.register_buffer(name, torch.from_numpy(values), persistent=False)
        self.trunk = trunk_of(len(scale), widths, truth("normalised", normalised))
        self.value = linear(widths[-1], 1, 0.3)
        actions = len(rules.actions)
        self.policy = linear(widths[-1], actions, 0.01) if truth("direct", direct) else None
        self.context = linear(widths[-1], width, 0.5)
        self.features = linear(len(preview_scale), width)
        self.mixing = linear(width, width)
        self.bend = nn.LeakyReLU(_LEAK, True) if truth("leaky", leaky) else nn.ReLU(True)
        self.query = linear(widths[-1], width, 0.02) if truth("query", query) else None
        self.score = nn.Linear(width, 1, bias=False)
        nn.init.orthogonal_(self.score.weight, 0.05)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        summary = torch.cat([observations[:, run] for run in self._fields], 1)
        hidden = through(self.trunk, summary, self.scale)
        rows = legal = _actions_to_score(masks)
        # Each new shape would cost oneDNN a compilation.
        if hidden.is_cpu and hidden.dtype != torch.float32:
            rows = nn.functional.pad(legal, (0, -len(legal) % _ROWS_AT_A_TIME))
        games = rows // masks.shape[1]
        previews = self._previews(observations, games, rows - games * masks.shape[1])
        weights = self.features.weight * self.preview_scale
        each = nn.functional.linear(previews.to(hidden.dtype), weights)
        each += (self.context(hidden) + self.features.bias.to(hidden.dtype)).index_select(0, games)
        each = self.bend(self.mixing(self.bend(each)))
        if self.query:
            wanted = self.query(hidden) + self.score.weight.to(hidden.dtype)
            scores = (each * wanted.index_select(0, games)).sum(1)
        else:
            scores = self.score(each).squeeze(1)
        scores = scores[: legal.shape[0]].float()
        logits = self.policy(hidden).float() if self.policy else scores.new_zeros(masks.shape)
        logits = logits.flatten().scatter_add(0, legal, scores)
        return logits.view(masks.shape), precisely(self.value, hidden)

    def _previews(self, observations: Tensor, games: Tensor, actions: Tensor) -> Tensor:
        """Each with its kind, one-hot, after it."""
        if torch.compiler.is_exporting():  # ONNX would make a copy for every row of `unfold`.
            table = observations[:, self.layout.slices["previews"]].reshape(-1, self._features)
            previews = table.index_select(0, games * len(self.rules.actions) + actions)
        else:
            starts = games * observations.shape[1] + actions * self._features + self._first_preview
            previews = observations.flatten().unfold(0, self._features, 1).index_select(0, starts)
        return torch.cat([previews, self.kinds.index_select(0, previews[:, 0].long())], 1)


register_network("mlp", MLP)
register_network("previews", PreviewNetwork)
