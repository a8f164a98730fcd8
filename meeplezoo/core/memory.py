"""Records and scratch space for compiled code, which has no heap."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic
def as_record(_: Any, row: Any, dtype: Any) -> Any:
    """A row of bytes, seen as a record. Bytes pass from Python much faster than records do."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(row)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(signature.return_type))

    # A record can be written to, so it must not be made of bytes that cannot.
    return (dtype.dtype(row, dtype), generate) if row.mutable else None


@intrinsic
def copy_into(_: Any, target: Any, source: Any) -> Any:
    """`copy_into(target, source)` copies a record, such as a state, over another of its type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memmove(builder, args[0], args[1], cgutils.intp_t(target.size), 1)

    return (types.void(target, source), generate) if target == source else None


@intrinsic
def spare_record(_: Any, like: Any) -> Any:
    """`spare_record(like)` is an unfilled record of the type of `like`, such as a state.

    It lasts until the calling function returns.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        space = cgutils.alloca_once(builder, ir.IntType(64), size=(like.size + 7) // 8)
        return builder.bitcast(space, context.get_value_type(like))

    return like(like), generate


@intrinsic(prefer_literal=True)
def spare_array(_: Any, count: Any, like: Any) -> Any:
    """`spare_array(count, like)` is an unfilled array of the type of `like`, a number or a record.

    `count` must be a constant. The array lasts until the calling function returns.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None
    array_type = types.Array(numba.types.unliteral(like), 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item_type = context.get_data_type(array_type.dtype)
        item_size = context.get_abi_sizeof(item_type)
        words = (count.literal_value * item_size + 7) // 8
        space = cgutils.alloca_once(builder, ir.IntType(64), size=words)
        array = context.make_array(array_type)(context, builder)
        populate_array(
            array,
            data=builder.bitcast(space, item_type.as_pointer()),
            shape=[cgutils.intp_t(count.literal_value)],
            strides=[cgutils.intp_t(item_size)],
            itemsize=cgutils.intp_t(item_size),
            meminfo=None,
        )
        return array._getvalue()

    return array_type(count, like), generate


@intrinsic
def clear(_: Any, array: Any) -> Any:
    """Fill a contiguous array with zeros."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        view = context.make_array(array)(context, builder, args[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)

    return (types.void(array), generate) if array.layout == "C" else None


@intrinsic
def add_atomically(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to an int64 that threads share, and return what it held before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counters)(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[2], "seq_cst")

    return types.int64(counters, types.int64, types.int64), generate


@intrinsic
def read_atomically(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counters)(context, builder, args[0]).data
        return builder.load_atomic(builder.gep(data, [args[1]]), "acquire", 8)

    return types.int64(counters, types.int64), generate
