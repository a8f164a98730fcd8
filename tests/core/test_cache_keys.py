"""What is compiled, and what is cached under a key, is the code as it stands at that moment."""

import types

import numba
import numpy as np
import pytest
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core import compiling
from meeplezoo.core.compiling import entry, kernel
from meeplezoo.core.errors import InputError
from meeplezoo.core.jit import cache, pipeline
from meeplezoo.core.jit.fingerprint import fingerprint

NOTEBOOK = """
BONUS, TABLE = 1, np.array([10])
settings.LIMIT = 100

@kernel
def helper():
    return 1000

def counter():
    held = 10000
    def change(value):
        nonlocal held
        held = value
    return kernel(lambda: held), change

enclosing, change = counter()

@kernel
def inner():
    return BONUS + TABLE[0] + settings.LIMIT + helper() + enclosing()

@kernel
def outer():
    return inner()
"""


def notebook():
    names = {"__name__": __name__, "np": np, "kernel": kernel}
    names["settings"] = types.ModuleType("settings")
    exec(NOTEBOOK, names)
    return names


def run(names):
    outer = names["outer"]
    door = entry(lambda: outer())
    return door(), "compiled" if door.stats.cache_misses else "cached"


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEEPLEZOO_CACHE_DIR", str(tmp_path))


def test_a_change_in_a_live_process_is_compiled_and_cached_as_written():
    changes = {
        "BONUS = 2": 11112,
        "TABLE[0] = 20": 11122,
        "settings.LIMIT = 200": 11222,
        "helper = kernel(lambda: 2000)": 12222,
        "change(20000)": 22222,
    }
    live, fresh = notebook(), notebook()
    assert run(live) == (11111, "compiled")
    for change, total in changes.items():
        exec(change, live)
        exec(change, fresh)
        assert (run(live), run(fresh)) == ((total, "compiled"), (total, "cached"))


def test_what_cannot_be_keyed_is_not_cached(tmp_path):
    names = notebook()
    names["helper"] = numba.njit(lambda: 3000)
    assert run(names) == (13111, "compiled")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (numba.int8, numba.int16),
        (1j, 2j),
        (np.int8, np.int16),
        (np.zeros(1, "2000i1,i1")[0], np.array([(np.arange(2000) == 999, 0)], "2000i1,i1")[0]),
    ],
    ids=["numba type", "complex", "numpy type", "long record"],
)
def test_constants_of_every_kind_are_told_apart(one, other):
    assert len({None, fingerprint(one), fingerprint(other)}) == 3


def test_a_global_that_is_only_named_like_a_field_is_not_in_the_key():
    keys = {fingerprint(eval("lambda state: state.seed", {"seed": s})) for s in (1, object())}
    assert len(keys - {None}) == len(keys) == 1


@pytest.mark.parametrize("rules", [basilica_v0.rules, istanbul_v1.rules], ids=lambda r: r.name)
def test_all_kernels_of_our_games_can_be_keyed(rules):
    parts = [*vars(rules).values(), *vars(rules.lookahead).values(), *rules.policies.values()]
    kernels = [part for part in parts if isinstance(part, compiling.Kernel)]
    assert fingerprint((*kernels, rules.hints.write, rules.planes.writer())) is not None


def test_numbas_switch_for_plain_python_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(InputError, match="NUMBA_DISABLE_JIT"):
        run(notebook())


HOOKS = {
    compiling._WideningDispatcher: CPUDispatcher,
    compiling._EntryDispatcher: CPUDispatcher,
    cache.KernelCache: NullCache,
    pipeline._KernelLibrary: JITCodeLibrary,
    pipeline._EntryLibrary: JITCodeLibrary,
    pipeline.KernelCompiler: Compiler,
    pipeline.EntryCompiler: Compiler,
}


def test_numba_still_has_and_calls_every_hook_that_we_override(monkeypatch):
    called, hooks = set(), set()

    def spy_on(ours, name, method):
        def spy(*args, **keywords):
            called.add((ours, name))
            return method(*args, **keywords)

        monkeypatch.setattr(ours, name, spy)

    for ours, numbas in HOOKS.items():
        for name, method in list(vars(ours).items()):
            if isinstance(method, types.FunctionType) and name not in ("own_module", "_path"):
                assert hasattr(numbas, name), f"{numbas.__name__} has lost {name}"
                hooks.add((ours, name))
                spy_on(ours, name, method)
    names = notebook()
    outer = names["outer"]
    assert run(names)[0] == numba.njit(lambda: outer())() == 11111
    assert called == hooks
