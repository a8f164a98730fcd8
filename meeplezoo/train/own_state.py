"""An algorithm's own state, such as a replay buffer, as bytes that hold no pickle.

There are three parts: an outline in JSON, and the arrays and the tensors that the outline refers
to, each as safetensors.
"""

import json
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from safetensors import SafetensorError

from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.system.files import parse_json

STATE_FORMAT = 1
_OUTLINE, _ARRAYS, _TENSORS = "json", "arrays", "tensors"
_PLAIN = (type(None), bool, int, float, str)


class OwnState:
    """The attributes `names` of `owner`."""

    def __init__(self, owner: object, names: tuple[str, ...]) -> None:
        if not isinstance(names, tuple | list) or not all(isinstance(n, str) for n in names):
            raise InputError(f"saved must be a tuple of attributes' names, not {shown(names)}")
        self._owner, self._names = owner, names

    def size(self) -> int:
        """In bytes. It also refuses what could not be saved."""
        leaves = _Leaves()
        self._outline(leaves)
        held: list[Any] = [*leaves.arrays.values(), *leaves.tensors.values()]
        return sum(leaf.nbytes for leaf in held)

    def encode(self) -> dict[str, bytes]:
        if not self._names:
            return {}
        leaves = _Leaves()
        outline = {"format": STATE_FORMAT, "attributes": self._outline(leaves)}
        arrays = {key: np.asarray(array, order="C") for key, array in leaves.arrays.items()}
        # Copies, since safetensors refuses tensors that share their memory.
        tensors = {key: each.cpu().contiguous().clone() for key, each in leaves.tensors.items()}
        return {
            _OUTLINE: json.dumps(outline).encode(),
            _ARRAYS: safetensors.numpy.save(arrays),
            _TENSORS: safetensors.torch.save(tensors),
        }

    def _outline(self, leaves: "_Leaves") -> dict[str, Any]:
        outline = {}
        for name in self._names:
            if not hasattr(self._owner, name):
                raise InputError(f"saved names {name}, which __init__ does not set")
            value = getattr(self._owner, name)
            outline[name] = leaves.take(value.state_dict() if _keeps_itself(value) else value, name)
        return outline

    def restore(self, parts: dict[str, bytes], source: str) -> None:
        stored: dict[str, Any] = {}
        if parts:
            device = next(self._owner.network.parameters()).device  # type: ignore[attr-defined]
            stored = _decode(parts, source, device)
        if stored.keys() != set(self._names):
            raise InputError(
                f"{source} holds the attributes {sorted(stored)}, "
                f"and the algorithm now saves {sorted(self._names)}"
            )
        for name, value in stored.items():
            if _keeps_itself(live := getattr(self._owner, name)):
                live.load_state_dict(value)
            else:
                setattr(self._owner, name, value)


def _keeps_itself(value: Any) -> bool:
    return hasattr(value, "state_dict") and hasattr(value, "load_state_dict")


class _Leaves:
    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.tensors: dict[str, torch.Tensor] = {}

    def take(self, value: Any, place: str) -> Any:
        """The outline of a value: a plain one as it is, and any other as [kind, content]."""
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            key = str(len(self.arrays))
            self.arrays[key] = np.asarray(value)
            return ["array" if isinstance(value, np.ndarray) else "scalar", key]
        if isinstance(value, torch.Tensor) and not isinstance(value, torch.nn.Parameter):
            key = str(len(self.tensors))
            self.tensors[key] = value.detach()
            return ["tensor" if value.is_cpu else "tensor on device", key]
        if type(value) in _PLAIN:
            return value
        # Other containers would come back as these, without their limits, defaults or names.
        if type(value) in (dict, OrderedDict):
            pairs = [
                [self.take(k, place), self.take(v, f"{place}[{k!r}]")] for k, v in value.items()
            ]
            return ["dict", pairs]
        if type(value) in (list, tuple):
            return [type(value).__name__, [self.take(each, f"{place}[...]") for each in value]]
        raise InputError(
            f"{place} cannot be saved: it is of the type {type(value).__name__}. Use arrays of "
            "numbers, tensors, numbers, text, dicts, lists and tuples, or an attribute with the "
            "methods state_dict and load_state_dict"
        )


def _decode(parts: Mapping[str, bytes], source: str, device: torch.device) -> dict[str, Any]:
    def rebuilt(outline: Any) -> Any:
        if not isinstance(outline, list):
            return outline
        match outline:
            case ["array", key]:
                return arrays[key].copy()
            case ["scalar", key]:
                return arrays[key][()]
            case ["tensor", key]:
                return tensors[key]
            case ["tensor on device", key]:
                return tensors[key].to(device)
            case ["dict", pairs]:
                return {rebuilt(key): rebuilt(value) for key, value in pairs}
            case ["list", entries]:
                return [rebuilt(entry) for entry in entries]
            case ["tuple", entries]:
                return tuple(rebuilt(entry) for entry in entries)
        raise KeyError(outline)

    document = Document(parse_json(parts.get(_OUTLINE, b""), source), source)
    document.check_format(STATE_FORMAT)
    try:
        arrays = safetensors.numpy.load(parts[_ARRAYS])
        tensors = safetensors.torch.load(parts[_TENSORS])
        return {name: rebuilt(each) for name, each in document.get("attributes").items()}
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{source}: the algorithm's own state is damaged") from None
