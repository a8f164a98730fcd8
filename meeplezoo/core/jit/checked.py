"""Kernels that raise `GameError` where plain compiled code would go wrong without a word."""

from typing import Any

from numba.core import cgutils, ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.callconv import CPUCallConv
from numba.core.compiler import DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.cpu import CPUContext
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from meeplezoo.core.compiling import Kernel
from meeplezoo.core.errors import GameError
from meeplezoo.core.jit.pipeline import KernelCompiler

_MOST_TURNS = 1_000_000_000


class _BlamingCalls(CPUCallConv):
    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        if exc is IndexError and loc is None:  # A `raise` in the source has a location.
            exc, exc_args = GameError, (self.context.kernel_name, "reads or writes out of bounds")
        super().return_user_exc(builder, exc, exc_args, loc, func_name)


class _CheckingContext(CPUContext):
    kernel_name: str

    @property
    def call_conv(self) -> Any:
        return _BlamingCalls(self)

    def cast(self, builder: Any, val: Any, fromty: Any, toty: Any) -> Any:
        """A number that is stored in a narrower field must fit."""
        result = super().cast(builder, val, fromty, toty)
        are_whole = isinstance(fromty, types.Integer) and isinstance(toty, types.Integer)
        if are_whole and toty.signed and toty.bitwidth < fromty.bitwidth:
            is_changed = builder.icmp_signed("!=", builder.sext(result, val.type), val)
            limits = f"{toty.minval:,} to {toty.maxval:,}"
            self.fail_if(
                builder, is_changed, f"stores a number in a field that holds only {limits}"
            )
        return result

    def fail_if(self, builder: Any, condition: Any, complaint: str) -> None:
        with cgutils.if_unlikely(builder, condition):
            self.call_conv.return_user_exc(builder, GameError, (self.kernel_name, complaint))


@intrinsic
def _count_turn(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter = cgutils.alloca_once(builder, cgutils.intp_t)  # Zero at the function's start.
        turns = builder.add(builder.load(counter), cgutils.intp_t(1))
        builder.store(turns, counter)
        is_endless = builder.icmp_signed(">", turns, cgutils.intp_t(_MOST_TURNS))
        context.fail_if(builder, is_endless, "has a while loop that does not end")
        return context.get_dummy_value()

    return types.none(), generate


@register_pass(mutates_CFG=False, analysis_only=False)
class _LimitWhileLoops(FunctionPass):
    """Compiled code cannot be interrupted, so an endless loop would hang the process."""

    _name = "meeplezoo_limit_while_loops"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        for header in (blocks[label] for label in compute_cfg_from_blocks(blocks).loops()):
            if not any(header.find_exprs("iternext")):
                place = header.loc
                count, nothing = (header.scope.make_temp(place) for _ in range(2))
                header.body[:0] = [
                    ir.Assign(ir.Global("count_turn", _count_turn, place), count, place),
                    ir.Assign(ir.Expr.call(count, (), (), place), nothing, place),
                ]
        return True


class _CheckingCompiler(KernelCompiler):
    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx  # Numba makes a copy of its context for each function.
        context.__class__, context.kernel_name = _CheckingContext, function.__name__
        context.enable_boundscheck, context.cached_internal_func = True, {}
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_LimitWhileLoops, IRProcessing)
        passes.finalize()
        return [passes]


class CheckedKernel(Kernel):
    """It checks every index, every number that it stores, and that its loops end."""

    compiler = _CheckingCompiler


@intrinsic(prefer_literal=True)
def complain(_: Any, function: Any, complaints: Any, line: Any) -> Any:
    """Raise `GameError` with one line of `complaints`, unless that is -1. The texts are fixed."""
    if not all(isinstance(text, types.Literal) for text in (function, complaints)):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with cgutils.if_unlikely(builder, builder.icmp_signed(">=", args[2], args[2].type(0))):
            for number, complaint in enumerate(complaints.literal_value.split("\n")):
                with builder.if_then(builder.icmp_signed("==", args[2], args[2].type(number))):
                    blame = function.literal_value, complaint
                    context.call_conv.return_user_exc(builder, GameError, blame)
        return context.get_dummy_value()

    return types.none(function, complaints, types.int64), generate
