"""Small sets (of cells, places or actions) as the bits of one integer."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, overload

from meeplezoo.core.compiling import inline_kernel

_SPREAD = 16


def count(members: int) -> int:
    """How many members the set has."""
    return int(members).bit_count()


def first(members: int) -> int:
    """The lowest member of a set that is not empty."""
    return (int(members) & -int(members)).bit_length() - 1


def listed(members: int) -> list[int]:
    """The members in order. For Python only."""
    return [index for index in range(64) if int(members) >> index & 1]


@intrinsic
def _population(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def _trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


overload(count, strict=False)(lambda members: lambda members: _population(members))
overload(first, strict=False)(lambda members: lambda members: _trailing_zeros(members))


@intrinsic
def _spread(_: Any, flags: Any, start: Any, word: Any) -> Any:
    """Store the low 16 bits of a word as 16 bytes, in one vector instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        packed = builder.trunc(args[2], ir.IntType(_SPREAD))
        lanes = builder.bitcast(packed, ir.VectorType(ir.IntType(1), _SPREAD))
        spread = builder.zext(lanes, ir.VectorType(ir.IntType(8), _SPREAD))
        data = context.make_array(flags)(context, builder, args[0]).data
        target = builder.bitcast(builder.gep(data, [args[1]]), spread.type.as_pointer())
        builder.store(spread, target, align=1)

    return types.void(flags, types.int64, types.int64), generate


@inline_kernel
def write_flags(flags: Any, start: int, members: int, size: int) -> None:
    """Write a set of `size` possible members as that many int8 zeros and ones."""
    if size < _SPREAD:
        for index in range(size):
            flags[start + index] = members >> index & 1
    else:
        flags[start + size - 1] = 0  # A plain store, which a bounds check can see.
        for index in range(0, size - _SPREAD, _SPREAD):
            _spread(flags, start + index, members >> index)
        _spread(flags, start + size - _SPREAD, members >> (size - _SPREAD))


@inline_kernel
def nth(members: int, skipped: int) -> int:
    """The lowest member after skipping that many."""
    for _ in range(skipped):
        members &= members - 1
    return first(members)
