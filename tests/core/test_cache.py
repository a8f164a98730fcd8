import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import meeplezoo
from meeplezoo.core.jit.fingerprint import source_hash
from tests.playing import PATIENCE, python

CALLER = """
import numpy as np
from meeplezoo.core.compiling import entry
from callee import read

@entry
def door(values):
    return read(values)

try:
    print(door(np.arange(9)[:2]), "compiled" if door.stats.cache_misses else "cached")
except IndexError:
    print("checked")
"""
CALLEE = """
from meeplezoo.core.compiling import kernel
INDEX = {}

@kernel
def read(values):
    return values[INDEX] {}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("MEEPLEZOO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    monkeypatch.chdir(tmp_path)
    Path("caller.py").write_text(CALLER)
    Path("callee.py").write_text(CALLEE.format(1, ""))


def run(**variables):
    return python("-B", "caller.py", env=os.environ | variables).stdout.strip()


def test_a_change_in_another_file_or_of_the_bounds_check_is_never_stale(project):
    assert (run(), run()) == ("1 compiled", "1 cached")
    Path("callee.py").write_text(CALLEE.format(1, "+ 1"))
    assert run() == "2 compiled"
    Path("callee.py").write_text(CALLEE.format(5, "+ 1"))
    assert run() == "6 compiled"
    assert run(NUMBA_BOUNDSCHECK="1") == "checked"


def test_eight_processes_at_once_and_then_a_damaged_file(project):
    command = [sys.executable, "caller.py"]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(8)]
    assert [process.communicate(timeout=PATIENCE)[0][:1] for process in started] == ["1"] * 8
    assert run() == "1 cached"
    (stored,) = Path("cache").iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert run() == "1 compiled"


def test_nothing_is_written_in_the_package_and_an_upgrade_compiles_anew(project):
    shutil.copytree(Path(meeplezoo.__file__).parent, "meeplezoo")
    installed = set(Path("meeplezoo").rglob("*"))
    assert (run(), run()) == ("1 compiled", "1 cached")
    assert set(Path("meeplezoo").rglob("*")) == installed
    with open("meeplezoo/core/compiling.py", "a") as source:
        source.write("UPGRADED = True\n")
    assert run() == "1 compiled"
    assert run(MEEPLEZOO_CACHE_DIR="caller.py/no-folder") == "1 compiled"


def test_a_terminal_is_told_of_compiling(project):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "caller.py"],
        stderr=terminal,
        stdout=terminal,
        check=True,
        timeout=PATIENCE,
    )
    assert b"Compiling" in os.read(screen, 200)


def test_a_module_that_cannot_be_hashed_is_an_error():
    with pytest.raises(LookupError, match=r"meeplezoo\.core\.moved"):
        source_hash("meeplezoo.core.moved")
