"""An ONNX export as a network. It needs none of its author's code, and runs none."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from meeplezoo.core.batch import Batch
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, optional, shown
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import parse_json, read_bytes
from meeplezoo.models.checkpoint import Checkpoint, checked_options, rules_of
from meeplezoo.models.export import EXPORT_FORMAT, ONNX_PREFIX
from meeplezoo.models.networks import Network
from meeplezoo.models.tensors import MAX_BYTES

_MOST_REMEMBERED = 1 << 20


class OnnxNetwork(Network):
    kind = "onnx"

    def __init__(self, rules: Rules, content: bytes, about: Document) -> None:
        self.hints, self.entities = about.flag("hints"), about.flag("entities")
        super().__init__(rules)
        runtime, self._name = optional("onnxruntime", "onnx"), about.name
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors have no closer base class.
            raise InputError(f"{self._name} cannot be run: {error}") from None
        for each in self._session.get_inputs():
            if each.name == "memory":
                self.memory_size = size = each.shape[-1]
                about.require(size in range(1, _MOST_REMEMBERED), "its memory has no usable size")
        #: It stands for the weights, wherever results or records tell agents apart by those.
        digest = torch.tensor(list(hashlib.sha256(content).digest()))
        self.digest = nn.Parameter(digest, requires_grad=False)

    def forward(self, observations: Tensor, masks: Tensor, *memory: Tensor) -> Any:
        tensors = observations, masks.to(torch.int8), *memory
        names = zip(("observation", "action_mask", "memory"), tensors, strict=False)
        wanted = ["logits", "value", *["next_memory"] * len(memory)]
        try:
            outputs = self._session.run(wanted, {name: each.numpy() for name, each in names})
            logits, values, *remembered = (torch.from_numpy(each).float() for each in outputs)
        except Exception as error:
            raise InputError(f"{self._name} cannot be run: {error}") from None
        return logits, values, dict(zip(["memory"], remembered, strict=False))


def load_onnx(path: Path, rules: Rules) -> Checkpoint:
    onnx, name = optional("onnx", "onnx"), f"ONNX file {path}"
    content = read_bytes(path, "ONNX file", MAX_BYTES)
    try:
        model = onnx.load_model_from_string(content)
    except Exception:
        raise InputError(f"{name} is cut off, or is not ONNX") from None
    about = _about(model, name)
    trained_on = rules_of(about, rules)
    # An operator from outside the standard may open whatever file its attributes name.
    known_domains = {"", "ai.onnx", *(function.domain for function in model.functions)}
    for part in _parts_of(model):
        if isinstance(part, onnx.TensorProto):
            is_inside = part.data_location != part.EXTERNAL and not part.external_data
            about.require(is_inside, "it refers to other files, and an agent must be one file")
        elif isinstance(part, onnx.NodeProto):
            is_standard = part.domain in known_domains and "microsoft" not in part.domain
            about.require(is_standard, f"its operator {shown(part.op_type)} is not standard")

    network = OnnxNetwork(trained_on, content, about).eval()
    about.require(
        about.get("layout", network.layout_hash()) == network.layout_hash(),
        f"it was trained on other observations or actions than those of {trained_on.name}",
    )
    options = checked_options(about, trained_on)
    trial = Batch(trained_on.setup(**options), 2, 0, **network.form._asdict()).observe()
    network(*map(torch.from_numpy, trial), *network.blank_memory(2))
    return Checkpoint(network, options, about.integer("steps", 0, 2**62))


def _about(model: Any, name: str) -> Document:
    """Exports once said only their format, their game and whether they read hints."""
    said = {
        each.key.removeprefix(ONNX_PREFIX): each.value
        for each in model.metadata_props
        if each.key.startswith(ONNX_PREFIX)
    }
    if not said:
        raise InputError(f"{name} does not say which game it plays; write it with meeplezoo export")
    fields: dict[str, Any] = {"options": {}, "steps": 0} | said
    for key in said.keys() & {"format", "hints", "entities", "steps", "options"}:
        fields[key] = parse_json(said[key] if key == "options" else said[key].lower(), name)
    about = Document(fields, name)
    about.check_format(EXPORT_FORMAT)
    return about


def _parts_of(message: Any) -> Iterator[Any]:
    """Every message inside a protocol buffer, which holds graphs within graphs."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts_of(part)
