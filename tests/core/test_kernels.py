import enum
import inspect

import numba
import numpy as np
import pytest

from meeplezoo.core.compiling import entry, kernel
from meeplezoo.core.errors import CompileError, GameError
from meeplezoo.core.jit.fingerprint import fingerprint
from meeplezoo.core.jit.snapshot import Snapshot
from meeplezoo.core.memory import as_record
from meeplezoo.core.state import allow, state_dtype

STATE = state_dtype(2, 2, [("pot", np.int8)])
PRICES = {"tea": 1}


@kernel
def price(amount, each=3, *, tip=1):
    return amount * each + tip


def bill(amount):
    return price(amount), price(amount, 5), price(each=2, amount=amount), price(amount, tip=0)


def test_a_kernel_takes_defaults_and_keywords_in_python_and_compiled():
    assert bill(10) == entry(bill)(10) == (31, 51, 21, 30)


def test_the_cache_tells_apart_names_of_arguments_defaults_and_members_of_an_enum():
    def reading(names):
        members = enum.IntEnum("Members", names)
        return lambda: members.LOW

    assert fingerprint(lambda a, b: a - b) != fingerprint(lambda b, a: b - a)
    assert fingerprint(lambda *, a=1: a) != fingerprint(lambda *, a=2: a)
    assert fingerprint(reading("LOW HIGH")) != fingerprint(reading("HIGH LOW"))


def not_a_kernel():
    return 1


def misspells(state):
    state.pot = state.pott


def forgets_the_decorator(state):
    state.pot = not_a_kernel()


def reads_a_dict(state):
    state.pot = PRICES["tea"]


def makes_an_array(state):
    state.pot = np.zeros(3)[0]


def makes_a_list(state):
    state.pot = len([state.pot, 2])


def misuses_a_kernel_of_ours(state):
    allow(state, 0.5)


def names_nothing(state):
    state.pot = nowhere  # noqa: F821


def imports(state):
    import math  # noqa: F401


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (misspells, "the state has no field pott"),
        (forgets_the_decorator, "not_a_kernel needs @kernel"),
        (reads_a_dict, "cannot read PRICES"),
        (makes_an_array, "cannot make an array"),
        (makes_a_list, "cannot make an array, a list"),
        (misuses_a_kernel_of_ours, "rshift"),
        (names_nothing, "'nowhere' is not defined"),
        (imports, "IMPORT_NAME"),
    ],
)
def test_a_compile_error_leads_with_the_users_line(mistake, cause):
    inner = kernel(mistake)
    outer = kernel(lambda state: inner(state))
    with pytest.raises(CompileError, match=cause) as caught:
        entry(lambda state: outer(as_record(state, STATE)))(np.zeros(STATE.itemsize, np.uint8))
    source, first_line = inspect.getsourcelines(mistake)
    lead, *rest = str(caught.value).splitlines()
    assert lead.endswith(f"test_kernels.py, line {first_line + 1}: {source[1].strip()}")
    assert len(rest) == 2


@kernel
def is_even(number):
    if number == 0:
        return True
    return is_odd(number - 1)


@kernel
def is_odd(number):
    if number == 0:
        return False
    return is_even(number - 1)


@kernel
def tell(number):
    print("even:", is_even(number))


@pytest.mark.parametrize("compiled", [entry, numba.njit])
def test_kernels_may_print_and_call_each_other_in_a_ring(compiled, capsys):
    compiled(lambda number: tell(number))(6)
    assert capsys.readouterr().out == "even: True\n"
    assert compiled(lambda number: is_even(number))(5) is False


Size = enum.IntEnum("Size", "SMALL LARGE")
TABLE = np.arange(6).reshape(2, 3)


@kernel
def uses_much_of_python(number):
    tell(number)
    if number >= 8:
        raise IndexError("too large")
    total = (10, 20, 30, 40, 50)[number] + TABLE[-1].sum() + TABLE[1, 1] + Size.LARGE
    while total > 60:
        total //= 2
    return total + 2**number + price(number, tip=0)


def test_a_checked_copy_does_all_that_its_kernel_does(capsys):
    copy = Snapshot(checks_our_games=False).of(uses_much_of_python)
    checked = entry(lambda number: copy(number))
    assert checked(4) == 62
    assert capsys.readouterr().out == "even: True\n"
    with pytest.raises(GameError, match="uses_much_of_python reads or writes out of bounds"):
        checked(5)
    with pytest.raises(IndexError, match="too large"):
        checked(8)
