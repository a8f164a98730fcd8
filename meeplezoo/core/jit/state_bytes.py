"""A state as its bytes, for kernels that find its fields in a table."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic
def bytes_of(_: Any, record: Any) -> Any:
    """An int8 view of a record."""
    array_type = types.Array(types.int8, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        populate_array(
            array,
            data=builder.bitcast(args[0], cgutils.int8_t.as_pointer()),
            shape=[cgutils.intp_t(record.size)],
            strides=[cgutils.intp_t(1)],
            itemsize=cgutils.intp_t(1),
            meminfo=None,
        )
        return array._getvalue()

    return array_type(record), generate
