"""An algorithm's own state, such as a replay buffer, as bytes that hold no pickle.

There are three parts: an outline in JSON, and the arrays and the tensors that the outline refers
to, each as safetensors.
"""

import json
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from safetensors import SafetensorError

from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import parse_json

#: Format 1 does not list what was replaced.
STATE_FORMAT = 2
_OUTLINE, _ARRAYS, _TENSORS = "json", "arrays", "tensors"
_PLAIN = (type(None), bool, int, float, str)


class OwnState:
    """The attributes `names` of `owner`, which has just been made.

    What `__init__` made and the algorithm has only changed in place is restored in place, since an
    optimiser or a view may refer to it.
    """

    def __init__(self, owner: object, names: tuple[str, ...], device: torch.device) -> None:
        if not isinstance(names, tuple | list) or not all(isinstance(n, str) for n in names):
            raise InputError(f"saved must be a tuple of attributes' names, not {shown(names)}")
        for name in names:
            if not hasattr(owner, name):
                raise InputError(f"saved names {name}, which __init__ does not set")
        self._owner, self._names, self._device = owner, names, device
        self._originals = self._mutable_parts()

    def _mutable_parts(self) -> dict[str, Any]:
        named = ((getattr(self._owner, name), name) for name in self._names)
        return dict(part for value, name in named for part in _mutable_parts(value, name))

    def size(self) -> int:
        """In bytes. It also refuses what could not be saved."""
        leaves = _Leaves()
        self._outline(leaves)
        held: list[Any] = [*leaves.arrays.values(), *leaves.tensors.values()]
        return sum(leaf.nbytes for leaf in held)

    def encode(self) -> dict[str, bytes]:
        if not self._names:
            return {}
        leaves, now = _Leaves(), self._mutable_parts()
        outline = {
            "format": STATE_FORMAT,
            "attributes": self._outline(leaves),
            "replaced": [at for at, part in self._originals.items() if now.get(at) is not part],
        }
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
            value = getattr(self._owner, name)
            if _keeps_itself(value):  # It puts its own tensors where they belong.
                outline[name] = leaves.take(value.state_dict(), name, None)
            else:
                outline[name] = leaves.take(value, name, self._device)
        return outline

    def restore(self, parts: dict[str, bytes], source: str) -> None:
        stored, replaced = _decode(parts, source, self._device) if parts else ({}, set())
        if stored.keys() != set(self._names):
            raise InputError(
                f"{source} holds the attributes {sorted(stored)}, "
                f"and the algorithm now saves {sorted(self._names)}"
            )
        for name, value in stored.items():
            if _keeps_itself(live := getattr(self._owner, name)):
                live.load_state_dict(value)
            else:
                setattr(self._owner, name, self._restored(value, name, replaced))

    def _restored(self, value: Any, place: str, replaced: set[str]) -> Any:
        if isinstance(value, dict):
            value = {k: self._restored(v, f"{place}[{k!r}]", replaced) for k, v in value.items()}
        elif isinstance(value, list | tuple):
            parts = (self._restored(v, f"{place}[{k}]", replaced) for k, v in enumerate(value))
            value = type(value)(parts)
        original = self._originals.get(place)
        if not isinstance(original, type(value)):
            return value
        if isinstance(value, torch.Tensor):
            value = value.to(original.device)
        return value if place in replaced else _filled(original, value)


def _filled(original: Any, value: Any) -> Any:
    if isinstance(value, dict):
        original.clear()
        original.update(value)
    elif isinstance(value, list):
        original[:] = value
    elif (original.shape, original.dtype) != (value.shape, value.dtype):
        return value
    elif isinstance(value, torch.Tensor):
        original.detach().copy_(value)
    elif original.flags.writeable:
        original[...] = value
    return original


def _mutable_parts(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, np.ndarray | torch.Tensor | dict | list):
        yield place, value
    if isinstance(value, dict | list | tuple):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _mutable_parts(part, f"{place}[{key!r}]")


def _keeps_itself(value: Any) -> bool:
    return hasattr(value, "state_dict") and hasattr(value, "load_state_dict")


class _Leaves:
    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.tensors: dict[str, torch.Tensor] = {}

    def take(self, value: Any, place: str, device: torch.device | None) -> Any:
        """The outline of a value: a plain one as it is, and any other as [kind, content].

        A tensor on `device`, or on any accelerator, follows the run to its next device.
        """
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            key = str(len(self.arrays))
            self.arrays[key] = np.asarray(value)
            return ["array" if isinstance(value, np.ndarray) else "scalar", key]
        if isinstance(value, torch.Tensor):
            key = str(len(self.tensors))
            self.tensors[key] = value.detach()
            follows = value.device == device or not value.is_cpu
            return ["tensor on device" if follows else "tensor", key]
        if type(value) in _PLAIN:
            return value
        # Other containers would come back as these, without their limits, defaults or names.
        if type(value) in (dict, OrderedDict):
            pairs = [
                [self.take(k, place, device), self.take(v, f"{place}[{k!r}]", device)]
                for k, v in value.items()
            ]
            return ["dict", pairs]
        if type(value) in (list, tuple):
            entries = [self.take(each, f"{place}[...]", device) for each in value]
            return [type(value).__name__, entries]
        raise InputError(
            f"{place} cannot be saved: it is of the type {type(value).__name__}. Use arrays of "
            "numbers, tensors, numbers, text, dicts, lists and tuples, or an attribute with the "
            "methods state_dict and load_state_dict"
        )


def _decode(
    parts: Mapping[str, bytes], source: str, device: torch.device
) -> tuple[dict[str, Any], set[str]]:
    """The attributes, and the places at which the algorithm had replaced what it began with."""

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
        attributes = {name: rebuilt(each) for name, each in document.get("attributes").items()}
        return attributes, set(document.get("replaced", ()))
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{source}: the algorithm's own state is damaged") from None
