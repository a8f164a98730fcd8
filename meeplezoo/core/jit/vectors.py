"""Blocks of 64 floats that compiled code keeps in vector registers, for small networks.

Numba's own loops keep their sums in memory, which is several times slower. Offsets count entries
of a contiguous float32 array, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

BLOCK = 64
_VECTOR = ir.VectorType(ir.FloatType(), BLOCK)
_ZEROS = ir.Constant(_VECTOR, None)


class _BlockType(types.Type):
    def __init__(self) -> None:
        super().__init__("Block")


_BLOCK = _BlockType()
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, args: Any, **how: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{BLOCK}f32")
    return builder.call(function, args, **how)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _BLOCK(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.int64, _BLOCK), generate


@intrinsic
def filled(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lane = ir.IntType(32)
        first = builder.insert_element(_ZEROS, args[0], lane(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(lane, BLOCK), None))

    return _BLOCK(types.float32), generate


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, added: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "fmuladd", _VECTOR, args)

    return _BLOCK(_BLOCK, _BLOCK, _BLOCK), generate


@intrinsic
def relu(_: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[0], _ZEROS)

    return _BLOCK(_BLOCK), generate


@intrinsic
def positive(_: Any, block: Any) -> Any:
    """The set of the entries that are above zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered(">", args[0], _ZEROS), ir.IntType(BLOCK))

    return types.int64(_BLOCK), generate


@intrinsic
def total(_: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = ir.FloatType()(0)
        return _call(
            builder, "vector.reduce.fadd", zero.type, [zero, args[0]], fastmath=["reassoc"]
        )

    return types.float32(_BLOCK), generate


@intrinsic
def differing(_: Any, first: Any, second: Any, offset: Any) -> Any:
    """The set of the 64 bytes from `offset` on in which two int8 arrays differ."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, blocks = ir.VectorType(ir.IntType(8), BLOCK).as_pointer(), []
        for kind, array in zip((first, second), args, strict=False):
            data = context.make_array(kind)(context, builder, array).data
            address = builder.bitcast(builder.gep(data, [args[2]]), pointer)
            blocks.append(builder.load(address, align=1))
        return builder.bitcast(builder.icmp_signed("!=", *blocks), ir.IntType(BLOCK))

    return types.int64(first, second, types.int64), generate
