"""The two decorators that turn plain Python into compiled code.

`kernel` marks a rule. It is compiled into whatever compiled code calls it, and it stays an
ordinary function when Python calls it. `entry` marks a door from Python into compiled code,
and is what the disk cache stores.

Compiled code has no heap: it cannot make arrays or lists, and so it pays for no reference
counts. `meeplezoo.core.memory` gives it scratch space on the stack.
"""

import functools
import inspect
import itertools
import secrets
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import CPUDispatcher

from meeplezoo.core.errors import InputError
from meeplezoo.core.jit.cache import KernelCache
from meeplezoo.core.jit.compile_errors import explained, located
from meeplezoo.core.jit.fingerprint import local_fingerprint, source_hash
from meeplezoo.core.jit.pipeline import EntryCompiler, KernelCompiler
from meeplezoo.core.system.waits import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_SERIALS = itertools.count()
#: The kernels that Numba has met, each with its `local_fingerprint` at that time.
_MET: "weakref.WeakKeyDictionary[Kernel, str]" = weakref.WeakKeyDictionary()


class _WideningDispatcher(CPUDispatcher):
    """Compiles a function once, where Numba would for each integer width and literal."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(
            tuple(_widened(kind) for kind in args),
            {name: _widened(kind) for name, kind in dict(kws).items()},
        )

    def compile(self, signature: Any) -> Any:
        with located(self.py_func):
            return super().compile(signature)

    def add_overload(self, compiled: Any) -> None:
        """Without the table for calls from Python, since a kernel has no machine code."""
        self.overloads[tuple(compiled.signature.args)] = compiled


class _EntryDispatcher(CPUDispatcher):
    """Where a failure to compile any kernel comes back to Python."""

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        if numba.config.DISABLE_JIT:
            raise InputError(
                "meeplezoo cannot run with NUMBA_DISABLE_JIT set. To debug a kernel, call it from "
                "Python, as in rules.play(game.clone().state, action): it then runs uncompiled"
            )
        with explained(), collector_paused():
            return super()._compile_for_args(*args, **kws)


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    if isinstance(kind, numba.types.Integer) and kind != numba.uint64:
        return numba.int64
    return kind


def _uniquely_named(function: Any) -> Any:
    # Numba numbers its symbols within a process, so code cached by two processes could clash.
    twin = types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__defaults__ = function.__defaults__
    if function.__code__.co_kwonlyargcount:
        vars(twin)["__signature__"] = _without_keyword_only(function)
    twin.__qualname__ = f"{function.__name__}_{secrets.token_hex(6)}"
    return twin


def _without_keyword_only(function: Any) -> inspect.Signature:
    """Numba fills keyword-only parameters from the last positional arguments of a call."""
    parameters = inspect.signature(function).parameters.values()
    ordinary = [each.replace(kind=each.POSITIONAL_OR_KEYWORD) for each in parameters]
    # Unchecked, because a keyword-only parameter needs no default after one that has it.
    return inspect.Signature(ordinary, __validate_parameters__=False)


class Kernel:
    compiler: Any = KernelCompiler

    def __init__(self, function: Callable[..., Any], inline: bool = False) -> None:
        functools.update_wrapper(self, function, updated=())
        self.py_func = function
        self.inline = inline
        self.serial = next(_SERIALS)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.py_func(*args, **keywords)

    def __repr__(self) -> str:
        return f"<kernel {self.py_func.__module__}.{self.py_func.__name__}>"

    def __reduce__(self) -> Any:
        """By name, as a function is. One without a name needs cloudpickle, as a closure does."""
        module, name = sys.modules.get(self.py_func.__module__), self.py_func.__qualname__
        if self.py_func.__module__ != "__main__" and getattr(module, name, None) is self:
            return name
        return Kernel, (self.py_func, self.inline)

    def compiled_as(self) -> str:
        """What decides its machine code, besides its function."""
        return f"{self.inline} {source_hash(self.compiler.__module__)}"

    @functools.cached_property
    def _dispatcher(self) -> Any:
        options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": self.inline}
        function = _uniquely_named(self.py_func)
        _MET[self] = local_fingerprint(self.py_func)
        return _WideningDispatcher(function, targetoptions=options, pipeline_class=self.compiler)

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_


def _forget_stale_kernels() -> None:
    """Numba keeps a kernel as it first compiled it, with the constants and callees of that time."""
    met = dict(_MET)
    if any(local_fingerprint(each.py_func) != then for each, then in met.items()):
        _MET.clear()
        for each in met:  # All of them, since any may call the one that changed.
            vars(each).pop("_dispatcher", None)


def kernel(function: Function) -> Function:
    """A decorator: Numba compiles the function at its first use, and caches it on disk.

    A kernel cannot create arrays or lists. One that does not compile raises `InputError`, with the
    line at fault.
    """
    return cast(Function, Kernel(function))


def inline_kernel(function: Function) -> Function:
    """A kernel that is always merged into its caller, for small functions in hot loops."""
    return cast(Function, Kernel(function, inline=True))


def entry(function: Function) -> Function:
    options = {**_OPTIONS, "nogil": True}
    dispatcher = _EntryDispatcher(
        _uniquely_named(function), targetoptions=options, pipeline_class=EntryCompiler
    )
    dispatcher._cache = KernelCache(function, __name__, _forget_stale_kernels)
    return cast(Function, dispatcher)
