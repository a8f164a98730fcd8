"""Bytes moved sixteen at a time, in vector registers. Offsets are not checked."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

TILE = 16
_ROW = ir.VectorType(ir.IntType(8), TILE)


def _row_at(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _ROW.as_pointer())


def _lanes(order: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), TILE), order)


@intrinsic
def copy_row(_: Any, source: Any, start: Any, target: Any, to: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        row = builder.load(_row_at(context, builder, source, args[0], args[1]), align=1)
        builder.store(row, _row_at(context, builder, target, args[2], args[3]), align=1)

    return types.void(source, types.int64, target, types.int64), generate


@intrinsic
def transpose_tile(_: Any, source: Any, start: Any, stride: Any, target: Any, to: Any) -> Any:
    """Reads 16 rows that lie `stride` apart, and writes column n of them at `to[n]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        number, half = ir.IntType(64), TILE // 2
        offsets = [builder.add(args[1], builder.mul(args[2], number(n))) for n in range(TILE)]
        rows = [
            builder.load(_row_at(context, builder, source, args[0], o), align=1) for o in offsets
        ]
        zips = [
            _lanes([first + n // 2 + TILE * (n % 2) for n in range(TILE)]) for first in (0, half)
        ]
        for _ in range(4):  # Four perfect shuffles of sixteen rows are a transposition.
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, order) for pair in pairs for order in zips]
        places = context.make_array(to)(context, builder, args[4]).data
        for n, row in enumerate(rows):
            offset = builder.load(builder.gep(places, [number(n)]))
            builder.store(row, _row_at(context, builder, target, args[3], offset), align=1)

    return types.void(source, types.int64, types.int64, target, to), generate
