"""Numba's compiler, arranged so that a kernel is optimised once and not at every level of calls.

Left to itself, Numba links each function with all that it calls, optimises the whole and makes
machine code of it, though only entries ever run. Here a kernel stops at LLVM's intermediate code,
and the entry that needs it does the rest.
"""

import contextlib
from typing import Any

from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler

#: These need a link to the interpreter, which Numba sets up only along with machine code.
_CALLS_TO_PYTHON = frozenset({"print", "objmode"})


class _KernelLibrary(JITCodeLibrary):
    """One kernel's code, which is only ever linked into other code."""

    _linked_module = None

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def own_module(self) -> Any:
        return super()._get_module_for_linking()

    def _get_module_for_linking(self) -> Any:
        """With its callees. A caller that Numba compiles in its own way asks for this."""
        if self._linked_module is None:
            self._linked_module = self.own_module().clone()
            _link_callees(self, self._linked_module)
        return self._linked_module


class _EntryLibrary(JITCodeLibrary):
    def finalize(self) -> None:
        _link_callees(self, self._final_module)
        self._linking_libraries.clear()
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Without Numba's first pass, which prepares reference counts that kernels do not have."""
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


def _link_callees(caller: Any, module: Any) -> None:
    """Each of them once. Callers come first, as the linker drops what nothing calls yet."""
    for library in reversed(_callees_first(caller, {})):
        is_kernel = isinstance(library, _KernelLibrary)
        code = library.own_module() if is_kernel else library._get_module_for_linking()
        module.link_in(code, preserve=True)
    # Kernels that call each other in a ring do so by address, so these must not be optimised away.
    for variable in module.global_variables:
        if variable.name.startswith(RuntimeLinker.PREFIX):
            with contextlib.suppress(NameError):  # A caller further out will link it.
                module.get_function(variable.name[len(RuntimeLinker.PREFIX) :]).linkage = "weak_odr"


def _callees_first(caller: Any, found: dict[Any, None]) -> dict[Any, None]:
    for library in caller._linking_libraries:
        if library not in found:
            if isinstance(library, _KernelLibrary):
                _callees_first(library, found)
            found[library] = None
    return found


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        if _CALLS_TO_PYTHON.intersection(function.__code__.co_names):
            return super().compile_extra(function)
        state, context = self.state, self.state.targetctx
        state.flags.no_compile = True
        state.library = _KernelLibrary(context.codegen(), function.__qualname__)
        compiled = super().compile_extra(function)
        # Numba finds a callee's code by its entry point, for which any unique object will do.
        stand_in = object()
        context.insert_user_function(stand_in, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=stand_in)


class EntryCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
