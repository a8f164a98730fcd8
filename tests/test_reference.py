"""The reference lists every public name, and each has words of its own."""

import inspect
import pkgutil
import re
from functools import cached_property
from pathlib import Path
from types import FunctionType

import pytest

from meeplezoo.core.compiling import Kernel

ROOT = Path(__file__).parents[1]
PACKAGES = ("agents", "authoring", "evaluate", "models", "testing", "train", "view", "wrappers")
REFERENCE = "".join(page.read_text("utf-8") for page in sorted(ROOT.glob("docs/reference/*.md")))
DESCRIBED_BY_DOCSTRING = (FunctionType, property, cached_property, classmethod, Kernel)
ENTRIES = re.findall(r"^::: (\S+)\n(?:(?:    .*\n)*      members: \[(.*)\])?", REFERENCE, re.M)


def test_every_public_name_is_listed():
    public = {
        f"{package}.{name}"
        for package in ("meeplezoo", *(f"meeplezoo.{each}" for each in PACKAGES))
        for name in pkgutil.resolve_name(package).__all__
        if not re.search(r"_v\d$", name)
    }
    assert public - {name for name, _ in ENTRIES} == set()


@pytest.mark.parametrize(("name", "members"), ENTRIES, ids=[name for name, _ in ENTRIES])
def test_what_is_listed_exists_and_is_described(name, members):
    listed = pkgutil.resolve_name(name)
    if inspect.isfunction(listed) or inspect.isclass(listed):
        assert listed.__doc__
        assert not listed.__doc__.startswith(f"{listed.__name__}(")  # A dataclass's own.
    for member in filter(None, members.split(", ")):
        found = inspect.getattr_static(listed, member, None)
        if not (isinstance(found, DESCRIBED_BY_DOCSTRING) and found.__doc__):
            own = (each for each in listed.__mro__ if each.__module__.startswith("meeplezoo"))
            source = "".join(map(inspect.getsource, own))
            assert re.search(rf"#:.*\n +(self\.)?{member}\b", source), member


def test_the_manual_and_the_examples_use_only_short_imports():
    paths = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py")]
    text = "".join(path.read_text("utf-8") for path in paths)
    modules = set(re.findall(r"from meeplezoo\.(\S+) import", text))
    assert modules <= {*PACKAGES, "wrappers.sb3"}
