"""A torch device that keeps its numbers on the CPU, but refuses all that a GPU would refuse.

Importing this changes torch for the whole process. It counts what would wait for a GPU.
"""

from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("standin")
torch.standin.get_amp_supported_dtype = lambda: [torch.bfloat16]
DEVICE, aten = torch.device("standin", 0), torch.ops.aten
#: These take their indices from the CPU too, at the price of a copy that waits.
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
waits = Counter()


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, numbers):
        shape = {"strides": numbers.stride(), "storage_offset": numbers.storage_offset()}
        wrapper = torch.Tensor._make_wrapper_subclass(
            cls, numbers.shape, **shape, dtype=numbers.dtype, device=DEVICE
        )
        wrapper.numbers = numbers
        return wrapper

    def __repr__(self):
        return f"OnDevice({self.numbers})"

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), keywords=None):
        return run(operation, arguments, keywords or {})


def run(operation, arguments, keywords):
    tensors = [each for each in tree_leaves((arguments, keywords)) if torch.is_tensor(each)]
    is_here = any(isinstance(each, OnDevice) for each in tensors)
    asked = keywords.get("device")
    goes_here = is_here if asked is None else asked.type == DEVICE.type
    if not is_here and not goes_here:
        return operation(*arguments, **keywords)

    kind = operation.overloadpacket
    has_strangers = any(not isinstance(each, OnDevice) and each.dim() for each in tensors)
    if kind is aten.copy_:
        goes_here = isinstance(arguments[0], OnDevice)
    if kind in (aten.copy_, aten._to_copy):
        is_prompt = keywords.get("non_blocking") or arguments[2:] == (True,)
        waits["reads"] += not goes_here
        waits["writes"] += goes_here and has_strangers and not is_prompt
    elif kind in INDEXING and isinstance(arguments[0], OnDevice):
        waits["writes"] += has_strangers
    elif is_here and has_strangers:
        raise RuntimeError(f"{operation} got tensors of two devices")
    waits["reads"] += kind in (aten._local_scalar_dense, aten.nonzero, aten.equal)

    inner, named = tree_map_only(OnDevice, lambda each: each.numbers, (arguments, keywords))
    result = operation(*inner, **named | ({"device": "cpu"} if asked else {}))
    if not goes_here:
        return result
    changed = {id(each.numbers): each for each in tensors if isinstance(each, OnDevice)}
    changed = changed if operation._schema.is_mutable else {}
    # A view must be an inference tensor only if its base is.
    is_plain_view = operation.is_view and not arguments[0].is_inference()
    with torch.inference_mode(torch.is_inference_mode_enabled() and not is_plain_view):
        return tree_map_only(
            torch.Tensor, lambda t: changed[id(t)] if id(t) in changed else OnDevice(t), result
        )


class Factories(TorchDispatchMode):
    """For the operations that name the device, and have no tensor on it yet."""

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        if operation.overloadpacket is aten.to:  # In inference mode it comes here whole.
            with self:
                return operation.decompose(*arguments, **keywords or {})
        return run(operation, arguments, keywords or {})


# `torch.tensor(..., device=...)` passes by the mode and the subclass, and needs these two.
@torch.library.impl("aten::empty_strided", "privateuseone")
def _empty(size, stride, dtype=None, **_):
    return OnDevice(torch.empty_strided(size, stride, dtype=dtype))


@torch.library.impl("aten::_copy_from", "privateuseone")
def _copy(source, target, non_blocking=False):
    waits["writes"] += not non_blocking
    target.numbers.copy_(source)
    return target
